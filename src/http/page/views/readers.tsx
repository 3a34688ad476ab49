import { EnvironmentPicker, Heading } from "../parts/heading.js";
import { MinionList } from "../parts/minion-list.js";
import { Loaded } from "../parts/states.js";
import type { Route } from "../route.js";
import { environmentOf } from "../environment.js";
import { useAnswer } from "../session.js";
import { count } from "../words.js";

export function ReadersView({ query }: Route) {
  const { file = "", tree } = query;
  const environment = environmentOf(query);
  const readers = useAnswer("readers", { file, tree, ...environment });
  return (
    <>
      <Heading title={`Minions that read ${file}`}>
        <EnvironmentPicker />
      </Heading>
      <Loaded resource={readers}>
        {({ trees }) =>
          trees.map(({ tree, treeId, minions }) => (
            <section key={treeId} class="card padded stack close readers">
              <h2>{count(minions.length, "minion")}</h2>
              <p class="muted">In {tree}</p>
              <MinionList minions={minions} environment={environment} atFirst={75} />
            </section>
          ))
        }
      </Loaded>
    </>
  );
}
