import type { Value } from "../../values/value.js";
import { Cursor } from "./cursor.js";
import type { Arguments, Arithmetic, Comparison, Expression, Of } from "./nodes.js";

export const CONSTANTS: ReadonlyMap<string, Value> = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);

export const NO_ARGUMENTS: Arguments = { positional: [], keywords: [], star: null, doubleStar: null };

/**
 * Jinja's expressions, loosest first: `,` `if` `or` `and` `not` comparisons `+ -` `~` `* / // %` `**`,
 * filters and tests, signs, then calls and look-ups. The rules that nunjucks has right are inherited.
 */
export class ExpressionParser extends Cursor {
  protected override parseExpression(): Expression {
    return this.parseTuple(() => this.parseInlineIf());
  }

  /** One item stands for itself, unless a comma follows it. */
  protected parseTuple(parseItem: () => Expression): Expression {
    const start = this.next.lineno;
    const first = parseItem();
    if (!this.sees(",")) return first;
    const children = [first];
    while (this.accept(",") && !this.seesTupleEnd()) children.push(parseItem());
    return { typename: "Tuple", children, ...this.since(start) };
  }

  protected seesTupleEnd(): boolean {
    return this.next.type === "block-end" || this.next.type === "variable-end" || this.sees(")");
  }

  protected override parseInlineIf(): Expression {
    const start = this.next.lineno;
    let target = this.parseOr();
    while (this.accept("if")) {
      const condition = this.parseOr();
      const otherwise = this.accept("else") ? this.nested(() => this.parseInlineIf()) : null;
      target = { typename: "InlineIf", target, condition, otherwise, ...this.since(start) };
    }
    return target;
  }

  protected override parseNot(): Expression {
    return this.sees("not") ? this.nested(() => super.parseNot()) : this.parseIn();
  }

  protected override parseIn(): Expression {
    const start = this.next.lineno;
    const children = [this.parseSum()];
    const operators: Comparison[] = [];
    for (let operator = this.acceptComparison(); operator; operator = this.acceptComparison()) {
      operators.push(operator);
      children.push(this.parseSum());
    }
    if (operators.length === 0) return children[0] as Expression;
    return { typename: "Compare", children, operators, ...this.since(start) };
  }

  private acceptComparison(): Comparison | undefined {
    return this.accept("not", "in") ? "not in" : this.acceptOneOf(["==", "!=", "<", "<=", ">", ">=", "in"]);
  }

  private parseSum(): Expression {
    return this.parseArithmetic(["+", "-"], () => this.parseJoined());
  }

  private parseJoined(): Expression {
    const start = this.next.lineno;
    const children: Expression[] = [];
    do children.push(this.parseArithmetic(["*", "/", "//", "%"], () => this.parsePow()));
    while (this.accept("~"));
    if (children.length === 1) return children[0] as Expression;
    return { typename: "Concat", children, ...this.since(start) };
  }

  private parseArithmetic(operators: readonly Arithmetic[], parseOperand: () => Expression): Expression {
    const start = this.next.lineno;
    let left = parseOperand();
    for (let operator = this.acceptOneOf(operators); operator; operator = this.acceptOneOf(operators)) {
      left = { typename: "Arithmetic", operator, left, right: parseOperand(), ...this.since(start) };
    }
    return left;
  }

  protected override parseUnary(noFilters?: boolean): Expression {
    return this.nested(() => super.parseUnary(noFilters));
  }

  protected override parsePrimary(): Expression {
    const start = this.next.lineno;
    let target = this.parseAtom();
    for (;;) {
      if (this.accept(".")) target = this.parseDotted(target, start);
      else if (this.accept("[")) target = this.parseSubscript(target, start);
      else if (this.sees("(")) target = this.parseCallOf(target, start);
      else return target;
    }
  }

  private parseAtom(): Expression {
    const { type, value: name, literal, lineno: start } = this.next;
    if (this.skip("symbol")) {
      const value = CONSTANTS.get(name);
      if (value === undefined) return { typename: "Symbol", name, ...this.since(start) };
      return { typename: "Literal", value, ...this.since(start) };
    }
    if (this.skip("number")) return { typename: "Literal", value: literal, ...this.since(start) };
    if (type === "string") {
      let value = "";
      while (this.next.type === "string") value += this.expect("string").literal as string;
      return { typename: "Literal", value, ...this.since(start) };
    }
    const children: Expression[] = [];
    if (this.accept("(", ")")) return { typename: "Tuple", children, ...this.since(start) };
    if (this.accept("(")) {
      const inner = this.parseExpression();
      this.require(")");
      return inner;
    }
    if (this.accept("[")) {
      this.readItems("]", () => children.push(this.parseInlineIf()));
      return { typename: "List", children, ...this.since(start) };
    }
    if (!this.accept("{")) throw this.unexpected("an expression");
    this.readItems("}", () => {
      children.push(this.parseInlineIf());
      this.require(":");
      children.push(this.parseInlineIf());
    });
    return { typename: "Dict", children, ...this.since(start) };
  }

