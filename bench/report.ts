export interface Target {
  readonly text: string;
  readonly met: boolean;
}

export const atLeast = (value: number, least: number): Target => ({
  text: `at least ${least}`,
  met: value >= least,
});
export const atMost = (value: number, most: number): Target => ({
  text: `at most ${figure(most)}`,
  met: value <= most,
});

export function figure(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(3)));
}

/** Prints one row of a Markdown table. A missed target sets the exit status. */
export function report(what: string, result: string, target?: Target): void {
  console.log(
    `| ${what} | ${result} | ${target ? `${target.text}: ${target.met ? "met" : "MISSED"}` : ""} |`,
  );
  if (target?.met === false) process.exitCode = 1;
}
