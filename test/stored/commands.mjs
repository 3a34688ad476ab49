// A Redis database as the commands that make it, one JSON list on a line. Any Redis can run them, unlike an RDB file.
import { isUtf8 } from "node:buffer";

const pairs = (flat) => flat.flatMap((item, n) => (n % 2 === 0 ? [[item, flat[n + 1]]] : []));
const inOrder = (rows) => rows.sort((a, b) => Buffer.compare(a[0], b[0]));

/** For each type: how to read a key, the command that writes it, and that command's arguments. */
const TYPES = {
  string: [["GET"], "SET", (value) => [[value]]],
  hash: [["HGETALL"], "HSET", (flat) => inOrder(pairs(flat))],
  list: [["LRANGE", 0, -1], "RPUSH", (items) => items.map((item) => [item])],
  set: [["SMEMBERS"], "SADD", (items) => inOrder(items.map((item) => [item]))],
  zset: [["ZRANGE", 0, -1, "WITHSCORES"], "ZADD", (flat) => pairs(flat.flat()).map((pair) => pair.reverse())],
  stream: [["XRANGE", "-", "+"], "XADD", (entries) => entries.map((entry) => entry.flat())],
};

/** Keys that expire are left out: they belong to processes that are running. */
export async function saveCommands(redis) {
  let text = "";
  for (const key of (await redis.keys("*")).sort()) {
    if ((await redis.pttl(key)) !== -1) continue;
    const [[read, ...range], write, rowsOf] = TYPES[await redis.type(key)];
    for (const row of rowsOf(await redis.callBuffer(read, key, ...range))) {
      const words = row.map((word) =>
        Buffer.isBuffer(word) && !isUtf8(word) ? { base64: word.toString("base64") } : String(word),
      );
      text += `${JSON.stringify([write, key, ...words])}\n`;
    }
  }
  return text;
}

export async function loadCommands(redis, text) {
  for (const line of text.trim().split("\n")) {
    const words = JSON.parse(line).map((word) => (word.base64 ? Buffer.from(word.base64, "base64") : word));
    await redis.call(...words);
  }
}
