// Compiles the TypeScript, then copies what the compiler does not: Lua, Python and web files.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const { status } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
cpSync("src", "dist/src", { recursive: true, filter: (path) => !/\.ts$|__pycache__/.test(path) });

const program = JSON.parse(readFileSync("package.json", "utf8")).bin.pillarline;
if (existsSync(program)) chmodSync(program, 0o755);
process.exit(status ?? 1);
