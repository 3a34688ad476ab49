// Keys are deleted one by one, so the gate adds up the minions that have lately left in that way.
export const DEPARTURE_WINDOW_MS = 10 * 60_000;
const FEW = 5;

/** Of those that left within the window, how many count with the next. */
export function departuresThatCount(earlier: number): number {
  return earlier < FEW ? 0 : earlier;
}

/** One minion is not "much of the fleet", however small that is. */
export function needsNoVerdict(leaving: number, earlier: number): boolean {
  return leaving === 1 && departuresThatCount(earlier) === 0;
}
