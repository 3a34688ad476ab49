import { useEffect, useState } from "preact/hooks";

export interface Resource<Data> {
  readonly data?: Data | undefined;
  /** Set beside `data` when a refresh has failed. */
  readonly error?: Error | undefined;
  readonly reload: () => void;
}

export interface Loading {
  /** Names what is loaded. Data of another subject is never shown. */
  readonly subject: unknown;
  /** A change loads again, and the old data stays on screen meanwhile. */
  readonly version?: unknown;
}

export function useResource<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  { subject, version }: Loading,
): Resource<Data> {
  const name = JSON.stringify(subject);
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState<{ name: string; data?: Data | undefined; error?: Error }>({ name });

  useEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    load(signal).then(
      (data) => signal.aborted || setState({ name, data }),
      (error: Error) =>
        signal.aborted ||
        setState((old) => ({ name, error, data: old.name === name ? old.data : undefined })),
    );
    return () => abort.abort();
  }, [name, JSON.stringify(version), attempt]);

  return { ...(state.name === name && state), reload: () => setAttempt((count) => count + 1) };
}

/** Reloads a pause after each answer, so a slow server is never asked twice at once. A hidden tab rests. */
export function useRefresh({ data, error, reload }: Resource<unknown>, pauseMs: number): void {
  useEffect(() => {
    if (data === undefined && error === undefined) return undefined;
    const refresh = () => document.hidden || reload();
    const timer = setTimeout(refresh, pauseMs);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [data, error]);
}
