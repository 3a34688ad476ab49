import { createMinionUser } from "../../store/access/minion-users.js";
import {
  issueToken,
  listTokens,
  type TokenRole,
  revokeMinionTokens,
  revokeToken,
} from "../../store/access/tokens.js";
import { requireKeyInForce } from "../../store/encryption/key-in-force.js";
import { isValidName } from "../../store/inventory.js";
import { withLogin } from "../../store/redis/url.js";
import { UsageError } from "../../values/usage-error.js";
import type { PrintFlags, StoreFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { harmless } from "../terminal/report.js";
import { changingAccess } from "./access.js";
import { minionSetting } from "./key.js";

export interface IssueFlags extends PrintFlags {
  readonly minion?: string;
  readonly role?: TokenRole;
  readonly name?: string;
}

export async function issue(flags: IssueFlags): Promise<void> {
  const { minion = "", role, name } = flags;
  if (name !== undefined && !/^\P{Cc}{1,100}$/u.test(name))
    throw new UsageError("--name must be one line of 1 to 100 characters");
  if (!role && !isValidName(minion)) throw new UsageError("give --role, or --minion with a minion's id");
  const issued = await changingAccess(flags, async (store, url) => {
    if (role) return issueToken(store, { role, name });
    const storeKey = minionSetting(minion);
    await requireKeyInForce(store);
    const user = await createMinionUser(store, minion);
    await revokeMinionTokens(store, [minion]);
    const token = await issueToken(store, { role: "minion", minion, name });
    return { ...token, redisUrl: withLogin(url, user), storeKey };
  });
  if (flags.format === "json") return console.log(JSON.stringify(issued));
  console.error(`Issued token ${issued.id}. It is not shown again.`);
  if ("redisUrl" in issued) console.log(`redis_url: ${JSON.stringify(issued.redisUrl)}`);
  console.log(`api_token: ${issued.token}`);
  if ("storeKey" in issued && issued.storeKey) console.log(`store_key: ${issued.storeKey}`);
}

export async function list(flags: PrintFlags): Promise<void> {
  const tokens = await withStore(flags, listTokens);
  if (flags.format === "json") return console.log(JSON.stringify({ tokens }));
  for (const token of tokens) {
    const holder = token.role === "minion" ? `minion ${token.minion}` : token.role;
    console.log(
      harmless(
        `${token.id}  ${holder}${token.name ? `  ${token.name}` : ""}${token.unsigned ? "  UNSIGNED, and so refused" : ""}`,
      ),
    );
  }
}

export async function revoke(id: string, flags: StoreFlags): Promise<void> {
  if (!(await changingAccess(flags, (store) => revokeToken(store, id)))) {
    throw new UsageError(`no token has that id: "pillarline token list" shows them`);
  }
}
