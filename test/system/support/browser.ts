import { type Browser, chromium, type Page } from "playwright-core";
import { findProgram } from "../../support/programs.js";

export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: findProgram("chromium"),
    // Without these, Chromium calls Google's hosts at every start.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

/** A tab with its own storage. `faults` gathers exceptions, refusals by the page's policy and calls to other hosts. */
export async function openTab(browser: Browser, origin: string): Promise<{ page: Page; faults: string[] }> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, colorScheme: "light" });
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(`${origin}/`)) faults.push(`requested ${request.url()}`);
  });
  return { page, faults };
}
