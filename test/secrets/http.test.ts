import { createHmac } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { request } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createServer } from "node:tls";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Site } from "../pipeline/site.js";
import { runCli, startCli, startServe } from "../support/cli.js";
import { makeCertificates } from "../support/git-servers.js";
import { lacks } from "../support/programs.js";
import { useRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const redis = useRedis();

describe("limits", () => {
  let site: Site;
  let serving;
  beforeAll(async () => {
    site = new Site(redis, { pillarline: { requests_per_minute: { unauthorized: 3, minion: 3, other: 3 } } });
    const env = { ...site.env, PILLARLINE_ADAPTER_TOKEN: "master", PILLARLINE_VIEWER_TOKEN: "viewer" };
    serving = await startServe([...site.flags, "--jobs", "1", "--trust-proxy", "127.0.0.1"], { env });
    site.url = serving.url;
    await site.published(site.first);
  });
  afterAll(async () => {
    await serving.stop();
    await site.close();
  });

  /** At once, so that no more than two of a limit's minutes can be involved however slow the machine is. */
  async function statuses(count: number, send: (n: number) => Promise<{ status: number }>) {
    const answers = await Promise.all(Array.from({ length: count }, (_, n) => send(n)));
    return [...new Set(answers.map(({ status }) => status))].sort((a, b) => a - b);
  }
  const compile = (token: string, body: object) =>
    site.api("compile", { token, body: { grains: "{}", ...body } });
  const tokenOf = async (minion: string) =>
    JSON.parse((await site.run("token", "issue", "--minion", minion, "--format", "json")).stdout).token;
  const post = (path: string, body, headers = {}) =>
    fetch(site.url + path, { method: "POST", body, headers, duplex: "half" });

  test("wrong tokens and signatures are limited by address, and take nothing from right ones", async () => {
    expect(await statuses(10, () => site.api("status", { token: "guess" }))).toEqual([401, 429]);
    expect(await statuses(10, () => site.webhook("guess"))).toContain(429);
    const elsewhere = { headers: { "x-forwarded-for": "192.0.2.7" } };
    expect((await fetch(`${site.url}/api/v1/status`, elsewhere)).status).toBe(401);

    expect(await statuses(50, () => site.api("status"))).toEqual([200]);
    expect(await statuses(10, () => fetch(`${site.url}/healthz`))).toEqual([200]);
    expect(await statuses(200, () => site.webhook())).toEqual([202]);
    expect(await statuses(50, (n) => compile("master", { minion: `m${n}`, learn: false }))).toEqual([200]);
  });

  test("each token has a share of its own, as has an address with none", async () => {
    const [web1, web2] = [await tokenOf("web1"), await tokenOf("web2")];
    expect(await statuses(10, () => compile(web1, { minion: "web1" }))).toEqual([200, 429]);
    expect((await compile(web2, { minion: "web2" })).status).toBe(200);
    expect(await statuses(10, () => site.api("runs", { token: "viewer" }))).toEqual([200, 429]);
    const answers = await Promise.all(Array.from({ length: 10 }, () => fetch(`${site.url}/metrics`)));
    const refused = answers.find(({ status }) => status === 429);
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
    expect((await refused.json()).error).toContain("pillarline.requests_per_minute.other");
  });

  test("a body over its route's limit is refused, and large webhooks take turns", async () => {
    const headers = { authorization: "Bearer admin", "content-type": "application/json" };
    const declared = async (path: string, length: number) => {
      const lines = Object.entries({ ...headers, host: "x", "content-length": length }).map((pair) =>
        pair.join(": "),
      );
      const socket = connect(Number(new URL(site.url).port), "127.0.0.1");
      socket.write(`POST ${path} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n`);
      const [answer] = await once(socket, "data");
      socket.destroy();
      return String(answer).split(" ")[1];
    };
    expect(await declared("/api/v1/pin", 2 ** 16 + 1)).toBe("413");
    expect(await declared("/api/v1/compile", 2 ** 24 + 1)).toBe("413");
    expect(await declared("/webhook", 25 * 2 ** 20 + 1)).toBe("413");

    const body = Buffer.alloc(300_000, "x");
    const signed = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", "hook").update(body).digest("hex")}`,
    };
    const send = (n: number) => post("/webhook", n % 2 ? body : Readable.from([body]), signed);
    expect(await statuses(20, send)).toEqual([202]);
  });

  test("a minion's token reaches its own record and nothing else, whatever it sends", async () => {
    const id = "a:*:b/../c";
    const token = await tokenOf(id);
    for (const path of ["status", "failures", "pillar?minion=web1", "minions", "events", "whoami"]) {
      expect((await site.api(path, { token })).status, path).toBe(403);
    }
    expect((await compile(token, { minion: "web1" })).status).toBe(403);
    const before = new Set(await redis.client.keys("pillarline:record:*"));
    const { body } = await compile(token, { minion: id, grains: '{"id": "web1"}', saltenv: "x:*" });
    expect(JSON.stringify(body)).not.toContain("primary");
    const added = (await redis.client.keys("pillarline:record:*")).filter((key) => !before.has(key));
    expect(added).toContain("pillarline:record:a%3A%2A%3Ab%2F..%2Fc::");
    expect(added.filter((key) => !key.startsWith("pillarline:record:a%3A%2A%3Ab%2F..%2Fc:"))).toEqual([]);
  });
});

