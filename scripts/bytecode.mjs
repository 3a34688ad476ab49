// Saves V8's bytecode for each chunk of the bundle, for src/cli/launcher.ts. Compiling took a third of a short command's time.
import { readdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { bytecodeFileOf, compileChunk } from "../dist/src/cli/launcher.js";

const [folder] = process.argv.slice(2);
const files = readdirSync(folder).map((name) => resolve(folder, name));

// V8 would leave each function until its first call.
setFlagsFromString("--no-lazy");
const scripts = files.map(compileChunk);
// Bytecode is stamped with the flags, and serves only a process that has the same.
setFlagsFromString("--lazy");
for (const [index, script] of scripts.entries())
  writeFileSync(bytecodeFileOf(files[index]), script.createCachedData());
