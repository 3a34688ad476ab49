import type { CompileConfig } from "../compile/config.js";
import type { RequestName } from "../compile/result.js";
import { namedEnvironments, Selection } from "../compile/selection.js";
import { type Asks, askedNames } from "../release/asks.js";
import { DEFAULT_ENVIRONMENT, environmentName, environmentNamed } from "../store/keys.js";

/** A minion chooses its names, so what is remembered of them is bounded. */
const MOST_REMEMBERED = 2000;

interface Meaning extends Pick<Selection, RequestName> {
  readonly outline: string;
}

/** Which environment a config serves each name from. A name is a request's pillarenv and saltenv. */
export class EnvironmentNames {
  /** The environments that are compiled for the whole inventory. */
  readonly ahead: readonly string[];
  private readonly meanings = new Map<string, Meaning>();
  private readonly aheadByOutline = new Map<string, string>();
  /** By environment, the names that are ready before anybody asks, its own first. */
  private readonly ready = new Map<string, string[]>();

  constructor(private readonly config: CompileConfig) {
    const configured = this.meaningOf(DEFAULT_ENVIRONMENT).pillarenv;
    const pillarenvs = new Set([undefined, configured, ...namedEnvironments(config)]);
    // `state.apply NAME` sends the saltenv `base`.
    for (const saltenv of [undefined, "base"]) {
      for (const pillarenv of pillarenvs) {
        const name = environmentName({ pillarenv, saltenv });
        const { outline } = this.meaningOf(name);
        const env = this.aheadByOutline.get(outline) ?? name;
        this.aheadByOutline.set(outline, env);
        this.ready.set(env, [...(this.ready.get(env) ?? []), name]);
      }
    }
    this.ahead = [...this.ready.keys()];
  }

  environmentOf(name: string): string {
    const { outline } = this.meaningOf(name);
    const bare = environmentName({ pillarenv: environmentNamed(name).pillarenv });
    return this.aheadByOutline.get(outline) ?? (this.meaningOf(bare).outline === outline ? bare : name);
  }

  readyIn(env: string): readonly string[] {
    return this.ready.get(env) ?? [env];
  }

  /** The names under which a minion asks in this environment. */
  askedIn(env: string, asks: Asks | undefined): string[] {
    return askedNames(asks).filter((name) => name === env || this.environmentOf(name) === env);
  }

  isElsewhere(env: string, asks: Asks | undefined): boolean {
    return asks !== undefined && this.ready.has(env) && this.askedIn(env, asks).length === 0;
  }

  /** The names that a minion's record is to hold for. */
  wantedIn(env: string, asks: Asks | undefined): readonly string[] {
    return asks ? [...new Set([...this.readyIn(env), ...this.askedIn(env, asks)])] : this.readyIn(env);
  }

  /** Whether two names of one environment look the same to a compile that read these parts. */
  agree(one: string, other: string, read: readonly RequestName[]): boolean {
    return read.every((part) => this.meaningOf(one)[part] === this.meaningOf(other)[part]);
  }

  private meaningOf(name: string): Meaning {
    let meaning = this.meanings.get(name);
    if (meaning) return meaning;
    const selection = new Selection(this.config, environmentNamed(name));
    meaning = { pillarenv: selection.pillarenv, saltenv: selection.saltenv, outline: selection.outline() };
    if (this.meanings.size >= MOST_REMEMBERED) this.meanings.clear();
    this.meanings.set(name, meaning);
    return meaning;
  }
}
