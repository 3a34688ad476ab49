// One mistake can make a whole fleet run into a limit, at seconds for each minion. docs/limits.md has the rules.
import { encodeExactly } from "../values/json/codec.js";
import { type Allowance, LimitError, meter } from "../values/meter.js";
import type { CompileResult, Diagnostic, Minion } from "./result.js";

/** Where a runaway is laid when no file or Python function is at fault. */
export const WHOLE_COMPILE = "";

const QUICK_TRY = { milliseconds: 1, steps: 5000 };
/** The least that a second try gets, as a share of `limits.seconds`. A quicker failure is no runaway. */
const LEAST_SHARE = 1 / 250;
/** After this many alike in a row, only a sample of the rest gets a second try. */
const CONVINCING_STREAK = 8;
const SAMPLE_SPACING = 1.3;
/** Something in which the runaways differ this much is not their cause. */
const MOST_VALUES = 4;
const MOST_LINES = 8;
const FORGET_AFTER_MS = 60_000;

/** A file or Python function in which minions have run away, and what those minions have in common. */
class Suspect {
  wastedMs = 0;
  lastSeen = 0;
  private streak = 0;
  private lastSample = 0;
  private slowestPassMs = 0;
  private readonly failedTries = { alike: 0, unlike: 0 };
  private readonly grains = new Map<string, Set<string>>();
  private readonly idShapes = new Set<string>();
  private readonly lines = new Set<string>();

  constructor(readonly cause: string) {}

  /** @param line Where the quick try stopped, if it did. */
  resembles(minion: Minion, line?: string): boolean {
    if (line !== undefined && !covers(this.lines, line, MOST_LINES)) return false;
    if (!covers(this.idShapes, shapeOf(minion.id))) return false;
    for (const [name, values] of this.grains)
      if (values.size < MOST_VALUES && !values.has(grainOf(minion, name))) return false;
    return true;
  }

  /** How long to try a minion whose quick try has stopped, if at all. Each try that fails shortens the next. */
  secondTry(isAlike: boolean, limitMs: number): number | undefined {
    const least = Math.max(limitMs * LEAST_SHARE, this.slowestPassMs * 4);
    if (isAlike && ++this.streak > CONVINCING_STREAK) {
      if (this.streak < this.lastSample * SAMPLE_SPACING) return undefined;
      this.lastSample = this.streak;
      return least;
    }
    // A Python call that hangs wastes several times the limit, which is as telling as several tries.
    const before = isAlike ? Math.max(1, Math.floor(this.wastedMs / limitMs)) : 1;
    return Math.max(least, limitMs / (before + this.failedTries[isAlike ? "alike" : "unlike"]) ** 1.5);
  }

  noteFailedTry(isAlike: boolean, line: string): void {
    this.failedTries[isAlike ? "alike" : "unlike"]++;
    add(this.lines, line, MOST_LINES);
  }

  /** A minion like the runaways got through, so the next may too. */
  notePass(milliseconds: number): void {
    this.streak = this.lastSample = 0;
    this.slowestPassMs = Math.max(this.slowestPassMs, milliseconds);
  }

  learn(minion: Minion, { reads }: CompileResult): void {
    add(this.idShapes, shapeOf(minion.id));
    const read = reads.grains === "all" ? minion.grains.keys() : reads.grains;
    for (const name of read)
      if (typeof name === "string" && name !== "id" && !this.grains.has(name))
        this.grains.set(name, new Set());
    for (const [name, values] of this.grains) add(values, grainOf(minion, name));
  }
}

const covers = (seen: ReadonlySet<string>, value: string, most = MOST_VALUES): boolean =>
  seen.size >= most || seen.has(value);

function add(seen: Set<string>, value: string, most = MOST_VALUES): void {
  if (seen.size < most) seen.add(value);
}

const shapeOf = (id: string): string => id.replace(/\d+/g, "0");

function grainOf({ grains }: Minion, name: string): string {
  const value = grains.get(name);
  return value === undefined ? "" : encodeExactly(value);
}

/** One compile of one minion, which has only `allowance` wherever others have run away. */
export class Trial {
  /** The suspects that it reached. */
  readonly met = new Set<Suspect>();
  stoppedBy: Suspect | undefined;
  private hurriedAt: string | undefined;

