import { useState } from "preact/hooks";
import type { Environment } from "../answers.js";
import { linkTo } from "../route.js";
import { environmentOf } from "../environment.js";
import { number } from "../words.js";

const STEP = 200;

interface Props {
  readonly minions: readonly string[];
  readonly environment: Environment;
  /** How many there are, when the list has only the first of them. */
  readonly total?: number;
  readonly atFirst?: number;
  /** The key that each link opens. */
  readonly path?: string | undefined;
}

export function MinionList({ minions, environment, total = minions.length, atFirst = 8, path }: Props) {
  const [most, setMost] = useState(atFirst);
  const shown = minions.slice(0, most);
  const rest = `and ${number(total - shown.length)} more`;
  return (
    <div class="chips">
      {shown.map((id) => (
        <a key={id} href={linkTo("minion", { id, key: path, ...environmentOf(environment) })}>
          {id}
        </a>
      ))}
      {shown.length < minions.length ? (
        <button type="button" class="quiet" onClick={() => setMost(most + STEP)}>
          {rest}
        </button>
      ) : (
        shown.length < total && <span class="muted">{rest}</span>
      )}
    </div>
  );
}
