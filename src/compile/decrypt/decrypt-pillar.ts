import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import type { Value } from "../../values/value.js";
import type { Bridges } from "../bridges.js";
import { type Replacements, replaceItems } from "../replace-items.js";
import { type DecryptOptions, decryptValue } from "./messages.js";

/** Applies the `decrypt_pillar` option to a finished pillar, which is never changed. */
export function decryptPillar(
  pillar: Dict,
  opts: Dict,
  bridges: Bridges,
  onError?: DecryptOptions["onError"],
): Dict {
  const delimiter = opts.get("decrypt_pillar_delimiter") ?? ":";
  let result = pillar;
  for (const [key, renderer] of keysToDecrypt(opts.get("decrypt_pillar") ?? null)) {
    if (typeof key !== "string" || typeof delimiter !== "string" || delimiter === "") throw malformed();
    const keyPath = key.split(delimiter);
    const parent = keyPath.slice(0, -1).reduce<Value>(childOf, result);
    const name = keyPath.at(-1) as string;
    const encrypted = childOf(parent, name);
    if (encrypted === null) continue;
    checkRenderer(renderer || (opts.get("decrypt_pillar_default") ?? "gpg"), key, opts);

    const replacements: Replacements = new Map();
    const decrypted = decryptValue(encrypted, bridges, { keyPath, replacements, onError });
    if (decrypted === encrypted) continue;
    if (!(encrypted instanceof Dict || Array.isArray(encrypted))) {
      replaceItems(parent, replacements, (item, itemKey) => (itemKey === name ? decrypted : item));
    }
    // Salt decrypts in place, so every YAML alias of a changed dict or list sees the plaintext too.
    const substitute = (item: Value): Value => replaceItems(item, replacements, substitute);
    result = substitute(result) as Dict;
  }
  return result;
}

function childOf(parent: Value, key: string): Value {
  return parent instanceof Dict ? (parent.get(key) ?? null) : null;
}

/** Pairs of a pillar key and its renderer, which is null where the default applies. */
function keysToDecrypt(option: Value): [Value, Value][] {
  if (!option) return [];
  if (option instanceof Dict) return option.entries();
  if (!Array.isArray(option)) throw malformed();
  const pairs = option.flatMap((entry): [Value, Value][] => {
    if (!(entry instanceof Dict)) return [[entry, null]];
    if (entry.size !== 1) throw malformed();
    return entry.entries();
  });
  return Dict.from(pairs).entries();
}

function checkRenderer(renderer: Value, key: string, opts: Dict): void {
  if (typeof renderer !== "string") throw malformed();
  const valid = opts.get("decrypt_pillar_renderers") ?? ["gpg"];
  const asked = `decrypt_pillar asks for the renderer '${renderer}' for '${key}'`;
  if (Array.isArray(valid) && valid.length > 0 && !valid.includes(renderer)) {
    throw new RenderError("decrypt-failed", `${asked}, which decrypt_pillar_renderers does not list`);
  }
  if (renderer !== "gpg")
    throw new RenderError("unknown-renderer", `${asked}, but only gpg can decrypt here`);
}

function malformed(): RenderError {
  return new RenderError(
    "decrypt-failed",
    "the option decrypt_pillar is malformed: it lists pillar keys, each alone or as 'key: renderer'",
  );
}
