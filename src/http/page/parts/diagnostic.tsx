import type { Diagnostic, Place } from "../answers.js";
import { place } from "../words.js";

interface Quoted {
  readonly source?: string | undefined;
  readonly line: number | null;
  readonly column?: number | undefined;
  readonly length?: number | undefined;
}

export function Excerpt({ source, line, column, length = 1 }: Quoted) {
  if (source === undefined) return null;
  const before = column === undefined || column > source.length + 1 ? undefined : source.slice(0, column - 1);
  return (
    <div class="excerpt">
      <span class="line-number">{line}</span>
      <pre>
        {source}
        {before !== undefined && (
          <span class="caret" aria-hidden="true">
            {`\n${before.replace(/[^\t]/g, " ")}`}
            {"^".repeat(Math.max(1, Math.min(length, source.length - before.length)))}
          </span>
        )}
      </pre>
    </div>
  );
}

export function IncludeChain({ spans = [] }: { readonly spans?: readonly Place[] | undefined }) {
  if (spans.length === 0) return null;
  return (
    <ol class="chain">
      {spans.map((span, index) => (
        <li key={index}>
          included from <code>{place(span)}</code>
        </li>
      ))}
    </ol>
  );
}

export function DiagnosticTitle({ diagnostic }: { readonly diagnostic: Diagnostic }) {
  const { file, code } = diagnostic;
  return (
    <h3 class="place">
      {file !== null && <code>{place({ ...diagnostic, file })}</code>}
      <span class="error-code">{code}</span>
    </h3>
  );
}

export function DiagnosticBody({ diagnostic }: { readonly diagnostic: Diagnostic }) {
  const { message, didYouMean, includedFrom, detail, check } = diagnostic;
  return (
    <>
      <p class="message">
        {message}
        {didYouMean !== undefined && <span class="muted"> — did you mean "{didYouMean}"?</span>}
      </p>
      <Excerpt {...diagnostic} />
      <IncludeChain spans={includedFrom} />
      {check && (
        <p class="muted">
          the check is at <code>{place(check)}</code>
        </p>
      )}
      {detail !== undefined && (
        <details>
          <summary>Detail</summary>
          <pre class="detail">{detail}</pre>
        </details>
      )}
    </>
  );
}
