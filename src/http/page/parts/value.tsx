import { useSession } from "../session.js";

const LONGEST = 2000;

/** A masked scalar is its type, as in `<str>`. Without quotes, nobody takes it for the value. */
export function Value({ text }: { readonly text: string }) {
  const { reveal } = useSession();
  const shown = reveal ? text : text.replace(/"(<\w+>)"/g, "$1");
  const whole = <span class={reveal ? "value" : "value muted"}>{shown}</span>;
  if (shown.length <= LONGEST) return whole;
  return (
    <details>
      <summary class="value">{shown.slice(0, 60)}…</summary>
      {whole}
    </details>
  );
}
