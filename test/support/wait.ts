import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `check` gives something truthy without throwing, and returns that. */
export async function waitFor<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 50_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  for (let pause = 20; Date.now() < deadline; pause = Math.min(pause * 1.5, 500)) {
    try {
      const result = await check();
      if (result) return result as NonNullable<Exclude<T, false>>;
    } catch (error) {
      cause = error;
    }
    await sleep(pause);
  }
  throw new Error(`timed out waiting for ${what}`, { cause });
}
