import { expect, it, onTestFinished } from "vitest";
import { fleetOf } from "../gate/fleet.js";
import { useRedis } from "../support/redis.js";

const redis = useRedis();

it("touches no other environment for a request", async () => {
  const fleet = fleetOf(redis, 2, { "top.sls": "{{ saltenv }}:\n  '*': [common]\n" });
  fleet.configure({ ext_pillar: [{ git: [`__env__ ${fleet.repo.url}`] }] });
  const branches = ["other1", "other2", "other3"];
  for (const branch of branches) fleet.repo.git("branch", branch);
  await fleet.open();
  for (const pillarenv of branches) await fleet.ask(1, { opts: { pillarenv } });

  const monitor = await redis.client.monitor();
  onTestFinished(() => monitor.disconnect());
  let touches = 0;
  monitor.on("monitor", (_time, [command, key]) => {
    if (/^(hlen|sismember|hscan)$/i.test(command) && key.includes(":other")) touches++;
  });
  const requests = 60;
  for (let n = 0; n < requests; n++) expect((await fleet.ask(0, { grains: { n } })).pillar.number).toBe(n);
  // The periodic review looks at each, whatever is asked.
  expect(touches).toBeLessThan(requests);
});
