import { timingSafeEqual } from "node:crypto";
import type { FastifyRequest } from "fastify";
import {
  findGrant,
  type Grant,
  hashToken,
  type IssuedToken,
  type TokenRole,
  tokenId,
} from "../store/access/tokens.js";
import { HttpError } from "./http-error.js";
import type { Store } from "../store/store.js";

/** Tokens from the environment, which need no Redis. */
export type FixedTokens = Readonly<Partial<Record<TokenRole, string | undefined>>>;

export class Auth {
  private readonly fixed: { readonly hash: Buffer; readonly role: TokenRole }[] = [];
  private readonly grants = new WeakMap<FastifyRequest, IssuedToken>();

  constructor(
    private readonly store: Store,
    tokens: FixedTokens,
  ) {
    for (const role of ["viewer", "adapter", "admin"] as const) {
      if (tokens[role]) this.fixed.push({ hash: Buffer.from(hashToken(tokens[role])), role });
    }
  }

  /** Route options that admit an admin and these roles. The check comes before the body is read. */
  allow(...roles: readonly Grant["role"][]): { onRequest: (request: FastifyRequest) => Promise<void> } {
    return {
      onRequest: async (request) => {
        const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
        const grant = token && (await this.find(token));
        if (!grant) throw new HttpError(401, "the token is missing or unknown");
        if (grant.role !== "admin" && !roles.includes(grant.role)) {
          throw new HttpError(403, `a token with the role ${grant.role} may not use this route`);
        }
        this.grants.set(request, grant);
      },
    };
  }

  /** An issued token goes by the id that `token list` shows. */
  callerOf(request: FastifyRequest): { role: Grant["role"]; actor: string } {
    const grant = this.grants.get(request);
    if (!grant) throw new Error("the route asks for no token");
    const token = `${grant.role} token ${grant.id}`;
    return { role: grant.role, actor: grant.name === undefined ? token : `${grant.name} (${token})` };
  }

  /** Undefined on a route that asks for no token. */
  roleOf(request: FastifyRequest): Grant["role"] | undefined {
    return this.grants.get(request)?.role;
  }

  /** Refuses a minion's token for any id but its own. */
  checkMinion(request: FastifyRequest, minion: string): void {
    const grant = this.grants.get(request);
    if (!grant || (grant.role === "minion" && grant.minion !== minion)) {
      throw new HttpError(403, "this token is for another minion");
    }
  }

  private async find(token: string): Promise<IssuedToken | undefined> {
    const given = Buffer.from(hashToken(token));
    const fixed = this.fixed.filter(({ hash }) => timingSafeEqual(hash, given)).at(-1);
    // A person may have chosen it, and viewers could test guesses against a part of its hash.
    if (fixed) return { role: fixed.role, id: "fixed" };
    const issued = await findGrant(this.store, token);
    return issued && { ...issued, id: tokenId(token) };
  }
}
