import { AmbientLog, type Doubt } from "../values/ambient.js";
import type { SaltVersion } from "../values/salt-version.js";
import { holdsStandIn, unknownAnswer } from "../values/stand-in.js";
import { type FileLog, FileReads } from "./files/file-reads.js";
import type { Fingerprint, Key } from "./memo/watched-dict.js";
import { CallLog } from "./outside/call-log.js";
import { type Answer, INSTALLED_SALT, type Outside, STAND_IN } from "./outside/outside.js";
import type { ReadRecord, RequestName } from "./result.js";
import type { Tracer } from "./tracer.js";

/** Functions have views of their own, since Salt mostly keeps a template's changes from them. */
export type ViewName =
  "grains" | "functionGrains" | "opts" | "functionOpts" | "pillar" | "functionPillar" | "stack";

/** For `answers`, the key is a call, after a count of the equal ones before it in the render. */
export type Probed = ViewName | "answers";

export interface Probe {
  readonly view: Probed;
  readonly key: Key;
  readonly fingerprint: Fingerprint;
}

/** What one render read of the minion's views, in order. */
export interface Probes {
  readonly list: Probe[];
  /** The result suits this minion alone. */
  personal: boolean;
  usedChance: boolean;
  /** How many calls came before the render. */
  readonly firstCall: number;
}

/** What a piece of work read besides the views. Whoever reuses its result has read the same. */
export interface SharedReads {
  readonly files: readonly string[];
  readonly decrypted: boolean;
  /** Set if another version of Salt would have given something else. */
  readonly saltVersion: SaltVersion | undefined;
  readonly answers: readonly Answer[] | undefined;
  readonly doubts: readonly Doubt[] | undefined;
}

/** How far a log had got. */
export interface Mark {
  readonly files: number;
  readonly volatileReads: number;
  readonly plaintextReads: number;
  readonly saltVersionReads: number;
  readonly calls: number;
  readonly doubts: number | undefined;
}

/** Past this many, checking the reads would cost about as much as rendering again. */
const MOST_PROBES = 200;

/** Everything that one minion's compile reads. The memo and the result's `ReadRecord` both come from it. */
export class ReadLog extends AmbientLog implements FileLog {
  /** Set while a render is under way. */
  probes: Probes | undefined;
  /** Python went on with what a render had loaded, so those files count for more than that render. */
  hasCarriedPython = false;
  readonly calls: CallLog;
  readonly files = new FileReads((reads) => {
    // An answer names the file, and that there is none of this name says nothing.
    if (this.hasStandIns && reads.some(holdsStandIn)) throw unknownAnswer();
  });
  /** While set, it too hears of each grain that is read. Undefined stands for all. */
  grainsSeen: Set<string | undefined> | undefined;

  private grains: Set<string> | "all" = new Set();
  private incoming: Set<string> | "all" | undefined;
  private requestNames: readonly RequestName[] = [];
  private extraMinionData = false;
  private opaque = false;
  private outsideFault = false;
  private answered = false;

  constructor(
    saltVersion: SaltVersion,
    outside: Outside = INSTALLED_SALT,
    private readonly listener?: Pick<Tracer, "grainRead" | "wantsDoubts">,
  ) {
    super(saltVersion, outside.chance);
    this.calls = new CallLog(outside);
    if (listener?.wantsDoubts) this.doubts = [];
  }

  get isOpaque(): boolean {
    return this.opaque;
  }

  get hasReadARequestName(): boolean {
    return this.requestNames.length > 0;
  }

  beginRender(): Probes {
    return (this.probes = {
      list: [],
      personal: false,
      usedChance: false,
      firstCall: this.calls.made.length,
    });
  }

  noteFileReads(reads: readonly string[]): void {
    this.files.note(reads);
  }

  /** With no name, every grain was read. */
  noteGrainRead(name?: string): void {
    this.listener?.grainRead(name);
    this.grainsSeen?.add(name);
    if (name === undefined) this.grains = "all";
    else if (this.grains !== "all") this.grains.add(name);
  }

  /** With no key, all of it was read. */
  noteIncomingRead(key?: string): void {
    if (key === undefined) this.incoming = "all";
    else if (this.incoming !== "all") this.incoming = (this.incoming ?? new Set<string>()).add(key);
  }

  noteRequestNameRead(name: RequestName): void {
    if (!this.requestNames.includes(name)) this.requestNames = [...this.requestNames, name];
  }

