import { useEffect, useState } from "preact/hooks";

export type Query = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** All that a view shows is named after the `#`, as in `#/minion?id=web-01`, so any address can be shared. */
export interface Route {
  readonly view: string;
  readonly query: Readonly<Record<string, string | undefined>>;
}

/** Empty, or starting with `?`. Parts that are empty, false or 0 are left out. */
export function queryText(query: Query): string {
  const parts = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return parts.length > 0 ? `?${new URLSearchParams(parts).toString()}` : "";
}

export function linkTo(view: string, query: Query = {}): string {
  return `#/${view}${queryText(query)}`;
}

export function currentRoute(): Route {
  const [, view = "", query] = /^#\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes part of the address without a new entry in the history, as typing in a search box should. */
export function amendRoute(changes: Query): void {
  const { view, query } = currentRoute();
  history.replaceState(null, "", linkTo(view, { ...query, ...changes }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
