import Fastify from "fastify";
import { expect, it } from "vitest";
import { Router } from "../../src/http/api/router.js";
import { Auth } from "../../src/http/auth.js";
import { addInspectionRoutes } from "../../src/http/inspection.js";
import { FORMAT, keys, environmentName } from "../../src/store/keys.js";
import { storeOf, useRedis } from "../support/redis.js";

const redis = useRedis();

// With no service running, since a living fetcher would keep moving `stale_at`.
it("labels a pillar that no fetcher is watching any more, and one that lacks new grains", async () => {
  const { client } = redis;
  const app = Fastify();
  const store = storeOf(client);
  addInspectionRoutes(new Router(app, new Auth(store, { viewer: "token" })), () => ({ context: { store } }));
  const look = async () =>
    (
      await app.inject({ url: "/api/v1/pillar?minion=web1", headers: { authorization: "Bearer token" } })
    ).json();

  const scope = environmentName({});
  await client.hset(keys.record("web1", scope), { format: FORMAT, status: "ok", grains: "{}", pillar: "{}" });
  await client.hset(keys.environment(scope), { format: FORMAT, run: 1, stale_at: Number.MAX_SAFE_INTEGER });
  expect(await look()).toMatchObject({ status: "ok", stale: null, pending: false });

  await client.zadd(keys.of(scope, "pending"), 1, "web1");
  expect((await look()).pending).toBe(true);

  await client.hset(keys.environment(scope), "stale_at", 1);
  expect((await look()).stale).toMatch(/^no fetcher is checking the sources/);
});
