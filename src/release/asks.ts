// Where a minion asks for its pillar. Its failures count there, and nowhere else.

/** A name is a pillarenv and a saltenv, as a request has them. */
export interface Asks {
  /** The name in the minion's own config, as a master's engine has found it. */
  readonly home?: string | undefined;
  /** When it last asked, by name. */
  readonly at: Readonly<Record<string, number>>;
}

/** The home first, and then in the order that they were first asked for. */
export function askedNames(asks: Asks | undefined): string[] {
  return [...new Set([...(asks?.home === undefined ? [] : [asks.home]), ...Object.keys(asks?.at ?? {})])];
}

/** A minion may keep its pillar in memory for months. So with no home, its latest name never lapses. */
export function withoutLapsed({ home, at }: Asks, since: number): Asks {
  const latest = home === undefined ? Math.max(...Object.values(at)) : since;
  const kept = Object.entries(at).filter(([, time]) => time >= Math.min(since, latest));
  return { home, at: Object.fromEntries(kept) };
}
