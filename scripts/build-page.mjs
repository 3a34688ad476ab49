import { readFileSync } from "node:fs";
import { build } from "rolldown";

/** Bundles the web page's script. `npm run typecheck` checks its types. */
export function buildPage() {
  return build({
    input: "src/http/page/main.tsx",
    tsconfig: "src/http/page/tsconfig.json",
    platform: "browser",
    output: {
      file: "dist/src/http/page/public/page.js",
      postFooter: `/* This file includes Preact.\n\n${readFileSync("node_modules/preact/LICENSE", "utf8")}*/`,
    },
  });
}
