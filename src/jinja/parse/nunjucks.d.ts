/** The part of nunjucks's parser that we inherit or override. It ships no types for this module. */
declare module "nunjucks/src/parser.js" {
  type Token = import("./tokens.js").Token;
  type TokenType = import("./tokens.js").TokenType;
  type TokenStream = import("./tokens.js").TokenStream;
  type Expression = import("./nodes.js").Expression;
  type Statement = import("./nodes.js").Statement;
  type NodeList = import("./nodes.js").NodeList;

  class Parser {
    constructor(tokens: TokenStream);
    protected readonly tokens: TokenStream;
    /** The tags that end the body being read. */
    protected readonly breakOnBlocks: readonly string[] | null;

    protected nextToken(): Token | null;
    protected peekToken(): Token | null;
    protected skip(type: TokenType): boolean;
    protected expect(type: TokenType): Token;
    protected advanceAfterVariableEnd(): void;

    parse(): NodeList;
    protected parseUntilBlocks(...tags: string[]): NodeList;
    /** Returns null at a tag in `breakOnBlocks`, and leaves its name unread. */
    protected parseStatement(): Statement | null;

    protected parseExpression(): Expression;
    protected parseInlineIf(): Expression;
    protected parseOr(): Expression;
    protected parseNot(): Expression;
    protected parseIn(): Expression;
    protected parsePow(): Expression;
    protected parseUnary(noFilters?: boolean): Expression;
    protected parsePrimary(): Expression;
    protected parseFilter(node: Expression): Expression;
    protected parseFilterName(): { readonly value: string };
  }

  const nunjucks: { Parser: typeof Parser };
  export default nunjucks;
}
