import { useEffect, useRef, useState } from "preact/hooks";

export interface Resource<Data> {
  readonly data?: Data | undefined;
  /** Set beside `data` when a refresh has failed. */
  readonly error?: Error | undefined;
  /** A refresh is taking long, so `data` may be out of date. */
  readonly isOverdue?: boolean;
  readonly reload: () => void;
}

export interface Loading {
  /** Names what is loaded. Data of another subject is never shown. */
  readonly subject: unknown;
  /** A change loads again, and the old data stays on screen meanwhile. */
  readonly version?: unknown;
}

const OVERDUE_MS = 3000;
const RETRY_MS = { first: 1000, longest: 30_000 };

export function useResource<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  { subject, version }: Loading,
): Resource<Data> {
  const name = JSON.stringify(subject);
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState<Omit<Resource<Data>, "reload"> & { name: string }>({ name });

  useEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    const timer = setTimeout(() => setState((old) => ({ ...old, isOverdue: true })), OVERDUE_MS);
    load(signal)
      .then(
        (data) => signal.aborted || setState({ name, data }),
        (error: Error) =>
          signal.aborted ||
          setState((old) => ({ name, error, data: old.name === name ? old.data : undefined })),
      )
      .finally(() => clearTimeout(timer));
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [name, JSON.stringify(version), attempt]);

  return { ...(state.name === name && state), reload: () => setAttempt((count) => count + 1) };
}

/**
 * Reloads a pause after each answer, so a slow server is never asked twice at once. A hidden tab rests. Gives
 * whether it has rested since the last answer.
 */
export function useRefresh({ data, error, reload }: Resource<unknown>, pauseMs: number): boolean {
  const [hasRested, setHasRested] = useState(false);
  useEffect(() => {
    if (data === undefined && error === undefined) return undefined;
    setHasRested(false);
    const refresh = () => (document.hidden ? setHasRested(true) : reload());
    const timer = setTimeout(refresh, pauseMs);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [data, error]);
  return hasRested;
}

/** While `isWorthIt`, tries again after each error, with a longer pause each time. */
export function useRetry({ error, reload }: Resource<unknown>, isWorthIt: boolean): void {
  const pause = useRef(RETRY_MS.first);
  useEffect(() => {
    if (!error || !isWorthIt) {
      pause.current = RETRY_MS.first;
      return undefined;
    }
    const timer = setTimeout(reload, pause.current);
    pause.current = Math.min(RETRY_MS.longest, pause.current * 2);
    return () => clearTimeout(timer);
  }, [error, isWorthIt]);
}
