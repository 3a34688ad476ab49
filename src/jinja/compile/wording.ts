import type { Expression } from "../parse/nodes.js";

const LONGEST = 80;

/** Spells an expression for a message: names and keys only, since any other literal may be a secret. */
export function spell(node: Expression): string | undefined {
  const text = spellInFull(node);
  return text !== undefined && text.length <= LONGEST ? text : undefined;
}

function spellInFull(node: Expression): string | undefined {
  if (node.typename === "Symbol") return node.name;
  const target = "target" in node ? spell(node.target) : undefined;
  if (target === undefined) return undefined;
  switch (node.typename) {
    case "Attribute":
      return `${target}.${node.name}`;
    case "Item":
      return `${target}[${spellKey(node.key)}]`;
    case "Call":
      return `${target}(…)`;
    case "Filter":
      return `(${target} | ${node.name})`;
    default:
      return undefined;
  }
}

function spellKey(key: Expression): string {
  if (key.typename !== "Literal") return spell(key) ?? "…";
  return typeof key.value === "string" || typeof key.value === "number" ? JSON.stringify(key.value) : "…";
}
