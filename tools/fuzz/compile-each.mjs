// Runs `pillarline compile` on each tree named on stdin, and replies with what it printed. It stays in
// one process, since starting Node takes far longer than compiling a small tree.
import { join } from "node:path";
import { createInterface } from "node:readline";

const PROGRAM = new URL("../../dist/bundle/main.js", import.meta.url);
const reply = process.stdout.write.bind(process.stdout);
const printed = { stdout: "", stderr: "" };

for (const stream of ["stdout", "stderr"]) {
  process[stream].write = (chunk, ...rest) => {
    printed[stream] += chunk;
    rest.find((argument) => typeof argument === "function")?.();
    return true;
  };
}
process.exit = (code) => {
  throw new Error(`exit code ${code}`);
};

let runs = 0;
for await (const line of createInterface({ input: process.stdin })) {
  const { folder, pillarenv } = JSON.parse(line);
  const files = ["--config", join(folder, "master.yml"), "--inventory", join(folder, "minions.json")];
  const environment = pillarenv ? ["--pillarenv", pillarenv] : [];
  process.argv.splice(2, Infinity, "compile", ...files, ...environment, "--jobs", "1", "--format", "jsonl");
  Object.assign(printed, { stdout: "", stderr: "" });
  // A new query runs the entry point again, while the modules that it imports stay loaded.
  await import(`${PROGRAM.href}?run=${runs++}`).catch((error) => console.error(error.message));
  process.stdout.removeAllListeners("error");
  reply(`${JSON.stringify(printed)}\n`);
}
process.exitCode = 0;
