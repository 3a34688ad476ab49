import { hash } from "node:crypto";
import { meter } from "../../values/meter.js";
import type { SharedRender } from "../files/file-reads.js";
import type { Probe, SharedReads } from "../read-log.js";
import type { Diagnostic } from "../result.js";
import type { Fingerprint, Key } from "./watched-dict.js";

/** Of the limit. */
const FEW_STEPS = 1e-4;

/** What the memo can say of its results. */
export interface Describer<T> {
  /** Which file is rendered, where, and how. */
  readonly name: string;
  digestOf(result: T): string;
}

/** One result of a render, with all that it rests on. */
export class Leaf<T> implements SharedRender {
  readonly view = undefined;
  readonly files: readonly string[];
  /** Equal for renders whose steps are few, or within a factor of two. */
  private readonly cost: number;
  private known: string | undefined = undefined;

  constructor(
    readonly result: T,
    readonly reads: SharedReads,
    readonly warnings: readonly Diagnostic[],
    readonly steps: number,
    private readonly probes: readonly Probe[],
    private readonly describer: Describer<T>,
  ) {
    this.files = reads.files;
    this.cost = Math.clz32(steps / (meter.limits.steps * FEW_STEPS));
  }

  digest(): string {
    return (this.known ??= hash("sha256", this.describe(), "base64"));
  }

  private describe(): string {
    const { files, decrypted, saltVersion, answers } = this.reads;
    const probes = this.probes.map(({ view, key, fingerprint }) => [view, typed(key), typed(fingerprint)]);
    const outcome = [this.describer.digestOf(this.result), this.warnings, this.cost];
    return JSON.stringify([this.describer.name, probes, files, decrypted, saltVersion, answers, outcome]);
  }
}

function typed(value: Key | Fingerprint): string {
  return `${typeof value} ${String(value)}`;
}
