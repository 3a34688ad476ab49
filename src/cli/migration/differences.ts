import { encodeValue } from "../../values/codec.js";
import { Dict } from "../../values/dict.js";
import { typeName } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";

/** It names types and never values, since any value may be a secret. */
export interface Difference {
  /** Such as `db:replicas:0`. Empty for the pillar itself. */
  readonly key: string;
  readonly difference: string;
}

export function* differencesBetween(salts: Value, ours: Value, path: string[] = []): Generator<Difference> {
  const here = (difference: string, ...more: Value[]): Difference => ({
    key: [...path, ...more.map(toText)].join(":"),
    difference,
  });
  if (salts instanceof Dict && ours instanceof Dict) {
    for (const [key, value] of salts.entries()) {
      const other = ours.get(key);
      if (other === undefined) yield here(`only in Salt (${typeName(value)})`, key);
      else yield* differencesBetween(value, other, [...path, toText(key)]);
    }
    for (const [key, value] of ours.entries()) {
      if (!salts.has(key)) yield here(`only in pillarline (${typeName(value)})`, key);
    }
    const shared = (one: Dict, other: Dict): string =>
      encodeValue(one.keys().filter((key) => other.has(key)));
    if (shared(salts, ours) !== shared(ours, salts)) yield here("the keys differ in order or type");
  } else if (Array.isArray(salts) && Array.isArray(ours)) {
    if (salts.length !== ours.length)
      yield here(`${salts.length} items in Salt, ${ours.length} in pillarline`);
    else
      for (const [n, item] of salts.entries())
        yield* differencesBetween(item, ours[n] ?? null, [...path, `${n}`]);
  } else if (typeName(salts) !== typeName(ours)) {
    yield here(`${typeName(salts)} in Salt, ${typeName(ours)} in pillarline`);
  } else if (encodeValue(salts) !== encodeValue(ours)) {
    yield here(`the ${typeName(salts)} differs`);
  }
}
