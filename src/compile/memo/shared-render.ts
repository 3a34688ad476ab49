import { hash } from "node:crypto";
import type { SharedRender } from "../files/file-reads.js";
import type { Probe, SharedReads } from "../read-log.js";
import type { Diagnostic } from "../result.js";
import type { Fingerprint, Key } from "./watched-dict.js";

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
  }

  digest(): string {
    return (this.known ??= hash("sha256", this.describe(), "base64"));
  }

  private describe(): string {
    const { files, decrypted, saltVersion, answers } = this.reads;
    const probes = this.probes.map(({ view, key, fingerprint }) => [view, typed(key), typed(fingerprint)]);
    const outcome = [this.describer.digestOf(this.result), this.warnings];
    return JSON.stringify([this.describer.name, probes, files, decrypted, saltVersion, answers, outcome]);
  }
}

function typed(value: Key | Fingerprint): string {
  return `${typeof value} ${String(value)}`;
}