  noteAnswer(answer: Answer): void {
    const { probes, calls } = this;
    // A reader would repeat the call with old arguments, and a compile would then make it again with new ones.
    if (probes?.usedChance) this.opaque = true;
    if (probes && probes.list.length >= MOST_PROBES) probes.personal = true;
    const key = `${calls.timesMade(answer.call, probes?.firstCall)} ${answer.call}`;
    probes?.list.push({ view: "answers", key, fingerprint: answer.result });
    if (answer.result === STAND_IN) this.hasStandIns = true;
    else this.answered = true;
    calls.add(answer);
  }

  /** What a render would get for the key of a probe. */
  answerFingerprint(key: Key): Fingerprint {
    const [text, space] = [key as string, (key as string).indexOf(" ")];
    return this.calls.peek(text.slice(space + 1), Number(text.slice(0, space)));
  }

  /** Of custom Python that is not declared pure. */
  noteOpaqueRead({ usesSalt = false } = {}): void {
    this.noteVolatileRead();
    this.opaque = true;
    this.answered ||= usesSalt;
  }

  noteOutsideFault(): void {
    this.noteVolatileRead();
    this.outsideFault = true;
  }

  protected override noteChanceRead(): void {
    super.noteChanceRead();
    if (this.probes) this.probes.usedChance = true;
  }

  noteExtraMinionDataRead(): void {
    this.extraMinionData = true;
  }

  /** Of the id, or of anything else that keeps a render from being shared. */
  notePersonalRead(): void {
    if (this.probes) this.probes.personal = true;
  }

  /** `views` is asked for the fingerprint only if the memo can use it. */
  noteViewRead(
    view: ViewName,
    key: Key,
    views: { view(name: ViewName): { fingerprint(key: Key): Fingerprint } },
  ): void {
    const { probes } = this;
    if (probes === undefined || probes.personal) return;
    if (probes.list.length >= MOST_PROBES) probes.personal = true;
    else if (!probes.list.some((probe) => probe.key === key && probe.view === view))
      probes.list.push({ view, key, fingerprint: views.view(view).fingerprint(key) });
  }

  mark(): Mark {
    const { volatileReads, plaintextReads, saltVersionReads } = this;
    return {
      files: this.files.count,
      volatileReads,
      plaintextReads,
      saltVersionReads,
      calls: this.calls.made.length,
      doubts: this.doubts?.length,
    };
  }

  isVolatileSince(mark: Mark): boolean {
    return this.volatileReads > mark.volatileReads;
  }

  hasReadOnlyFilesAndViewsSince({ volatileReads, plaintextReads, saltVersionReads, calls }: Mark): boolean {
    const counts = this.volatileReads + this.plaintextReads + this.saltVersionReads + this.calls.made.length;
    return counts === volatileReads + plaintextReads + saltVersionReads + calls;
  }

  since(mark: Mark): SharedReads {
    return {
      files: this.files.since(mark.files),
      decrypted: this.plaintextReads > mark.plaintextReads,
      saltVersion: this.saltVersionReads > mark.saltVersionReads ? this.saltVersion : undefined,
      answers: this.calls.made.length > mark.calls ? this.calls.made.slice(mark.calls) : undefined,
      doubts: this.doubts?.slice(mark.doubts),
    };
  }

  /** Logs an earlier result's reads, other than of files, as this minion's. Gives false if that result does not hold here. */
  replay({ decrypted, saltVersion, answers, doubts }: SharedReads): boolean {
    if (saltVersion !== undefined && saltVersion !== this.readSaltVersion()) return false;
    if (answers !== undefined) {
      if (!this.calls.wouldRepeat(answers)) return false;
      for (const answer of answers) this.noteAnswer(answer);
    }
    if (doubts !== undefined) for (const doubt of doubts) this.doubts?.push(doubt);
    if (decrypted) this.notePlaintextRead();
    return true;
  }

  record(): ReadRecord {
    const { files, grains, incoming = [], extraMinionData, calls, opaque, outsideFault, answered } = this;
    return {
      files,
      grains: grains === "all" ? "all" : [...grains],
      incoming: incoming === "all" ? "all" : [...incoming],
      volatile: this.volatileReads > 0,
      decrypted: this.plaintextReads > 0,
      saltVersion: this.saltVersionReads > 0 ? this.saltVersion : undefined,
      requestNames: this.requestNames,
      doubts: this.doubts,
      extraMinionData,
      calls,
      opaque,
      outsideFault,
      answered,
    };
  }
}