  constructor(
    private readonly suspects: ReadonlyMap<string, Suspect>,
    private readonly allowance: Omit<Allowance, "error">,
  ) {}

  /** Call before work in a file. If it is a suspect, the meter allows little until `leave`. */
  enter(place: string): void {
    const allowance = this.hurriedAt === undefined ? this.allowanceAt(place) : undefined;
    if (allowance === undefined) return;
    this.hurriedAt = place;
    meter.hurry(allowance);
  }

  leave(): void {
    if (this.hurriedAt === undefined || this.hurriedAt === WHOLE_COMPILE) return;
    this.hurriedAt = undefined;
    meter.hurry(undefined);
  }

  /** A call can be stopped only by ending Python, which is too slow for a quick try: that makes no call. */
  pythonAllowance(call: string): Allowance | undefined {
    const allowance = this.allowanceAt(call);
    if (allowance !== undefined && this.allowance === QUICK_TRY) throw allowance.error();
    return allowance;
  }

  private allowanceAt(place: string): Allowance | undefined {
    const suspect = this.suspects.get(place);
    if (suspect === undefined) return undefined;
    this.met.add(suspect);
    const error = (): LimitError => {
      this.stoppedBy = suspect;
      const message = `this minion was stopped early, since others had run away here: ${suspect.cause}. To give it its whole allowance, compile it alone`;
      return Object.assign(new LimitError("seconds", ""), { message });
    };
    return { ...this.allowance, error };
  }
}

/** What one compile gave, and where and why it ran away if it did. */
export interface Attempt {
  readonly result: CompileResult;
  readonly runaway: { readonly place: string; readonly cause: string } | undefined;
}

/** Remembers where minions have run away, so that later ones fail there quickly and the others are spared. */
export class Runaways {
  private readonly known = new Map<string, Suspect>();
  /** Those that have cost as much time as one minion may take. */
  private readonly suspects = new Map<string, Suspect>();

  constructor(private readonly limitMs: number) {}

  forget(): void {
    this.known.clear();
    this.suspects.clear();
  }

  supervise(minion: Minion, compile: (trial: Trial | undefined) => Attempt): CompileResult {
    if (this.suspects.size > 0) this.forgetOld();
    const quick = this.suspects.size > 0 ? new Trial(this.suspects, QUICK_TRY) : undefined;
    const first = compile(quick);
    const suspect = quick?.stoppedBy;
    if (suspect === undefined) {
      if (first.runaway !== undefined) this.blame(minion, first);
      else for (const met of quick?.met ?? []) if (met.resembles(minion)) met.notePass(0);
      return first.result;
    }

    suspect.lastSeen = performance.now();
    const line = lineOf(first.result.errors?.at(-1));
    const isAlike = suspect.resembles(minion, line);
    const milliseconds = suspect.secondTry(isAlike, this.limitMs);
    if (milliseconds === undefined) return first.result;
    const longer = new Trial(this.suspects, { milliseconds, steps: Number.POSITIVE_INFINITY });
    const second = compile(longer);
    if (second.runaway === undefined) {
      if (isAlike) suspect.notePass(meter.millisecondsSinceStart);
    } else {
      suspect.noteFailedTry(isAlike, line);
      suspect.learn(minion, second.result);
      if (longer.stoppedBy === undefined) this.blame(minion, second);
    }
    return second.result;
  }

  private blame(minion: Minion, { result, runaway }: Attempt): void {
    const wastedMs = meter.millisecondsSinceStart;
    if (runaway === undefined || wastedMs < this.limitMs * LEAST_SHARE) return;
    const suspect = this.known.get(runaway.place) ?? new Suspect(runaway.cause);
    this.known.set(runaway.place, suspect);
    suspect.learn(minion, result);
    suspect.lastSeen = performance.now();
    suspect.wastedMs += wastedMs;
    if (suspect.wastedMs >= this.limitMs * 0.9) this.suspects.set(runaway.place, suspect);
  }

  /** A Python call may have hung on a server that is back by now. */
  private forgetOld(): void {
    for (const [place, { lastSeen }] of this.suspects) {
      if (performance.now() - lastSeen < FORGET_AFTER_MS) continue;
      this.suspects.delete(place);
      this.known.delete(place);
    }
  }
}

const lineOf = (error: Diagnostic | undefined): string => `${error?.file}:${error?.line}`;
