import { readFileSync } from "node:fs";

const PAGE = readFileSync(new URL("../../docs/library.md", import.meta.url), "utf8");

/** Each program in the library's page, with the output that the page gives below it. */
export const EXAMPLES = [...PAGE.matchAll(/^```js\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms)].map(
  ([, code, output]) => ({ code, output }),
);
