import { chooseRollback, giveOrder, ORDER_NAMES } from "../pipeline/orders.js";
import { refreshMinions } from "../pipeline/refresh-minions.js";
import type { Service } from "../pipeline/service.js";
import type { Destination } from "../release/orders.js";
import { commitsOf } from "../release/snapshot.js";
import { environmentFilter, environmentName } from "../store/keys.js";
import { resolveName } from "../store/names.js";
import { readCommits } from "../store/reporting/commits.js";
import { readEvents } from "../store/reporting/events.js";
import { readHistory } from "../store/reporting/history.js";
import type { Router } from "./api/router.js";

export function addOrderRoutes(router: Router, service: () => Service): void {
  const { store, log } = service().context;
  const { auth } = router;

  for (const name of ORDER_NAMES) {
    router.add(name, async ({ pillarenv, saltenv, ...order }, request) => {
      const { event } = await giveOrder(store, name, {
        ...order,
        env: environmentFilter({ pillarenv, saltenv }),
        actor: auth.callerOf(request).actor,
        clones: () => service().clones,
      });
      log.info({ ...event, from: request.ip }, name);
      return event;
    });
  }

  router.add("rollback-choices", async (query) => {
    const name = await resolveName(store, environmentName(query));
    const [{ release, usual, others }, runs] = await Promise.all([
      chooseRollback(store, name),
      readHistory(store, name),
    ]);
    const describe = async ({ run, snapshot }: Destination) => ({
      run: run ?? null,
      failed: runs.find((some) => some.run === run)?.failed ?? null,
      commits: commitsOf(snapshot),
      commitDetails: await readCommits(store, commitsOf(snapshot)),
    });
    const first =
      "refusal" in usual
        ? { usual: null, refusal: usual.refusal }
        : { usual: await describe(usual), refusal: null };
    return { release, ...first, others: await Promise.all(others.map(describe)) };
  });

  router.add("refresh", async (body, request) => {
    const { event, ...minions } = await refreshMinions(store, {
      ...body,
      actor: auth.callerOf(request).actor,
    });
    log.info({ ...event, from: request.ip }, "refresh");
    return { ...event, ...minions };
  });

  router.add("events", async (query) => ({ events: await readEvents(store, environmentFilter(query)) }));
  router.add("whoami", async (_input, request) => auth.callerOf(request));
}
