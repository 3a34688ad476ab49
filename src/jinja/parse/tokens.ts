import type { Value } from "../../values/value.js";

/** Named as nunjucks names them, since its parser reads them. All punctuation is an `operator`. */
export type TokenType =
  | "data"
  | "block-start"
  | "block-end"
  | "variable-start"
  | "variable-end"
  | "symbol"
  | "operator"
  | "string"
  | "number";

export interface Token {
  readonly type: TokenType;
  /** Empty for a delimiter, so that nunjucks finds no `-` in it and trims nothing a second time. */
  readonly value: string;
  readonly literal: Value;
  /** The offset where it starts. nunjucks copies this field into the nodes it makes, and never reads it. */
  readonly lineno: number;
  readonly end: number;
  readonly index: number;
}

export class TokenStream {
  /** nunjucks measures these to look for whitespace control. */
  readonly tags = { VARIABLE_START: "" };
  private position = 0;

  /** `fault` is what stopped the tokenizer. It waits its turn, so that the first mistake is the one reported. */
  constructor(
    private readonly tokens: readonly Token[],
    private readonly fault: Error | undefined,
  ) {}

  nextToken(): Token | null {
    const token = this.tokens[this.position];
    if (token === undefined) {
      if (this.fault) throw this.fault;
      return null;
    }
    this.position++;
    return token;
  }

  at(index: number): Token | undefined {
    return this.tokens[index];
  }
}
