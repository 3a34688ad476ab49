import { useEffect, useRef } from "preact/hooks";

export interface Shortcut {
  readonly key: string;
  readonly does: string;
  readonly run: () => void;
}

/** Shortcuts rest while the user types, holds a modifier or has a dialog open. */
export function useShortcuts(shortcuts: readonly Shortcut[]): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
      if ((event.target as Element).matches("input:not([type=checkbox]), select")) return;
      const shortcut = latest.current.find(({ key }) => key === event.key);
      if (!shortcut) return;
      event.preventDefault();
      shortcut.run();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}

/** Moves the focus among the elements that a view has marked with `data-item`. */
export function focusItem(step: 1 | -1): void {
  const items = [...document.querySelectorAll<HTMLElement>("[data-item]")];
  const at = items.findLastIndex((item) => item.contains(document.activeElement));
  items[at < 0 ? 0 : at + step]?.focus();
}

/** For a search box: the down arrow goes to the results, and Escape gives the shortcuts back. */
export function leaveSearch(event: KeyboardEvent): void {
  if (event.key === "ArrowDown") focusItem(1);
  else if (event.key === "Escape") (event.target as HTMLElement).blur();
  else return;
  event.preventDefault();
}
