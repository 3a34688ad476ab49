import type { Redis } from "ioredis";

const READ_ALL = {
  string: (key) => ["GET", key],
  hash: (key) => ["HGETALL", key],
  list: (key) => ["LRANGE", key, 0, -1],
  set: (key) => ["SMEMBERS", key],
  zset: (key) => ["ZRANGE", key, 0, -1],
  stream: (key) => ["XRANGE", key, "-", "+"],
};

/** Every key, field and value as lines of text, with whatever looks like base64 or hex also decoded. */
export async function dumpRedis(redis: Redis): Promise<string> {
  const lines: string[] = [];
  for (const key of await redis.keys("*")) {
    const type = await redis.type(key);
    if (type === "none") continue;
    const [command, ...args] = READ_ALL[type](key);
    for (const item of [await redis.callBuffer(command, ...args)].flat(5)) {
      const text = item?.toString("latin1") ?? "";
      const decoded = [
        ...(text.match(/[\w+/-]{12,}/g) ?? []).map((run) => Buffer.from(run, "base64")),
        ...(text.match(/(?:[0-9a-f]{2}){6,}/g) ?? []).map((run) => Buffer.from(run, "hex")),
      ];
      lines.push(`${key} ${text} ${decoded.map((bytes) => bytes.toString("latin1")).join(" ")}`);
    }
  }
  return lines.map((line) => line.replaceAll("\n", " ")).join("\n");
}
