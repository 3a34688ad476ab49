import { createHash } from "node:crypto";
import { SPELLING } from "../../compile/result.js";
import { type Change, printChange, STATUSES, type Status } from "./change.js";

export interface ChangeGroup {
  /** That of the first minion. It holds values, so whoever prints it masks them. */
  readonly change: Change;
  readonly minions: readonly string[];
  /** How many different sets of masked values the minions have. 1 means that their changes are identical. */
  readonly variants: number;
}

/** Changes that print alike, by the digest of their real content. */
interface LookAlikes {
  readonly change: Change;
  readonly minionsByContent: Map<string, string[]>;
}

/** A value made from the minion's id would otherwise give thousands of groups that all read the same. */
const MOST_LOOK_ALIKES = 3;

/** Groups minions by identical change. It keeps one change for each way that a change prints. */
export class ChangeGroups {
  readonly counts = Object.fromEntries(STATUSES.map((status) => [status, 0])) as Record<Status, number>;
  private readonly byLook = new Map<string, LookAlikes>();

  constructor(private readonly reveal: boolean) {}

  add(minion: string, change: Change): void {
    this.counts[change.status]++;
    const content = digestOf(change, true);
    const look = this.reveal ? content : digestOf(change, false);
    const alike = this.byLook.get(look) ?? { change, minionsByContent: new Map<string, string[]>() };
    this.byLook.set(look, alike);
    const minions = alike.minionsByContent.get(content);
    if (minions) minions.push(minion);
    else alike.minionsByContent.set(content, [minion]);
  }

  /** New failures first, and within a status the largest group first. */
  list(): ChangeGroup[] {
    const groups = [...this.byLook.values()].flatMap(({ change, minionsByContent }) => {
      const variants = [...minionsByContent.values()];
      if (variants.length > MOST_LOOK_ALIKES)
        return [{ change, minions: variants.flat(), variants: variants.length }];
      return variants.map((minions) => ({ change, minions, variants: 1 }));
    });
    const rank = ({ change }: ChangeGroup) => STATUSES.indexOf(change.status);
    return groups.sort((a, b) => rank(a) - rank(b) || b.minions.length - a.minions.length);
  }
}

/** Minions that reach one broken line by different includes, or that each lack their own file, look alike. */
function digestOf(change: Change, reveal: boolean): string {
  const [errors = [], warnings = []] = [change.errors, change.warnings].map((list) =>
    list.map((diagnostic) => ({ ...diagnostic, includedFrom: [], [SPELLING]: undefined })),
  );
  return createHash("sha256")
    .update(printChange({ ...change, errors, warnings }, reveal))
    .digest("base64");
}
