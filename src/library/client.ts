import { z } from "zod";
import { cipherFromEnvironment } from "../pipeline/store-key.js";
import { checkReadable } from "../store/encryption/key-in-force.js";
import { Cipher } from "../store/encryption/cipher.js";
import { describeEnvironment, environmentName } from "../store/keys.js";
import { readPublication } from "../store/published.js";
import { connect as connectToRedis } from "../store/redis/connection.js";
import { explainRedisError } from "../store/redis/errors.js";
import { checkArgument, getOptions } from "./options.js";
import { publicResult } from "./result.js";
import type { Client, ConnectOptions, ExactPillar, GetOptions, Pillar, PublishedResult } from "./types.js";

const connectOptions = z.strictObject({ redisUrl: z.string(), storeKey: z.string().optional() });

/** Connects to the Redis that pillarline publishes to. A connection that is lost comes back by itself. */
export async function connect(options: ConnectOptions): Promise<Client> {
  checkArgument("connect", connectOptions, options);
  const cipher = options.storeKey === undefined ? cipherFromEnvironment() : new Cipher(options.storeKey);
  const redis = await connectToRedis(options.redisUrl);
  await checkReadable({ redis, cipher }).catch((error: unknown) => {
    redis.disconnect();
    throw error;
  });

  async function get(
    minion: string,
    request: GetOptions = {},
  ): Promise<PublishedResult<Pillar | ExactPillar> | undefined> {
    checkArgument("get: minion", z.string(), minion);
    checkArgument("get", getOptions, request);
    const publication = await readPublication({ redis, cipher }, environmentName(request), minion, {
      glob: false,
    }).catch((error: unknown) => {
      throw explainRedisError(redis, error);
    });
    const { environment, stale, now } = publication;
    if (!environment.run) {
      const why = stale ? `: ${stale.reason}` : "";
      throw new Error(`nothing has been published for ${describeEnvironment(request)}${why}`);
    }
    const published = publication.resultAt(0);
    return (
      published && {
        ...publicResult(published.result, published.commits, request.exact),
        stale: stale?.reason ?? null,
        ageSeconds: Math.max(0, now - Number(environment.checked_at)) / 1000,
        pending: published.pending,
        outside: published.outside ?? null,
        lastGood: published.lastGood ?? null,
      }
    );
  }

  return { get: get as Client["get"], close: async () => redis.disconnect() };
}
