// Compiles the TypeScript, copies what the compiler does not (Lua, Python and web files), and bundles the programs and the page.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildPage } from "./build-page.mjs";
import { bundle, bundleLibrary } from "./bundle.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const { status } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
cpSync("src", "dist/src", { recursive: true, filter: (path) => !/\.tsx?$|tsconfig|__pycache__/.test(path) });
// A copy of a file that has since been deleted would otherwise be packed.
for (const path of readdirSync("dist/src", { recursive: true, encoding: "utf8" }))
  if (!/\.(js|d\.ts)$/.test(path) && !existsSync(`src/${path}`))
    rmSync(`dist/src/${path}`, { recursive: true, force: true });

if (status === 0) await Promise.all([bundle(), bundleLibrary(), buildPage()]);
process.exit(status ?? 1);
