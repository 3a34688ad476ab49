import { withEntries } from "../../../values/copy.js";
import { Dict } from "../../../values/dict.js";
import type { Value } from "../../../values/value.js";
import { diagnose, reachedThrough } from "../../diagnostics.js";
import type { FaultAtPath } from "../../render/draft.js";
import { PlainJinja } from "../../render/plain-jinja.js";
import type { RenderContext } from "../../render-context.js";
import { badConfig } from "../config.js";
import type { ExtPillarModule } from "../ext-pillar.js";
import { Classes } from "./classes.js";
import { saltclassFolder } from "./config.js";
import { Hierarchy } from "./hierarchy.js";
import type { Member } from "./member.js";
import { mergeClasses } from "./merge.js";
import { References } from "./references.js";

/** A node file for each minion names classes, whose data merges under the node's own. */
export const saltclass: ExtPillarModule = (config, { selection, folders, functions, reader }) => {
  const folder = saltclassFolder(config, selection);
  const space = folders.space(folder);
  if (space.roots[0]?.tree === undefined) throw badConfig("saltclass", `its path, ${folder}, does not exist`);
  const jinja = new PlainJinja(functions, "saltclass");
  const classes = new Classes(space);
  return (pillar, call) => {
    const context = { ...call.context(), space };
    const { compilation } = call;
    const errorsBefore = compilation.errors.length;
    const { members } = new Hierarchy(reader, jinja, classes, context, call.incoming.seenWith(pillar));
    // With a class missing, every reference into it would fail too, and bury the cause.
    if (compilation.errors.length > errorsBefore) return pillar;
    const merged = mergeClasses(
      members.map(({ document, rank }) => ({ value: document.content.pillars, rank })),
    );
    compilation.tracer?.mergedClasses(members, summary(members, compilation.minion.id));
    const data = new References(merged, (fault) => report(fault, members, context)).expandAll();
    const returned = withEntries(data, { __saltclass__: summary(members, compilation.minion.id) });
    // Salt's module writes each class into the pillar so far, for later classes to read.
    call.override.noteWrite(data, returned);
    const result = call.incoming.merge(pillar, returned);
    call.noteWritten?.(result);
    return result;
  };
};

function summary(members: readonly Member[], nodename: string): Dict {
  const [states, classes]: [Dict, string[]] = [new Dict(), []];
  let environment: Value = "";
  for (const { name, document } of members) {
    const { content } = document;
    for (const state of content.states) states.set(state, null);
    if (name !== undefined) classes.push(name);
    if (content.environment !== undefined) environment = content.environment;
  }
  return Dict.of({
    states: states.keys(),
    classes,
    environment,
    nodename,
  });
}

/** Blames the last file that has a reference at the fault's keys. Joined lists shift, so indexes are left out. */
function report(fault: FaultAtPath, members: readonly Member[], { compilation, space }: RenderContext): void {
  const firstIndex = fault.path.findIndex((key) => typeof key === "number");
  const keys = fault.path.slice(0, firstIndex < 0 ? undefined : firstIndex);
  const valueIn = ({ document }: Member) =>
    keys.reduce<Value>(
      (value, key) => (value instanceof Dict ? (value.get(key) ?? null) : null),
      document.content.pillars,
    );
  const author = members.findLast((member) => hasReference(valueIn(member)));
  fault.span = author?.document.locate(["pillars", ...keys]);
  compilation.failUnlessTolerated(reachedThrough(diagnose(fault, space), author?.origin));
}

function hasReference(value: Value): boolean {
  if (typeof value === "string") return value.includes("${");
  return (value instanceof Dict ? value.values() : Array.isArray(value) ? value : []).some(hasReference);
}