  private parseDotted(target: Expression, start: number): Expression {
    const { type, literal: value, lineno, end } = this.next;
    if (type !== "number") {
      return { typename: "Attribute", target, name: this.expect("symbol").value, ...this.since(start) };
    }
    if (typeof value === "object") throw this.unexpected("a name or an integer");
    this.nextToken();
    return {
      typename: "Item",
      target,
      key: { typename: "Literal", value, lineno, end },
      ...this.since(start),
    };
  }

  private parseSubscript(target: Expression, start: number): Expression {
    const keyStart = this.next.lineno;
    const children: Expression[] = [];
    while (!this.accept("]")) {
      if (children.length > 0 && !this.accept(",")) throw this.unexpected('"]"');
      const first = this.sees(":") ? null : this.parseInlineIf();
      if (children.length === 0 && this.sees(":")) return this.parseSlice(target, first, start);
      if (first === null) throw this.unexpected("an expression");
      children.push(first);
    }
    const key: Expression =
      children.length === 1
        ? (children[0] as Expression)
        : { typename: "Tuple", children, ...this.since(keyStart) };
    return { typename: "Item", target, key, ...this.since(start) };
  }

  private parseSlice(target: Expression, first: Expression | null, start: number): Expression {
    const parseBound = (): Expression | null =>
      this.accept(":") && !this.sees(":") && !this.sees("]") ? this.parseInlineIf() : null;
    const bounds = [first, parseBound(), parseBound()];
    this.require("]");
    return { typename: "Slice", target, bounds, ...this.since(start) };
  }

  private parseCallOf(target: Expression, start: number): Expression {
    return { typename: "Call", target, args: this.parseArguments(), ...this.since(start) };
  }

  private parseArguments(): Arguments {
    if (!this.accept("(")) return NO_ARGUMENTS;
    const positional: Expression[] = [];
    const keywords = new Map<string, Expression>();
    let star: Expression | null = null;
    let doubleStar: Expression | null = null;
    this.readItems(")", () => {
      const token = this.next;
      if (doubleStar) throw this.mistake("no argument may follow a ** argument");
      if (this.accept("**")) {
        doubleStar = this.parseInlineIf();
      } else if (token.type === "symbol" && this.accept(token.value, "=")) {
        if (keywords.has(token.value)) throw this.mistake(`the argument ${token.value} is repeated`, token);
        keywords.set(token.value, this.parseInlineIf());
      } else if (!star && this.accept("*")) {
        star = this.parseInlineIf();
      } else if (star || keywords.size > 0) {
        throw this.mistake("a positional argument may not follow a keyword or a * argument");
      } else {
        positional.push(this.parseInlineIf());
      }
    });
    return { positional, keywords: [...keywords], star, doubleStar };
  }

  protected override parseFilter(node: Expression): Expression {
    let target = node;
    for (;;) {
      if (this.accept("|")) target = this.parseOneFilter(target);
      else if (this.accept("is")) target = this.parseTest(target);
      else if (this.sees("(")) target = this.parseCallOf(target, target.lineno);
      else return target;
    }
  }

  protected parseOneFilter(target: Expression): Of<"Filter"> {
    const nameStart = this.next.lineno;
    const name = this.parseFilterName().value;
    const args = this.parseArguments();
    return { typename: "Filter", target, name, nameStart, args, ...this.since(target.lineno) };
  }

  private parseTest(target: Expression): Expression {
    const negated = this.accept("not");
    const nameStart = this.next.lineno;
    const name = this.parseFilterName().value;
    if (this.sees("is")) throw this.mistake('tests cannot be chained with "is"');
    const args = this.seesBareArgument()
      ? { ...NO_ARGUMENTS, positional: [this.parsePrimary()] }
      : this.parseArguments();
    const extent = this.since(target.lineno);
    const test: Expression = { typename: "Test", target, name, nameStart, args, ...extent };
    return negated ? { typename: "Not", target: test, ...extent } : test;
  }

  /** As in `is divisibleby 3`. */
  private seesBareArgument(): boolean {
    const { type, value } = this.next;
    if (type === "symbol") return value !== "else" && value !== "or" && value !== "and";
    return type === "string" || type === "number" || value === "[" || value === "{";
  }
}
