import { existsSync, readFileSync } from "node:fs";

/** This file is one folder deeper once it is built. */
export function packageVersion(): string {
  const inSource = new URL("../../package.json", import.meta.url);
  const file = existsSync(inSource) ? inSource : new URL("../../../package.json", import.meta.url);
  return (JSON.parse(readFileSync(file, "utf8")) as { version: string }).version;
}
