// Runs `pillarline compile` on each tree named on stdin, and replies with what it printed. It stays in
// one process, since starting Node takes far longer than compiling a small tree.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Command } from "commander";
import { addCompileCommand } from "../../dist/src/cli/commands/compile.js";

const reply = process.stdout.write.bind(process.stdout);
const printed = { stdout: "", stderr: "" };

for (const stream of ["stdout", "stderr"]) {
  process[stream].write = (chunk, ...rest) => {
    printed[stream] += chunk;
    rest.find((argument) => typeof argument === "function")?.();
    return true;
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { folder, pillarenv } = JSON.parse(line);
  const files = ["--config", join(folder, "master.yml"), "--inventory", join(folder, "minions.json")];
  const environment = pillarenv ? ["--pillarenv", pillarenv] : [];
  const words = ["compile", ...files, ...environment, "--jobs", "1", "--format", "jsonl"];
  const program = new Command().exitOverride();
  addCompileCommand(program);
  Object.assign(printed, { stdout: "", stderr: "" });
  await program.parseAsync(words, { from: "user" }).catch((error) => console.error(error));
  reply(`${JSON.stringify(printed)}\n`);
}
process.exitCode = 0;
