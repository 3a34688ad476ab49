/** How template text is read. The names are Jinja's own, as `jinja_env` gives them. */
export interface Syntax {
  readonly block_start_string: string;
  readonly block_end_string: string;
  readonly variable_start_string: string;
  readonly variable_end_string: string;
  readonly comment_start_string: string;
  readonly comment_end_string: string;
  readonly line_statement_prefix: string | null;
  readonly line_comment_prefix: string | null;
  readonly trim_blocks: boolean;
  readonly lstrip_blocks: boolean;
  readonly newline_sequence: string;
  readonly keep_trailing_newline: boolean;
}

export const DEFAULT_SYNTAX: Syntax = {
  block_start_string: "{%",
  block_end_string: "%}",
  variable_start_string: "{{",
  variable_end_string: "}}",
  comment_start_string: "{#",
  comment_end_string: "#}",
  line_statement_prefix: null,
  line_comment_prefix: null,
  trim_blocks: false,
  lstrip_blocks: false,
  newline_sequence: "\n",
  keep_trailing_newline: false,
};

/** Says why no template can be read with these options, if that is so. */
export function syntaxFault(syntax: Syntax): string | undefined {
  const empty = Object.entries(syntax).find(([, value]) => value === "");
  if (empty) return `the Jinja option ${empty[0]} is empty`;
  const starts = [syntax.block_start_string, syntax.variable_start_string, syntax.comment_start_string];
  if (new Set(starts).size < starts.length) {
    return "the Jinja options block_start_string, variable_start_string and comment_start_string must differ";
  }
  if (!["\n", "\r\n", "\r"].includes(syntax.newline_sequence)) {
    return String.raw`the Jinja option newline_sequence must be "\n", "\r\n" or "\r"`;
  }
  return undefined;
}

export function withNewlines(text: string, syntax: Syntax): string {
  return syntax.newline_sequence === "\n" ? text : text.replaceAll("\n", syntax.newline_sequence);
}
