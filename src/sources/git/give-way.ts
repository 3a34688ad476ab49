import { setImmediate } from "node:timers/promises";

/** A push takes many turns of the event loop, and may wait this long at each. */
const SLICE_MILLISECONDS = 2;

let sliceEnd = 0;

/** Long work awaits this often, so that it holds up neither HTTP nor a push. */
export async function giveWay(): Promise<void> {
  if (performance.now() < sliceEnd) return;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MILLISECONDS;
}
