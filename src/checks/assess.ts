// Puts one minion's pillar to the checks.
import type { CompileConfig } from "../compile/config.js";
import { asRenderError, reachedThrough } from "../compile/diagnostics.js";
import { fileOfRead, fileRead } from "../compile/files/reads.js";
import { isFault, type Snapshot } from "../compile/files/worktree.js";
import { processMemory } from "../compile/memory.js";
import { usedStandIns } from "../compile/outside/outside.js";
import type { CompileResult, Minion } from "../compile/result.js";
import { attribute } from "../inspect/explain/attribution.js";
import type { Traced } from "../inspect/explain/trace.js";
import type { Predicate } from "../salt/matchers/simple.js";
import { ambient } from "../values/ambient.js";
import { withEntries } from "../values/copy.js";
import type { Dict } from "../values/dict.js";
import type { KeyPath } from "../values/key-path.js";
import { meter } from "../values/meter.js";
import type { Breach, Check, Examined } from "./check.js";
import { PrivateView } from "./private-view.js";
import { isUnknown } from "./unknown.js";
import { type Place, type Violation, violationOf } from "./violation.js";

/** A value that no other minion of a `unique` check may have. */
export interface Claim {
  readonly check: Check;
  readonly text: string;
  readonly path: KeyPath;
}

export interface Assessment {
  readonly violations: readonly Violation[];
  readonly claims: readonly Claim[];
  /** The checks that met a stand-in or an undecrypted secret. */
  readonly open: readonly Check[];
  /** The top-level grains that the checks looked at. */
  readonly grains: readonly string[];
  /** One read the clock. */
  readonly isVolatile: boolean;
  readonly lostSeconds: number;
}

export interface Terms {
  readonly config: Pick<CompileConfig, "limits">;
  readonly snapshot: Snapshot;
  /** Whether names stand for the plaintext of secrets. */
  readonly isBlind?: boolean;
}

const LEAST_LOST_SECONDS = 1e-6;

/** Call it straight after the compile. A minion that failed has nothing to check. */
export function assess(checks: readonly Check[], traced: Traced, terms: Terms): Assessment {
  const { minion, result } = traced;
  const [violations, claims, open]: [Violation[], Claim[], Check[]] = [[], [], []];
  const grains = new Set<string>();
  const assessment = { violations, claims, open, grains: [], isVolatile: false, lostSeconds: 0 };
  if (!result.ok || checks.length === 0) return assessment;

  const examined = examine(minion, result, terms, grains);
  const { volatileReads } = ambient.log;
  const breaches: [Check, Breach][] = [];
  let current = checks[0] as Check;
  const runAll = () => {
    for (current of checks) {
      const applies = !current.target || examined.matches(current.target);
      if (applies === undefined) open.push(current);
      if (!applies) continue;
      const verdict = current.test(examined);
      for (const breach of verdict.breaches) breaches.push([current, breach]);
      if (verdict.isOpen) open.push(current);
      if (verdict.claim) claims.push({ check: current, ...verdict.claim });
    }
  };
  try {
    meter.run(terms.config.limits, runAll, processMemory);
  } catch (thrown) {
    // The checks after it have not run, so this is an error whatever its level.
    const { code, message } = asRenderError(thrown);
    const { diagnostic, ...violation } = violationOf(current, `it could not be run: ${message}`);
    violations.push({ ...violation, level: "error", diagnostic: { ...diagnostic, code } });
    assessment.lostSeconds = Math.max(meter.secondsSpent(), LEAST_LOST_SECONDS);
  }
  for (const [check, { problem, path, read }] of breaches) {
    if (read === undefined) violations.push(violationOf(check, problem, path && placeOfValue(traced, path)));
    else if (isOfAFile(read, terms.snapshot))
      violations.push(withSelector(violationOf(check, problem), read, traced));
  }
  return { ...assessment, grains: [...grains], isVolatile: ambient.log.volatileReads > volatileReads };
}

function examine(
  minion: Minion,
  result: CompileResult & { ok: true },
  terms: Terms,
  read: Set<string>,
): Examined {
  const { id } = minion;
  const { pillar, reads, warnings } = result;
  const own = minion.grains.get("id") === id ? minion.grains : withEntries(minion.grains, { id });
  const viewGrains = (): Dict => new PrivateView(own, ([name]) => void read.add(name as string));
  const hasUnknowns =
    (terms.isBlind === true && reads.decrypted) ||
    usedStandIns(reads.calls) ||
    warnings.some(({ code }) => code === "undecrypted-block");
  const subject = { minionId: () => id, grains: viewGrains(), pillar, warn() {} };
  const matched = new Map<Predicate, boolean | undefined>();
  const match = (target: Predicate) => {
    if (!hasUnknowns) return target(subject);
    let metUnknown = false;
    const isMatch = target({
      ...subject,
      pillar: new PrivateView(pillar, (_path, value) => void (metUnknown ||= isUnknown(value))),
    });
    return metUnknown ? undefined : isMatch;
  };
  return {
    id,
    pillar,
    get grains() {
      return viewGrains();
    },
    files: reads.files,
    links: linksIn(terms.snapshot),
    hasUnknowns,
    matches: (target) => (matched.has(target) ? matched : matched.set(target, match(target))).get(target),
  };
}

const knownLinks = new WeakMap<Snapshot, Examined["links"]>();

function linksIn(snapshot: Snapshot): Examined["links"] {
  const links =
    knownLinks.get(snapshot) ??
    new Map(
      [...snapshot].flatMap(([key, tree]) =>
        Object.entries((!isFault(tree) && tree.links) || {}).map(
          ([path, own]) => [fileRead(key, path), own] as const,
        ),
      ),
    );
  knownLinks.set(snapshot, links);
  return links;
}

/** Undefined for the whole pillar, and for a value that no file has set. */
export function placeOfValue({ result, trace }: Traced, path: KeyPath): Place | undefined {
  if (path.length === 0 || !result.ok) return undefined;
  const winner = attribute(trace.contributions, result.pillar, path).at(-1);
  const { span, file } = winner?.contribution.locate?.(winner.path) ?? {};
  if (span === undefined) return undefined;
  const commit = file?.tree.commit;
  return { file: span.file, line: span.line, ...file?.quote(span.line), ...(commit && { commit }) };
}

/** A compile also notes each file that it looked for in vain. */
function isOfAFile(read: string, snapshot: Snapshot): boolean {
  const { tree = "", path = "" } = fileOfRead(read) ?? {};
  const files = snapshot.get(tree);
  return files !== undefined && !isFault(files) && files.has(path);
}

/** Adds the entries that gave the minion the file, if it is an SLS or the like. */
function withSelector(violation: Violation, read: string, { trace }: Traced): Violation {
  const { tree, path } = fileOfRead(read) ?? {};
  const source = trace.contributions.find(
    ({ file }) => file?.pathInTree === path && file?.request.key === tree,
  );
  return { ...violation, diagnostic: reachedThrough(violation.diagnostic, source?.origin) };
}