describe.skipIf(lacks("openssl"))("TLS", () => {
  function issue(site: Site, name: string) {
    const folder = join(site.folder, name);
    mkdirSync(folder);
    return { folder, ...makeCertificates(folder) };
  }

  function health(url: string, caFile?: string) {
    return new Promise((resolve) => {
      request(`${url}/healthz`, { ca: caFile && readFileSync(caFile), agent: false }, (response) =>
        resolve(response.resume().statusCode),
      )
        .on("error", (error) => resolve(error.code))
        .end();
    });
  }

  test("serve answers HTTPS, takes up a renewed certificate, and reaches Redis through a private CA", async () => {
    const site = new Site(redis);
    onTestFinished(() => site.close());
    const [first, renewed] = [issue(site, "first"), issue(site, "renewed")];
    const [cert, key] = ["server.pem", "server.key"].map((name) => join(first.folder, name));
    const plain = new URL(redis.url);
    const front = createServer(first.tls, (socket) =>
      pipeline(socket, connect(Number(plain.port), "127.0.0.1"), socket, () => {}),
    );
    await once(front.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void front.close());
    const REDIS_URL = `rediss://:${plain.password}@127.0.0.1:${front.address().port}`;
    const env = { ...site.env, REDIS_URL, NODE_EXTRA_CA_CERTS: first.caFile };

    const flags = ["serve", ...site.flags, "--jobs", "1", "--listen", "127.0.0.1:0", "--tls-cert", cert];
    const mismatched = await runCli([...flags, "--tls-key", join(renewed.folder, "server.key")], { env });
    expect([mismatched.code, mismatched.stderr]).toEqual([
      2,
      expect.stringContaining("not a certificate and its key"),
    ]);

    const serving = startCli([...flags, "--tls-key", key], { env });
    onTestFinished(() => serving.stop());
    const url = await waitFor("serve", () => /https:\/\/127\.0\.0\.1:\d+/.exec(serving.output.stderr)?.[0]);
    await site.published(site.first);
    expect(await health(url, first.caFile)).toBe(200);
    expect(await health(url)).toMatch(/UNABLE_TO_VERIFY|SELF_SIGNED/);
    expect((await runCli(["get", "web1"], { env })).code).toBe(0);
    expect((await runCli(["get", "web1"], { env: { REDIS_URL } })).stderr).toContain("certificate");

    copyFileSync(join(renewed.folder, "server.pem"), cert);
    await waitFor("status to name the pair that does not fit", async () =>
      (await runCli(["status"], { env })).stdout.includes("the old TLS certificate stays in use"),
    );
    copyFileSync(join(renewed.folder, "server.key"), key);
    await waitFor("the renewal", async () => (await health(url, renewed.caFile)) === 200);
  });
});
