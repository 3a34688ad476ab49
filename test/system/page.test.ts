import { writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { viewEnvironment } from "../../src/store/view.js";
import { MINIONS } from "../pipeline/site.js";
import { lacks } from "../support/programs.js";
import { waitFor } from "../support/wait.js";
import { usePage } from "./support/page.js";

const BROKEN = "{% from 'lib/ports.jinja' import port %}\nport: {{ grains.prot }}\n";
const FIXED = "port: 8080\n";

describe.skipIf(lacks("chromium"))("the web page", () => {
  const { now, serve, newTab, signIn, open, shows, link, heading, press, pillar, environment } = usePage();

  it("leads from a broken push to its line, a rollback and recovery", async () => {
    await serve();
    await signIn();
    expect(now.page.url()).not.toContain("admin");
    await shows("3 compiled, 0 failed");

    const broken = now.site.repo.commit({ "web.sls": BROKEN }, { message: "Take the port from a grain" });
    await now.site.webhook();
    const report = environment().getByRole("article");
    await shows("web.sls:2:10", report);
    const text = await report.innerText();
    for (const fact of [
      "undefined-value",
      "2 minions",
      "web1",
      "web2",
      "included from top.sls:8",
      broken.slice(0, 7),
      "Take the port from a grain",
      "Ada Operator",
      "pillarline reproduce",
    ])
      expect(text).toContain(fact);
    expect(await report.locator("pre").innerText()).toBe("port: {{ grains.prot }}\n         ^^^^^^^^^^^");
    const { y, height } = await report.boundingBox();
    expect(y + height, "the report is on the first screen").toBeLessThan(now.page.viewportSize().height);

    await press("Roll back…");
    await press("Cancel");
    expect((await now.site.status()).pin).toBeNull();
    await press("Roll back…");
    await now.page
      .getByRole("option", { name: now.site.first.slice(0, 7), selected: true })
      .waitFor({ state: "attached" });
    await now.page.getByLabel("Reason").fill("The web servers lost their pillar");
    await press("Roll back");
    await shows(
      `Order recorded. Rolled back the default pillarenv and pillarenv base to ${now.site.first.slice(0, 7)}`,
    );
    await shows(`Rolled back to ${now.site.first.slice(0, 7)}`);
    await shows("3 compiled, 0 failed");
    await report.waitFor({ state: "detached" });
    expect(await now.site.status()).toMatchObject({ commits: [now.site.first], failed: 0 });

    await press("Roll back…");
    await now.page.getByRole("option", { name: broken.slice(0, 7) }).waitFor({ state: "attached" });
    expect(await now.page.getByLabel("Back to").inputValue(), "the broken run is not suggested").toBe("");
    await now.page.keyboard.press("Escape");

    const fixed = now.site.repo.commit({ "web.sls": FIXED }, { message: "Fix the port" });
    await now.site.webhook();
    await waitFor("its fetch", async () =>
      JSON.stringify((await viewEnvironment(now.redis.store, ":")).heads).includes(fixed),
    );
    await press("Unpin…");
    await press("Unpin");
    await shows("Fix the port", environment());
    expect(await now.site.status()).toMatchObject({ commits: [fixed], failed: 0, pin: null });

    await link("Events").click();
    await shows("The web servers lost their pillar");
    await link("Runs").click();
    await now.page.getByRole("row", { name: "published order" }).waitFor();
    await now.page.getByRole("row", { name: "Take the port" }).getByRole("link").click();
    await shows("newly failed");
    await link("Runs").click();
    await now.page.getByRole("row", { name: "Fix the port" }).getByRole("link").click();
    await now.page.getByRole("row", { name: "changed port <int> <int>" }).waitFor();
    await press("Reveal values");
    await now.page.getByRole("row", { name: "changed port 80 8080" }).waitFor();
  });

  it("follows a run from its start to its publish", async () => {
    await now.site.serve(0);
    await newTab();
    await signIn();
    await shows("0 of 3 minions");
    now.site.start("worker", "render", "--config", now.site.config, "--jobs", "1");
    await shows("3 compiled, 0 failed");
    await now.page.getByRole("progressbar").waitFor({ state: "detached" });
  });

  it("shows a push that the brake holds, releases it, and searches the fleet", async () => {
    await serve(Object.fromEntries(Array.from({ length: 130 }, (_, n) => [`web${n}`, { role: "web" }])));
    await signIn();
    now.site.repo.commit({ "web.sls": BROKEN });
    await now.site.webhook();
    await shows("held, not published");
    await shows("130 compiled, 0 failed");
    await press("Release…");
    await press("Release");
    await shows("0 compiled, 130 failed");

    await link("130 failed").click();
    await press("Next");
    await shows("46–90 of 130 minions");
    await now.page.getByRole("searchbox").pressSequentially("web12");
    await shows(/^11 minions$/);

    // An address from when the list was longer.
    await open("#/minions?offset=900");
    await shows("91–130 of 130 minions");
  });

  it("rolls a held push back to what is published, and names each environment that the order covers", async () => {
    now.site.configure({ pillar_roots: { base: [], dev: [] } });
    await serve();
    const good = now.site.repo.commit({ "web.sls": FIXED });
    await now.site.webhook();
    await now.site.published(good);
    now.site.repo.commit({ "top.sls": "base: {}\n" });
    await now.site.webhook();
    await signIn();
    await shows("The brake holds run", environment());

    await environment().getByRole("button", { name: "Roll back…" }).click();
    await shows("This also covers every other environment");
    await now.page.getByRole("option", { name: now.site.first.slice(0, 7) }).waitFor({ state: "attached" });
    await now.page
      .getByRole("option", { name: "what is published now", selected: true })
      .waitFor({ state: "attached" });
    await press("Roll back");
    await shows(/Order recorded\. Rolled back the default pillarenv and pillarenv base/);
    await shows(`Rolled back to ${good.slice(0, 7)}`, environment());
    await environment().getByText("The brake holds run").waitFor({ state: "detached" });
    expect(await now.site.status()).toMatchObject({ commits: [good], stale: null });
  });

  it("names a problem of a process for as long as it lasts", async () => {
    await serve();
    await signIn();
    writeFileSync(now.site.inventory, "{");
    const problem = now.page
      .getByRole("status")
      .filter({ hasText: /Problem in process \d+ on .*minions\.json/ });
    await problem.waitFor();
    writeFileSync(now.site.inventory, JSON.stringify(MINIONS));
    await problem.waitFor({ state: "detached" });
  });

  it("shows ids, keys, errors and commits that hold HTML as text", async () => {
    const html = (name: string) => `<img src=x onerror=alert(1)>&amp;#?${name}`;
    const [good, bad, key] = [html("good"), html("bad"), html("key")];
    now.site.repo.commit(
      {
        "top.sls": "base:\n  '*': [common]\n  'role:web': [match: grain, web]\n",
        "common.sls": `"${key}": "${html("value")}"\n`,
        "web.sls": `a: {{ grains["${html("grain")}"] }}\n`,
      },
      { message: html("subject") },
    );
    await serve({ [good]: {}, [bad]: { role: "web" } });
    const showsText = async (...texts: string[]) => {
      for (const text of texts) await shows(text);
      expect(await now.page.locator("main img").count()).toBe(0);
    };
    await signIn();
    await showsText(bad, html("subject"));

    // The address that the Salt adapter puts in its error.
    await open(`#/failures?minion=${encodeURIComponent(bad)}`);
    await press("Reveal values");
    await showsText("Only the causes that affect", `a: {{ grains["${html("grain")}"] }}`);
    expect(await now.page.locator(".message").innerText()).toContain(html("grain"));

    await link("Minions").click();
    await link(good).click();
    await link(key).click();
    await press("Reveal values");
    await showsText(good, "common.sls:1", html("value"));
    const policy = (await fetch(now.site.url)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*trusted-types 'none'/);
  });

  it("masks a pillar until an admin reveals it, and then keeps its types and order", async () => {
    now.site.repo.commit({
      "common.sls": "password: hunter2\nnumbers:\n  20: 1.0\n  3: 12345678901234567890123\n",
    });
    await serve();
    await signIn();
    await open("#/minion?id=db1&key=numbers");
    const explanation = now.page.getByRole("complementary");
    await shows("common.sls:2", explanation);
    await shows("password: <str>", pillar());
    expect(await now.page.content()).not.toContain("hunter2");

    await press("Reveal values");
    await shows("hunter2");
    expect(await pillar().getByRole("listitem").allInnerTexts()).toEqual([
      "password: hunter2",
      "numbers:",
      "20: 1.0",
      "3: 12345678901234567890123",
    ]);
    await shows("{20: 1.0, 3: 12345678901234567890123}", explanation);

    await link("Minions").click();
    await link("db1").click();
    await shows("password: <str>", pillar());
  });

  it("signs a viewer in to a shared link, and works by keyboard", async () => {
    const serving = await serve();
    const issued = await now.site.run("token", "issue", "--role", "viewer", "--format", "json");
    const type = async (text: string) => {
      await now.page.locator("input:focus").pressSequentially(text);
      await now.page.keyboard.press("Enter");
    };
    await open("#/runs");
    await type("wrong");
    await shows("The token is missing or unknown.");
    await type(JSON.parse(issued.stdout).token);
    await heading("Runs");

    await now.page.keyboard.press("e");
    await shows("3 compiled");
    expect(await environment().getByRole("button").count()).toBe(0);
    await now.page.keyboard.press("/");
    await now.page.locator("input:focus").pressSequentially("WEB2");
    await shows(/^1 minion$/);
    await now.page.keyboard.press("Enter");
    await shows("Only an admin can reveal values");
    await link("version").waitFor();
    for (const key of ["j", "j", "Enter"]) await now.page.keyboard.press(key);
    await shows("common.sls:2");

    const background = () => now.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await now.page.keyboard.press("t");
    await now.page.reload();
    await shows("common.sls:2");
    expect(await background()).not.toBe(light);

    await serving.stop();
    await shows("What is shown may be out of date.");
    await press("Sign out");
    await heading("Sign in to pillarline");
    expect(await now.page.evaluate(() => localStorage.getItem("pillarline-token"))).toBeNull();
  });
});
