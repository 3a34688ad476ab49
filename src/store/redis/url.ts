import { isIP } from "node:net";
import type { RedisOptions } from "ioredis";
import { UsageError } from "../../values/usage-error.js";

const SENTINEL_PORT = 26379;
const QUERY_KEYS = ["db", "username", "password"];

/** Reads redis://, rediss://, unix:// (or a bare path) and redis[s]+sentinel://host:port,host:port/name[/db]. */
export function redisOptions(text: string): RedisOptions {
  if (text.startsWith("/")) return { path: text };
  const { scheme, login, hosts, rest, query } = partsOf(text);
  // Such as ssl=true, which must not pass unheeded. It is not named, since it may be the end of a password.
  if ([...query.keys()].some((key) => !QUERY_KEYS.includes(key)))
    throw new UsageError(
      `after its "?", REDIS_URL takes only ${QUERY_KEYS.join(", ")}. In a password, write ? as %3F`,
    );
  try {
    const url = new URL(`redis://${login}host${rest}`);
    const path = url.pathname.split("/").slice(1).map(decodeURIComponent);
    const shared = (db = "") => ({
      username: decodeURIComponent(url.username) || query.get("username") || undefined,
      password: decodeURIComponent(url.password) || query.get("password") || undefined,
      db: Number(BigInt(db || (query.get("db") ?? ""))),
    });
    switch (scheme) {
      case "redis":
        return { ...shared(path[0]), ...address(hosts, 6379) };
      case "rediss": {
        const { host, port } = address(hosts, 6379);
        // Node sends no server name unless told to, and proxies route by it.
        return { ...shared(path[0]), host, port, tls: isIP(host) ? {} : { servername: host } };
      }
      case "unix":
        return { ...shared(), path: decodeURIComponent(url.pathname) };
      case "redis+sentinel":
      case "rediss+sentinel":
        return {
          ...(scheme === "rediss+sentinel" && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
          // Not in the URL, which is copied into the configs of masters and minions.
          sentinelUsername: process.env.PILLARLINE_SENTINEL_USERNAME,
          sentinelPassword: process.env.PILLARLINE_SENTINEL_PASSWORD,
          ...shared(path[1]),
          name: path[0],
          sentinels: hosts.split(",").map((host) => address(host, SENTINEL_PORT)),
          // An old master that is frozen, or has yet to hear of the failover, closes no connection.
          failoverDetector: true,
          sentinelCommandTimeout: 2000,
        };
    }
  } catch {
    // The parser's own message would quote the password.
  }
  throw new UsageError("REDIS_URL is not a redis://, rediss://, unix:// or redis+sentinel:// URL");
}

/** The same server and database for another user. None of our own login is left, wherever it was written. */
export function withLogin(text: string, user: { username: string; password: string }): string {
  const { scheme, hosts, rest, query } = partsOf(text.startsWith("/") ? `unix://${text}` : text);
  const login = `${encodeURIComponent(user.username)}:${user.password}@`;
  const db = query.has("db") ? `?db=${query.get("db")}` : "";
  return `${scheme}://${login}${hosts}${rest.replace(/\?.*/, "")}${db}`;
}

/** `URL` refuses Sentinel's list of hosts, and a login with no host. */
function partsOf(
  text: string,
): Record<"scheme" | "login" | "hosts" | "rest", string> & { query: URLSearchParams } {
  const [, scheme = "", login = "", hosts = "", rest = ""] =
    /^([a-z+]+):\/\/([^/?]*@)?([^/?]*)(.*)$/.exec(text) ?? [];
  return { scheme, login, hosts, rest, query: new URLSearchParams(/\?(.*)/.exec(rest)?.[1]) };
}

function address(text: string, defaultPort: number): { host: string; port: number } {
  const { hostname, port } = new URL(`redis://${text}`);
  return { host: hostname.replace(/^\[|\]$/g, "") || "127.0.0.1", port: Number(port || defaultPort) };
}
