#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { UsageError } from "../values/usage-error.js";

const COULD_NOT_RUN = 2;

const program = new Command("pillarline")
  .description("Compile Salt pillar ahead of time and publish it to Redis.")
  .exitOverride();

try {
  await program.parseAsync();
} catch (error) {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : COULD_NOT_RUN);
  console.error(error instanceof UsageError ? `pillarline: ${error.message}` : error);
  process.exit(COULD_NOT_RUN);
}
