import { writeFileSync } from "node:fs";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { Site } from "../../pipeline/site.js";
import { startRedis, type TestRedis } from "../../support/redis.js";
import { launchChromium, openTab } from "./browser.js";

/** Gives each test of a suite a site, a Redis and a tab of its own, and the words to drive them with. */
export function usePage() {
  const now = {} as { browser: Browser; redis: TestRedis; site: Site; page: Page; faults: string[] };

  beforeAll(async () => void (now.browser = await launchChromium()));
  afterAll(() => now.browser.close());
  beforeEach(async () => {
    now.redis = await startRedis();
    now.site = new Site(now.redis);
  });
  afterEach(async () => {
    await now.page.close();
    await now.site.close();
    await now.redis.stop();
    expect(now.faults).toEqual([]);
  });

  const open = (address: string) => now.page.goto(`${now.site.url}/${address}`);
  const heading = (name: string) => now.page.getByRole("heading", { name, exact: true }).waitFor();
  const region = (name: string) => now.page.getByRole("region", { name, exact: true });
  const newTab = async () => void Object.assign(now, await openTab(now.browser, now.site.url));
  return {
    now,
    open,
    heading,
    newTab,
    shows: (text: string | RegExp, within: Page | Locator = now.page) =>
      within.getByText(text).first().waitFor(),
    link: (name: string) => now.page.getByRole("link", { name, exact: true }),
    press: (name: string) => now.page.getByRole("button", { name, exact: true }).click(),
    pillar: () => region("Pillar"),
    environment: () => region("Default pillarenv"),
    serve: async (minions?: object) => {
      const { site } = now;
      if (minions) writeFileSync(site.inventory, JSON.stringify(minions));
      const serving = await site.serve();
      await site.published(site.repo.git("rev-parse", "HEAD"));
      await newTab();
      return serving;
    },
    signIn: async () => {
      await open("#token=admin");
      await heading("Environments");
    },
  };
}
