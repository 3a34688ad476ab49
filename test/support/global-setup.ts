import { ensureRedisProgram } from "../../src/store/redis/program.js";

/** Gets Redis once, before test files race to. */
export async function setup(): Promise<void> {
  await ensureRedisProgram();
}
