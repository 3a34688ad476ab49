const VIRTUAL_FUNCTION = /^def __virtual__\b.*(?:\r?\n(?:[ \t#].*)?)*/gm;
const TEXT_CONSTANT = /^\w+ *(?::[^=\n]*)?= *\(?\s*[a-z]?["'].*/gm;
const ALIASES = /^__virtual_aliases__\b[^)\]]*/gm;
const QUOTED_NAME = /["']([\w-]+)["']/g;

const namesOfSource = new WeakMap<Uint8Array, ReadonlySet<string>>();

/**
 * The names that a module might take through `__virtual__`. Only running it can tell for sure, but
 * reading it first spares a compile from running, and so depending on, every other module.
 */
export function possibleVirtualNames(source: Uint8Array): ReadonlySet<string> {
  let names = namesOfSource.get(source);
  if (names === undefined) {
    const text = new TextDecoder().decode(source);
    const places = text.includes("__virtual")
      ? [VIRTUAL_FUNCTION, TEXT_CONSTANT, ALIASES].flatMap((pattern) => text.match(pattern) ?? [])
      : [];
    names = new Set([...places.join("\n").matchAll(QUOTED_NAME)].map((match) => match[1] as string));
    namesOfSource.set(source, names);
  }
  return names;
}
