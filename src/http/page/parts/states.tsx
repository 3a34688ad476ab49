import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Resource } from "../resource.js";
import { sentence } from "../words.js";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

interface Toned {
  readonly tone: Tone;
  readonly children: ComponentChildren;
}

const Fresh = createContext(true);

/** Whether every answer that this part rests on is fresh. Without that, nothing is green and nothing is "none". */
export function useIsFresh(): boolean {
  return useContext(Fresh);
}

export function Badge({ tone, children }: Toned) {
  return <span class={`badge ${useIsFresh() || tone !== "good" ? tone : "plain"}`}>{children}</span>;
}

export function Healthy({ children }: { readonly children: string }) {
  return <Badge tone="good">{useIsFresh() ? children : "unknown"}</Badge>;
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
  if (!useIsFresh()) return <div class="empty">There is no fresh answer.</div>;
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
  const { data, error, isOverdue } = resource;
  const isFresh = useIsFresh() && !error && !isOverdue;
  return (
    <>
      <LoadError resource={resource} />
      <Fresh.Provider value={isFresh}>{data !== undefined && children(data)}</Fresh.Provider>
      {data === undefined && !error && (
        <div class="empty loading" role="status">
          {waiting}
        </div>
      )}
    </>
  );
}

export function LoadError({
  resource: { data, error, isOverdue, reload },
}: {
  readonly resource: Resource<unknown>;
}) {
  const isFirstDoubt = useIsFresh();
  if (!error && isOverdue && data !== undefined && isFirstDoubt)
    return <Notice tone="warn">Waiting for the server. What is shown may be out of date.</Notice>;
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
