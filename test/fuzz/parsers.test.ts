import { expect, test } from "vitest";
import { damaged, parsers, randomFrom } from "./parsers.mjs";

const all = await parsers((path) => import(/* @vite-ignore */ `../../src/${path}.ts`));

test.each(Object.entries(all))(
  "damaged %s text is taken or refused, and never crashes",
  (_name, [samples, takes]) => {
    const random = randomFrom(1);
    const outcomes = Array.from({ length: 1500 }, () => takes(damaged(samples, random)));
    expect(new Set(outcomes)).toEqual(new Set([true, false]));
  },
);
