import { createRequire } from "node:module";
import { cached } from "../../values/cache.js";
import { compare, equals } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { valueError } from "../../values/errors.js";
import { pyFunction } from "../../values/function.js";
import { expectText, isTruthy } from "../../values/inspect.js";
import { parseJson } from "../../values/json/read.js";
import { meter } from "../../values/meter.js";
import { getSlice } from "../../values/sequence.js";
import { Undefined } from "../../values/undefined.js";
import type { Value } from "../../values/value.js";
import { callQueryFunction, ExpressionReference, queryType } from "./json-query-functions.js";

// The jmespath library parses. Its evaluator works on JavaScript objects, which would lose key order and
// the difference between 1 and 1.0, so the tree is evaluated here.

type Comparison = "EQ" | "NE" | "LT" | "LTE" | "GT" | "GTE";
type Binary =
  | "Subexpression"
  | "IndexExpression"
  | "Pipe"
  | "OrExpression"
  | "AndExpression"
  | "Projection"
  | "ValueProjection";

type QueryNode =
  | { type: "Identity" | "Current" }
  | { type: "Field"; name: string }
  | { type: "Literal"; value: unknown }
  | { type: "Index"; value: number }
  | { type: "Slice"; children: (number | null)[] }
  | { type: "Flatten" | "NotExpression" | "ExpressionReference"; children: [QueryNode] }
  | { type: Binary; children: [QueryNode, QueryNode] }
  | { type: "Comparator"; name: Comparison; children: [QueryNode, QueryNode] }
  | { type: "FilterProjection"; children: [source: QueryNode, each: QueryNode, condition: QueryNode] }
  | { type: "MultiSelectList"; children: QueryNode[] }
  | { type: "MultiSelectHash"; children: { name: string; value: QueryNode }[] }
  | { type: "Function"; name: string; children: QueryNode[] };

const parse = cached((expression): QueryNode => {
  const jmespath = createRequire(import.meta.url)("jmespath") as { compile(text: string): QueryNode };
  try {
    const tree = jmespath.compile(expression);
    // The parser leaves a hole in the tree for some slips, such as a final dot.
    JSON.stringify(tree, (_key, node: unknown) => {
      if (node === undefined || Number.isNaN(node)) throw new SyntaxError();
      return node;
    });
    return tree;
  } catch {
    throw valueError("the expression given to json_query is not valid JMESPath");
  }
});

/** Unlike in Python, the number 0 is true. */
const isTrue = (value: Value) => queryType(value) === "number" || isTruthy(value);

function evaluate(node: QueryNode, value: Value, depth: number): Value {
  meter.step();
  meter.checkDepth(depth);
  const run = (child: QueryNode, input = value) => evaluate(child, input, depth + 1);
  const project = (items: Value, each: QueryNode) =>
    Array.isArray(items) ? items.map((item) => run(each, item)).filter((result) => result !== null) : null;

  switch (node.type) {
    case "Identity":
    case "Current":
      return value;
    case "Literal":
      return parseJson(JSON.stringify(node.value));
    case "Field":
      if (value instanceof Undefined) value.fail();
      return value instanceof Dict ? (value.get(node.name) ?? null) : null;
    case "Index":
      return Array.isArray(value) ? (value.at(node.value) ?? null) : null;
    case "Slice":
      return Array.isArray(value) ? getSlice(value, ...node.children) : null;
    case "Subexpression":
    case "IndexExpression":
    case "Pipe":
      return run(node.children[1], run(node.children[0]));
    case "OrExpression":
    case "AndExpression": {
      const left = run(node.children[0]);
      return isTrue(left) === (node.type === "OrExpression") ? left : run(node.children[1]);
    }
    case "NotExpression":
      return !isTrue(run(node.children[0]));
    case "Comparator":
      return compareValues(node.name, run(node.children[0]), run(node.children[1]));
    case "Flatten": {
      const items = run(node.children[0]);
      if (!Array.isArray(items)) return null;
      meter.checkList(
        items.reduce<number>((count, item) => count + (Array.isArray(item) ? item.length : 1), 0),
      );
      return items.flat();
    }
    case "Projection":
      return project(run(node.children[0]), node.children[1]);
    case "ValueProjection": {
      const source = run(node.children[0]);
      return source instanceof Dict ? project(source.values(), node.children[1]) : null;
    }
    case "FilterProjection": {
      const [source, each, condition] = node.children;
      const items = run(source);
      return Array.isArray(items)
        ? project(
            items.filter((item) => isTrue(run(condition, item))),
            each,
          )
        : null;
    }
    case "MultiSelectList":
      return value === null ? null : node.children.map((child) => run(child));
    case "MultiSelectHash":
      return value === null ? null : Dict.from(node.children.map((pair) => [pair.name, run(pair.value)]));
    case "ExpressionReference":
      return new ExpressionReference((input) => run(node.children[0], input));
    case "Function":
      return callQueryFunction(
        node.name,
        node.children.map((child) => run(child)),
      );
  }
}

function compareValues(comparison: Comparison, left: Value, right: Value): Value {
  if (comparison === "EQ" || comparison === "NE") {
    const same = (typeof left === "boolean") === (typeof right === "boolean") && equals(left, right);
    return same === (comparison === "EQ");
  }
  if (![left, right].every((side) => ["number", "string"].includes(queryType(side)))) return null;
  const order = compare(left, right);
  return { LT: order < 0, LTE: order <= 0, GT: order > 0, GTE: order >= 0 }[comparison];
}

export const jsonQueryFilter = pyFunction("json_query", "data, expr", (data, expression) =>
  evaluate(parse(expectText(expression, "the expression")), data, 0),
);
