import type { Run } from "./answers.js";

export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function short(commit: string): string {
  return commit.slice(0, 7);
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function age(seconds: number): string {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

/** The API words its reasons to follow a colon. */
export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

export function place({
  file,
  line,
  column,
}: {
  file: string;
  line?: number | null;
  column?: number | undefined;
}): string {
  return [file, line, column].filter((part) => part !== undefined && part !== null).join(":");
}

const CAUSES: Readonly<Record<NonNullable<Run["cause"]>, string>> = {
  first: "the first run",
  push: "a push",
  order: "an order",
  config: "a config edit",
  upgrade: "an upgrade",
  inventory: "a change of the inventory",
  refresh: "a timed refresh",
  restore: "a restore from the backup",
  promote: "a step of a rollout",
  abort: "an aborted rollout",
};

export function causeOf(cause: Run["cause"]): string {
  return cause ? CAUSES[cause] : "not recorded";
}
