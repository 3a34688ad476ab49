import {
  add,
  divide,
  floorDivide,
  modulo,
  multiply,
  negate,
  power,
  subtract,
} from "../../values/arithmetic.js";
import { deepCopy } from "../../values/copy.js";
import { asNumber } from "../../values/inspect.js";
import type { Value } from "../../values/value.js";
import { type Expression, type Of, walk } from "../parse/nodes.js";

type Operation = (left: Value, right: Value) => Value;

const OPERATIONS = { "+": add, "-": subtract, "*": multiply, "/": divide, "//": floorDivide, "%": modulo };

/** Jinja works out constant expressions ahead and writes their results as Python source. Twice, that shows. */
export function operationOf(node: Of<"Arithmetic" | "Pow">): Operation {
  if (node.typename === "Pow") return isConstant(node.left) && !isConstant(node.right) ? signedPower : power;
  return node.operator === "*" && isConstant(node) ? multiplyApart : OPERATIONS[node.operator];
}

/** `(-1) ** n` is written without its brackets, so the sign applies last. */
const signedPower: Operation = (base, exponent) =>
  (asNumber(base) ?? 0) < 0 ? negate(power(negate(base), exponent)) : power(base, exponent);

/** `[[]] * 3` is written out as three lists, where Python would repeat one. */
const multiplyApart: Operation = (left, right) => {
  const product = multiply(left, right);
  return Array.isArray(product) ? product.map((item) => deepCopy(item)) : product;
};

function isConstant(root: Expression): boolean {
  let constant = true;
  walk(root, ({ typename }) => (constant &&= typename !== "Symbol" && typename !== "Call"));
  return constant;
}
