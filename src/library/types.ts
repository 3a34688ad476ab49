// The public types. They import nothing, so that no change to an internal type can change them.

/** A Python value as plain data. An `int` is a `number`, or a `bigint` when a `number` cannot hold it. */
export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | Pillar;

/** Keys that are not strings become strings, as `--format jsonl` prints them. */
export interface Pillar {
  [key: string]: Value;
}

/** A Python value with nothing lost. Every `int` is a `bigint`, and every `float` a `number`. */
export type ExactValue = null | boolean | number | bigint | string | Uint8Array | ExactValue[] | ExactPillar;

/** Keys keep their type and their order. */
export type ExactPillar = Map<ExactValue, ExactValue>;

/** An error or a warning. */
export interface Diagnostic {
  /** Such as `undefined-value`. Later releases may add codes. */
  readonly code: string;
  readonly message: string;
  /** Relative to the tree. Null when no file is at fault. */
  readonly file: string | null;
  /** Counted from 1, as is `column`. */
  readonly line: number | null;
  readonly column?: number;
  /** The line as it was written, which may hold a secret. Only `compile` gives it. */
  readonly source?: string;
  /** A Python traceback or the like, which may hold a secret. Only `compile` gives it. */
  readonly detail?: string;
  /** Nearest first, ending at the top file entry that selected the SLS. */
  readonly includedFrom?: readonly { readonly file: string; readonly line: number }[];
  /** The check that it breaks, and where that is written. */
  readonly check?: { readonly name: string; readonly file: string; readonly line: number };
  /** The commit that holds `file`, when it comes from git. */
  readonly commit?: string;
}

/** A whole pillar, or at least one error: never both. Check `ok` first. */
export type Result<Data extends Pillar | ExactPillar = Pillar> = {
  readonly minion: string;
  readonly warnings: readonly Diagnostic[];
  /** The git commits that it stands for. Empty when every source is a folder. */
  readonly commits: readonly string[];
} & (
  | { readonly ok: true; readonly pillar: Data; readonly errors?: never }
  | { readonly ok: false; readonly errors: readonly [Diagnostic, ...Diagnostic[]]; readonly pillar?: never }
);

/** A result from Redis, with the labels that say whether it is current. */
export type PublishedResult<Data extends Pillar | ExactPillar = Pillar> = Result<Data> & {
  /** Why newer data could not be published, or null. */
  readonly stale: string | null;
  /** How long ago the sources were last seen to match what is published, by Redis's clock. */
  readonly ageSeconds: number;
  /** The minion has new grains, which this result does not have yet, or has no pillar until its master answers. */
  readonly pending: boolean;
  /**
   * Not null when the pillar depends on outside calls or custom Python, and so may have changed since
   * `confirmedAt`. That is in ms since 1970, or null if it is not known.
   */
  readonly outside: { readonly confirmedAt: number | null } | null;
  /** Not null when the minion is failing, and `pillar` is its last good one. `at` is in ms since 1970. */
  readonly lastGood: {
    readonly commits: readonly string[];
    readonly at: number;
    readonly errors: readonly Diagnostic[];
  } | null;
};

export interface GetOptions {
  readonly pillarenv?: string | undefined;
  readonly saltenv?: string | undefined;
  /** Gives an `ExactPillar` in place of a `Pillar`. */
  readonly exact?: boolean | undefined;
}

export interface CompileOptions extends GetOptions {
  /** The path of a Salt master config. */
  readonly config: string;
  /** The path of an inventory file, or each minion's grains by its id. */
  readonly inventory: string | Readonly<Record<string, object>>;
  /** An id or a glob. Only the minions that match are compiled. */
  readonly minion?: string | undefined;
  /** Compile every minion, however much time is lost to limits. */
  readonly keepGoing?: boolean | undefined;
}

export interface ConnectOptions {
  /** Any form that `REDIS_URL` takes. A minion's own URL reads only that minion. */
  readonly redisUrl: string;
  /** The store key, or a minion's own. By default, `PILLARLINE_STORE_KEY`. */
  readonly storeKey?: string | undefined;
}

export interface Client {
  /** Gives `undefined` when the environment is published, but has no record for this minion. */
  get(
    minion: string,
    options?: GetOptions & { readonly exact?: false },
  ): Promise<PublishedResult | undefined>;
  get(
    minion: string,
    options: GetOptions & { readonly exact: true },
  ): Promise<PublishedResult<ExactPillar> | undefined>;
  get(minion: string, options: GetOptions): Promise<PublishedResult<Pillar | ExactPillar> | undefined>;
  /** An open client keeps the process alive. */
  close(): Promise<void>;
}
