import type { ComponentChildren } from "preact";
import type { Resource } from "../resource.js";
import { sentence } from "../words.js";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

interface Toned {
  readonly tone: Tone;
  readonly children: ComponentChildren;
}

export function Badge({ tone, children }: Toned) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: Toned) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Empty({
  title,
  children,
}: {
  readonly title: string;
  readonly children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

interface LoadedProps<Data> {
  readonly resource: Resource<Data>;
  readonly waiting?: string;
  readonly children: (data: Data) => ComponentChildren;
}

/** Old data stays on screen when a refresh fails, but never without a label. */
export function Loaded<Data>({ resource, waiting = "Loading…", children }: LoadedProps<Data>) {
  const { data, error } = resource;
  return (
    <>
      <LoadError resource={resource} />
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <div class="empty loading" role="status">
          {waiting}
        </div>
      )}
    </>
  );
}

export function LoadError({ resource: { data, error, reload } }: { readonly resource: Resource<unknown> }) {
  if (!error) return null;
  return (
    <Notice tone="bad">
      <span>
        {sentence(error.message)} {data !== undefined && "What is shown may be out of date."}
      </span>
      <button type="button" onClick={reload}>
        Try again
      </button>
    </Notice>
  );
}
