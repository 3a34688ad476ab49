import { useEffect, useRef, useState } from "preact/hooks";
import { leaveSearch } from "../keyboard.js";
import { EnvironmentPicker, Heading } from "../parts/heading.js";
import { PAGE, Pages } from "../parts/pages.js";
import { Badge, Empty, Loaded } from "../parts/states.js";
import { amendRoute, linkTo, type Route } from "../route.js";
import { environmentOf } from "../environment.js";
import { useAnswer } from "../session.js";

/** The server searches and sends one page, so the size of the fleet costs the browser nothing. */
export function MinionsView({ query }: Route) {
  const { search = "", status = "" } = query;
  const environment = environmentOf(query);
  const offset = Number(query.offset) || 0;
  const found = useAnswer("minions", { ...environment, search, status, offset, limit: PAGE });
  // The last results stay while the next load, or the list would blink at each letter.
  const last = useRef(found.data);
  if (found.data || found.error) last.current = found.data;
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => box.current?.focus(), []);

  // Enter opens the first result of what has been typed, as soon as there is one.
  const [entered, setEntered] = useState<string>();
  useEffect(() => {
    const [first] = found.data?.minions ?? [];
    if (entered !== search || !found.data) return;
    setEntered(undefined);
    if (first) location.assign(linkTo("minion", { id: first.id, ...environment }));
  }, [entered, search, found.data]);
  const press = (event: KeyboardEvent) =>
    event.key === "Enter" ? setEntered(box.current?.value) : leaveSearch(event);

  return (
    <>
      <Heading title="Minions">
        <EnvironmentPicker />
      </Heading>
      <div class="row">
        <input
          ref={box}
          class="search"
          type="search"
          aria-label="Search minions"
          placeholder="Part of an id, or a glob such as web-*"
          spellcheck={false}
          value={search}
          onInput={(event) => amendRoute({ search: event.currentTarget.value, offset: 0 })}
          onKeyDown={press}
        />
        <select
          aria-label="Status"
          value={status}
          onChange={(event) => amendRoute({ status: event.currentTarget.value, offset: 0 })}
        >
          <option value="">Any status</option>
          <option value="ok">Compiled</option>
          <option value="failed">Failed</option>
          <option value="pending">Pending</option>
        </select>
      </div>
      <Loaded resource={{ ...found, data: last.current }}>
        {({ total, minions }) =>
          total === 0 ? (
            <Empty title={search || status ? "No minion matches" : "No minions yet"}>
              {!(search || status) &&
                "A minion appears when it first asks for its pillar, or is added to the inventory."}
            </Empty>
          ) : (
            <>
              <ul class="card minions">
                {minions.map((minion) => (
                  <li key={minion.id} class="row">
                    <a data-item href={linkTo("minion", { id: minion.id, ...environment })}>
                      {minion.id}
                    </a>
                    {minion.status === "failed" && <Badge tone="bad">failed</Badge>}
                    {minion.status === "pending" && <Badge tone="warn">pending</Badge>}
                  </li>
                ))}
              </ul>
              {found.data && <Pages offset={offset} total={total} />}
            </>
          )
        }
      </Loaded>
    </>
  );
}
