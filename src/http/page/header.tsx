import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { EnvironmentStatus } from "./answers.js";
import { focusItem, type Shortcut, useShortcuts } from "./keyboard.js";
import { CloseButton, Dialog } from "./parts/dialog.js";
import { linkTo, type Route } from "./route.js";
import { environmentOf } from "./environment.js";
import { switchTheme } from "./theme.js";

const TABS = [
  { title: "Environments", key: "e", view: "", below: ["rollout"] },
  { title: "Failures", key: "f", view: "failures", below: [] },
  { title: "Runs", key: "r", view: "runs", below: ["run"] },
  { title: "Minions", key: "m", view: "minions", below: ["minion", "readers", "history"] },
  { title: "Values", key: "g", view: "values", below: [] },
  { title: "Events", key: "v", view: "events", below: [] },
];

interface Props {
  readonly route: Route;
  readonly environments: readonly EnvironmentStatus[];
  readonly signOut: () => void;
}

export function Header({ route, environments, signOut }: Props) {
  const [showsKeys, setShowsKeys] = useState(false);
  const link = (view: string) => linkTo(view, view === "" ? {} : environmentOf(route.query));
  const search = () => {
    const box = document.querySelector<HTMLElement>("input[type=search]");
    if (box) box.focus();
    else location.assign(link("minions"));
  };
  const shortcuts: Shortcut[] = [
    ...TABS.map(({ title, key, view }) => ({ key, does: title, run: () => location.assign(link(view)) })),
    { key: "/", does: "Search", run: search },
    { key: "j", does: "Next item", run: () => focusItem(1) },
    { key: "k", does: "Previous item", run: () => focusItem(-1) },
    { key: "t", does: "Switch between light and dark", run: switchTheme },
    { key: "?", does: "This list", run: () => setShowsKeys(true) },
  ];
  useShortcuts(shortcuts);
  const isTroubled = environments.some(({ failed, held }) => failed > 0 || held);

  return (
    <header class="top">
      <div>
        <a class="brand" href={link("")}>
          <img src="icon.svg" alt="" width="22" height="22" />
          pillarline
        </a>
        <nav aria-label="Views">
          {TABS.map(({ title, view, below }) => (
            <a
              key={view}
              href={link(view)}
              aria-current={[view, ...below].includes(route.view) ? "page" : undefined}
            >
              {title}
              {view === "failures" && isTroubled && <span class="dot" title="There are failures" />}
            </a>
          ))}
        </nav>
        <div class="row end">
          <button type="button" class="quiet" onClick={() => setShowsKeys(true)}>
            Keys
          </button>
          <button type="button" class="quiet" onClick={switchTheme}>
            Theme
          </button>
          <button type="button" class="quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
      </div>
      {showsKeys && (
        <Dialog title="Keys" onClose={() => setShowsKeys(false)}>
          <dl class="facts">
            {shortcuts.map(({ key, does }) => (
              <Fragment key={key}>
                <dt>
                  <kbd>{key}</kbd>
                </dt>
                <dd>{does}</dd>
              </Fragment>
            ))}
          </dl>
          <div class="buttons">
            <CloseButton>Close</CloseButton>
          </div>
        </Dialog>
      )}
    </header>
  );
}
