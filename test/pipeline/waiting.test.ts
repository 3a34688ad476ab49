import { expect, test } from "vitest";
import { SharedWork } from "../../src/pipeline/shared-work.js";
import { WaitingLine } from "../../src/pipeline/waiting-line.js";

const staying = new AbortController().signal;

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test("a line keeps its order and width, and skips whoever has left", async () => {
  const [line, leaving, first] = [new WaitingLine(1), new AbortController(), gate()];
  const started = [];
  const join = (name: string, signal: AbortSignal, work = async () => {}) =>
    line.run(signal, (hasWaited) => (started.push([name, hasWaited]), work()));
  const all = Promise.allSettled([
    join("running", leaving.signal, () => first.opened),
    join("gone", leaving.signal),
    join("failing", staying, () => Promise.reject(new Error("failed"))),
    join("last", staying),
  ]);
  expect(started).toHaveLength(1);
  leaving.abort();
  first.open();
  expect((await all).map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
  await join("later", staying);
  expect(started).toEqual([
    ["running", false],
    ["failing", true],
    ["last", true],
    ["later", false],
  ]);
});

test("shared work is unwanted only once its last caller has gone, and is then not joined", async () => {
  const [shared, end] = [new SharedWork<number>(), gate()];
  const begun: AbortSignal[] = [];
  const work = async (unwanted: AbortSignal) => {
    const number = begun.push(unwanted);
    await end.opened;
    return number;
  };
  const callers = [new AbortController(), new AbortController()];
  const results = callers.map(({ signal }) => shared.run("key", signal, work));
  callers[0].abort();
  expect(begun.map(({ aborted }) => aborted)).toEqual([false]);
  callers[1].abort();
  results.push(shared.run("key", staying, work));
  expect(begun.map(({ aborted }) => aborted)).toEqual([true, false]);
  end.open();
  expect(await Promise.all(results)).toEqual([1, 1, 2]);
  expect(await shared.run("key", staying, work)).toBe(3);
});
