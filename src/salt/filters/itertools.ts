import { valueError } from "../../values/errors.js";
import { type PyFunction, pyFunction } from "../../values/function.js";
import { expectInt, isTruthy } from "../../values/inspect.js";
import { PyIterator } from "../../values/iterator.js";
import { meter } from "../../values/meter.js";
import { iterate, toList } from "../../values/sequence.js";
import { Tuple, type Value } from "../../values/value.js";

/**
 * Every row of `width` positions, in ascending order. `nextAt` gives the first position from `from` on
 * that may follow `row`, or `undefined`. It is lazy, so a template can take a few of very many.
 */
function* positionRows(
  width: number,
  nextAt: (row: readonly number[], from: number) => number | undefined,
): Generator<readonly number[]> {
  const row: number[] = [];
  for (let from = 0; ; ) {
    meter.step();
    const complete = row.length === width;
    if (complete) yield row;
    const position = complete ? undefined : nextAt(row, from);
    if (position !== undefined) {
      row.push(position);
      from = 0;
    } else if (row.length === 0) {
      return;
    } else {
      from = (row.pop() as number) + 1;
    }
  }
}

function* tuples(
  rows: Iterable<readonly number[]>,
  poolAt: (column: number) => readonly Value[],
): Generator<Tuple> {
  for (const row of rows) {
    meter.step(row.length);
    yield new Tuple(row.map((position, column) => poolAt(column)[position] as Value));
  }
}

function expectWidth(value: Value, what: string): number {
  const width = expectInt(value, what);
  if (width < 0) throw valueError(`${what} must not be negative`);
  meter.checkList(width);
  return width;
}

/** `gap` is how far each position must be past the one before it. */
function combinationsFilter(name: string, gap: 0 | 1): PyFunction {
  return pyFunction(name, "iterable, r", (iterable, size) => {
    const [pool, width] = [toList(iterable), expectWidth(size, "r")];
    const rows = positionRows(width, (row, from) => {
      const position = Math.max(from, (row.at(-1) ?? -gap) + gap);
      return position + gap * (width - row.length - 1) < pool.length ? position : undefined;
    });
    return new PyIterator(
      tuples(rows, () => pool),
      `itertools.${name}`,
    );
  });
}

function permutations(iterable: Value, size: Value = null): Value {
  const pool = toList(iterable);
  const width = size === null ? pool.length : expectWidth(size, "r");
  const rows = positionRows(width, (row, from) => {
    let position = from;
    for (; row.includes(position); position++) meter.stepItems(16 + row.length);
    return position < pool.length && width <= pool.length ? position : undefined;
  });
  return new PyIterator(
    tuples(rows, () => pool),
    "itertools.permutations",
  );
}

function product(iterables: Value, repeat: Value = 1): Value {
  const pools = toList(iterables).map(toList);
  const width = pools.length * expectWidth(repeat, "repeat");
  meter.checkList(width);
  const poolAt = (column: number) => pools[column % pools.length] as Value[];
  const anyEmpty = pools.some((pool) => pool.length === 0);
  const rows = positionRows(width, (row, from) =>
    !anyEmpty && from < poolAt(row.length).length ? from : undefined,
  );
  return new PyIterator(tuples(rows, poolAt), "itertools.product");
}

const iteratorsOf = (iterables: Value) =>
  toList(iterables).map((iterable) => iterate(iterable)[Symbol.iterator]());

function* zip(sources: readonly Iterator<Value>[], strict = false): Generator<Tuple> {
  while (sources.length > 0) {
    meter.step(sources.length);
    const row: Value[] = [];
    for (const source of sources) {
      const next = source.next();
      if (!next.done) row.push(next.value);
      else if (strict && (row.length > 0 || sources.some((other) => !other.next().done))) {
        throw valueError("the arguments of zip differ in length");
      } else return;
    }
    yield new Tuple(row);
  }
}

function* zipLongest(sources: readonly Iterator<Value>[], filler: Value): Generator<Tuple> {
  for (;;) {
    meter.step(sources.length);
    const row = sources.map((source) => source.next());
    if (row.every((next) => next.done)) return;
    yield new Tuple(row.map((next) => (next.done ? filler : next.value)));
  }
}

function* compress(pairs: Iterable<Tuple>): Generator<Value> {
  for (const {
    items: [item = null, selector = null],
  } of pairs)
    if (isTruthy(selector)) yield item;
}

export const itertoolsFilters = [
  combinationsFilter("combinations", 1),
  combinationsFilter("combinations_with_replacement", 0),
  pyFunction("permutations", "iterable, r?", permutations),
  pyFunction("product", "*iterables, repeat?", product),
  pyFunction(
    "compress",
    "data, selectors",
    (data, selectors) => new PyIterator(compress(zip(iteratorsOf([data, selectors]))), "itertools.compress"),
  ),
  pyFunction(
    "zip",
    "*iterables, strict?",
    (iterables, strict = false) => new PyIterator(zip(iteratorsOf(iterables), isTruthy(strict)), "zip"),
  ),
  pyFunction(
    "zip_longest",
    "*iterables, fillvalue?",
    (iterables, filler = null) =>
      new PyIterator(zipLongest(iteratorsOf(iterables), filler), "itertools.zip_longest"),
  ),
];
