import { useSession } from "../session.js";

const LONGEST = 2000;

/**
 * A masked scalar is its type, as in `<str>`, with no quotes, so that nobody takes it for the value. A revealed
 * string is the very text. Its quotes are only drawn, so they are not copied.
 */
export function Value({ text }: { readonly text: string }) {
  const { reveal } = useSession();
  const isString = reveal && text.startsWith('"');
  const shown = isString ? (JSON.parse(text) as string) : reveal ? text : text.replace(/"(<\w+>)"/g, "$1");
  const whole = <span class={`value ${isString ? "quoted" : reveal ? "" : "muted"}`}>{shown}</span>;
  if (shown.length <= LONGEST) return whole;
  return (
    <details>
      <summary class="value">{shown.slice(0, 60)}…</summary>
      {whole}
    </details>
  );
}
