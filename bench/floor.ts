// The least that any compiler must do: read the inventory, and write as many bytes for each minion.
//     floor.js INVENTORY BYTES [REDIS_URL]
import { readFileSync, writeSync } from "node:fs";

const BATCH = 250;

const [inventory = "", bytes, redisUrl] = process.argv.slice(2);
const ids = Object.keys(JSON.parse(readFileSync(inventory, "utf8")) as object);
const pillar = "x".repeat(Number(bytes) / ids.length);

if (redisUrl === undefined) for (const _id of ids) writeSync(1, pillar);
else {
  const redis = await (await import("../src/store/redis/connection.js")).connect(redisUrl);
  for (let start = 0; start < ids.length; start += BATCH) {
    await Promise.all(
      ids.slice(start, start + BATCH).map((id) => redis.hset(`floor:${id}`, "pillar", pillar)),
    );
  }
  redis.disconnect();
}
