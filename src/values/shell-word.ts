/** The text as one word of a shell command. Control characters, which a paste would act on, need bash's `$'…'`. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-]+$/.test(text)) return text;
  if (!/\p{Cc}/u.test(text)) return singleQuoted(text);
  return `$'${Buffer.from(text).toString("hex").replace(/../g, "\\x$&")}'`;
}

/** Any POSIX shell reads this as the text itself. */
export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
