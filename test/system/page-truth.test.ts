// The page under what an incident brings: races, outages, odd keys and a phone.
import { renameSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { Keyring } from "../bridges/keyring.js";
import { TREE } from "../pipeline/site.js";
import { makeCertificates, serveHttp } from "../support/git-servers.js";
import { lacks } from "../support/programs.js";
import { usePage } from "./support/page.js";

const BROKEN = { "web.sls": "port: {{ grains.prot }}\n" };
const PHONE = { width: 390, height: 760 };

describe.skipIf(lacks("chromium"))("the web page in an incident", () => {
  const { now, serve, signIn, open, shows, link, heading, press, pillar, environment } = usePage();
  const button = (name: string) => now.page.getByRole("button", { name, exact: true });
  const green = () => now.page.locator("main .badge.good").count();

  it("drives a rollout", async () => {
    const { site } = now;
    site.configure({ pillarline: { rollout: [{ target: "web1" }, { target: "web2", wait_seconds: 3600 }] } });
    await serve();
    await signIn();
    const commit = site.repo.commit({ "common.sls": "version: 2\n" }, { message: "Raise the version" });
    await site.webhook();
    await shows("Stage 1 of 3");
    for (const text of ["Raise the version", /Waiting .* for Promote/, "1 yet to fetch it", "1 not run yet"])
      await shows(text);
    await link("On 1 of 3 minions").click();
    await now.page.getByRole("row", { name: `web1 1 ${commit.slice(0, 7)} new` }).waitFor();
    await now.page.getByRole("row", { name: `db1 last ${site.first.slice(0, 7)} old` }).waitFor();
    await site.api("state-runs", {
      body: { runs: [{ minion: "web1", what: "highstate", passed: true, started_seconds_ago: 0 }] },
    });
    await now.page.getByRole("row", { name: /web1.*passed/ }).waitFor();

    for (const name of ["Promote…", "Promote"]) await press(name);
    await shows("Stage 2 of 3");
    await shows(/(59 min|1 h) left/);
    for (const name of ["Abort…", "Abort"]) await press(name);
    await shows("No rollout is under way");
    expect((await site.record("web1")).pillar).toContain('["version", 1]');

    await link("Environments").click();
    await shows(/was aborted, by an operator/);
    for (const name of ["Release…", "Release"]) await press(name);
    await shows("Stage 1 of 3");
  });

  it("refuses an order when what its dialog showed has changed", async () => {
    await serve();
    await signIn();
    await press("Pin…");
    await shows(now.site.first.slice(0, 7), now.page.getByRole("dialog"));
    await now.site.push(BROKEN);
    await press("Pin");
    await shows("has changed since you looked");
    expect((await now.site.status()).pin).toBeNull();
  });

  it("cannot be cancelled once an order is on its way", async () => {
    await serve();
    await signIn();
    const { promise: slow, resolve: arrive } = gate();
    await now.page.route("**/api/v1/pin", (route) => slow.then(() => route.continue()));
    for (const name of ["Pin…", "Pin"]) await press(name);
    await shows("cannot be cancelled");
    expect(await button("Cancel").count()).toBe(0);
    for (const key of ["Escape", "Escape"]) await now.page.keyboard.press(key);
    await shows("cannot be cancelled");
    arrive();
    await shows("Order recorded. Pinned");
  });

  it("publishes a release with the remote down, and offers no Unpin where a pin is only followed", async () => {
    const { site } = now;
    site.configure({ pillar_roots: { base: [], dev: [] } });
    await serve();
    await signIn();
    const commit = site.repo.commit({ "top.sls": "base: {}\n" });
    await site.webhook();
    await shows("The brake holds run", environment());
    renameSync(site.repo.path, `${site.repo.path}.away`);
    await site.webhook();
    await shows(/cannot fetch/i, environment());
    await environment().getByRole("button", { name: "Release…" }).click();
    await press("Release");
    await shows("Order recorded. Released");
    await shows(commit.slice(0, 7), environment());
    expect((await site.status()).commits).toEqual([commit]);

    await site.api("pin", { body: { pillarenv: "" } });
    await site.api("compile", { body: { minion: "web1", grains: '{"role": "web"}', pillarenv: "other" } });
    const { environments } = (await site.api("status")).body;
    const followers = environments.slice(1).filter(({ pin, pillarenv }) => pin && pillarenv === "other");
    expect(followers.map(({ orders }) => orders.includes("unpin"))).toEqual([false]);
  });

  it.each(["serve", "Redis"])("shows no green and no none while %s is frozen", async (what) => {
    const serving = await serve();
    const pid =
      what === "serve"
        ? serving.child.pid
        : Number(/process_id:(\d+)/.exec(await now.redis.client.info("server"))[1]);
    const whileFrozen = async (look: () => Promise<unknown>) => {
      process.kill(pid, "SIGSTOP");
      await look().finally(() => process.kill(pid, "SIGCONT"));
    };
    await signIn();
    await shows(/^ok$/);
    await whileFrozen(async () => {
      await shows(/^unknown$/);
      expect(await green()).toBe(0);
    });
    await shows(/^ok$/);
    await link("Failures").click();
    await shows("No failures");
    await whileFrozen(() => shows("There is no fresh answer."));
    await shows("No failures");
  });

  it("shows no green and no none while the server says that Redis is away", async () => {
    await serve();
    await signIn();
    await shows(/^ok$/);
    await now.page.route("**/api/v1/*", (route) =>
      route.fulfill({ status: 503, json: { error: "Redis cannot be reached" } }),
    );
    await shows(/^unknown$/);
    expect(await green()).toBe(0);
    await link("Failures").click();
    await shows("Redis cannot be reached");
    expect(await now.page.getByText("No failures").count()).toBe(0);
    await now.page.unrouteAll();
    await shows("No failures");
  });

  it("recovers from an outage by itself, follows events, and knows no failures of a minion that there is not", async () => {
    await serve();
    await signIn();
    await now.page.route("**/api/v1/runs", (route) =>
      route.fulfill({ status: 503, json: { error: "Redis cannot be reached" } }),
    );
    await link("Runs").click();
    await shows("Redis cannot be reached");
    await now.page.unrouteAll();
    await link("Run 1").waitFor();

    await link("Events").click();
    await shows("No events yet");
    await now.site.api("pillar?minion=db1&reveal=true");
    await shows("revealed the pillar of db1");
    await open("#/failures?minion=nobody");
    await shows('The inventory has no minion "nobody"');
  });

  it("gives the very text of gpg values from an https remote, and records that once", async () => {
    const { site } = now;
    const keyring = new Keyring();
    const { caFile, tls } = makeCertificates(site.folder);
    const remote = await serveHttp(site.folder, { tls });
    onTestFinished(() => keyring.remove());
    onTestFinished(() => remote.stop());
    const secrets = { word: "café 日本語", cert: '-----BEGIN-----\n  "a\\b"\n-----END-----' };
    const lines = Object.entries(secrets).map(
      ([key, text]) => `${key}: ${JSON.stringify(keyring.encrypt(text))}\n`,
    );
    site.repo.commit({ "hosts/db1.sls": `#!yaml|gpg\n${lines.join("")}` }, { message: "Add the secrets" });
    site.configure({
      ext_pillar: [{ git: [`master ${remote.url}/repo`] }],
      gpg_keydir: keyring.folder,
      pillarline: { git: { ca_file: caFile } },
    });
    site.variables = { PILLARLINE_STORE_KEY: "none" };
    await serve();
    await signIn();
    await open("#/minion?id=db1");
    await press("Reveal values");
    await shows(secrets.word);
    const copied = await pillar()
      .locator(".quoted")
      .evaluateAll((values) =>
        values.map((value) => (getSelection().selectAllChildren(value), getSelection().toString())),
      );
    expect(copied.slice(-2)).toEqual(Object.values(secrets));

    await site.push({ "common.sls": "version: 2\n" });
    await shows("version: 2", pillar());
    expect((await site.api("events")).body.events.filter(({ action }) => action === "reveal")).toHaveLength(
      1,
    );

    await link("word").click();
    await shows("Add the secrets", now.page.getByRole("complementary"));
    await link("History").click();
    await heading("History of word");
    await press("Reveal values");
    await shows(secrets.word);
    await open("#/values");
    await now.page.getByLabel("Key", { exact: true }).fill("word");
    await press("Group");
    await shows("2 minions without the key");
    expect(await now.page.content()).not.toContain(secrets.word);
    await press("Reveal values");
    await shows(secrets.word);
  });

  it("explains the key that was clicked, however far down", async () => {
    const many = Array.from({ length: 1600 }, (_, n) => `key${n}: ${n}\n`).join("");
    now.site.repo.commit({
      "common.sls": `mysql: {port: 3306}\n"mysql:port": 3307\n80: a\n"80": b\n"": c\n${many}`,
    });
    await serve();
    await signIn();
    await open("#/minion?id=db1&key=key1599");
    await expect.poll(async () => (await link("key1599").boundingBox()).y).toBeLessThan(720);
    for (const [n, name] of ["port", "mysql:port", "80", '"80"', '""'].entries()) {
      await link(name).click();
      await shows(`common.sls:${n + 1}`, now.page.getByRole("complementary"));
    }
  });

  it("opens a minion on an Enter that comes before the results, and keeps a good token", async () => {
    await serve();
    await signIn();
    await open("#token=wrong");
    await shows("The sign-in link was not taken");
    await link("Minions").click();
    await link("db1").waitFor();
    const { promise: slow, resolve: arrive } = gate();
    await now.page.route("**/api/v1/minions?*", (route) => slow.then(() => route.continue()));
    await now.page.getByRole("searchbox").fill(" WEB2 ");
    await now.page.keyboard.press("Enter");
    arrive();
    await heading("web2");
  });

  it("fits a phone: the winner, a way to close it, and a diff's After", async () => {
    await serve();
    const { run } = await now.site.push({
      "hosts/web1.sls": "version: 7\n",
      "common.sls": `${TREE["common.sls"]}more: 1\n`,
    });
    await now.page.setViewportSize(PHONE);
    const isOnScreen = async (locator) => {
      const { x, y, width, height } = await locator.first().boundingBox();
      return x >= 0 && x + width <= PHONE.width && y + height <= PHONE.height;
    };
    await signIn();
    await open("#/minion?id=web1&key=version");
    expect(await isOnScreen(now.page.getByText("wins"))).toBe(true);
    await press("Close");
    await now.page.getByRole("complementary").waitFor({ state: "hidden" });
    await open(`#/run?run=${run}`);
    await shows("Cause: a push");
    const after = now.page.locator('[data-label="After"]').first();
    await after.scrollIntoViewIfNeeded();
    expect(await isOnScreen(after)).toBe(true);
  });
});

function gate() {
  let resolve;
  return { promise: new Promise<void>((open) => (resolve = open)), resolve };
}
