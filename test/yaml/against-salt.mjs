// Fuzzes the built src/yaml against real Salt, and prints the shortest texts on which they differ.
//   node test/yaml/against-salt.mjs PYTHON_WITH_SALT load|yamlex|dump|quote [COUNT] [SEED]
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { RenderError } from "../../dist/src/values/errors.js";
import { doubleQuoteYaml, dumpYaml, singleQuoteYaml } from "../../dist/src/yaml/dump.js";
import { loadYaml } from "../../dist/src/yaml/load.js";
import { loadYamlex } from "../../dist/src/yaml/yamlex.js";
import { describe } from "./describe.mjs";
import { Documents } from "./documents.mjs";

const [python, mode, count = 20_000, seed = 1] = process.argv.slice(2);
const documents = new Documents(Number(seed));
const { pick, oneIn } = documents;

const MODES = {
  load: { ask: () => ({ text: documents.next() }), answer: ({ text }) => describe(loadYaml(text)) },
  yamlex: { ask: () => ({ text: documents.yamlex() }), answer: ({ text }) => describe(loadYamlex(text)) },
  quote: {
    ask: () => ({ text: documents.prose() }),
    answer: ({ text }) => [doubleQuoteYaml(text), singleQuoteYaml(text)],
  },
  dump: {
    // Sets of text are left out, since their order hangs on Python's hash seed.
    ask: () => ({
      text: oneIn(3) ? documents.document(true).replaceAll("!!set", "!!map") : documents.data(),
      ordered: oneIn(3),
      dumper: pick(["utils", "utils", "serializer"]),
      default_flow_style: pick([true, false, null]),
      ...(oneIn(3) && {
        default_style: pick([null, null, "'", '"', "|", ">"]),
        sort_keys: oneIn(2),
        allow_unicode: oneIn(2),
        explicit_start: oneIn(3),
        explicit_end: oneIn(3),
        indent: pick([1, 2, 3, 4, 10]),
        width: pick([-1, 3, 10, 30, 80]),
      }),
    }),
    answer: (request) => {
      const text = dumpYaml(loadYaml(request.text, { kind: request.ordered ? "ordered" : "plain" }), {
        dumper: request.dumper,
        flowStyle: request.default_flow_style,
        scalarStyle: request.default_style,
        sortKeys: request.sort_keys,
        allowUnicode: request.allow_unicode,
        explicitStart: request.explicit_start,
        explicitEnd: request.explicit_end,
        indent: request.indent,
        width: request.width,
      });
      return request.dumper === "utils" ? text : text.replace(/\n(\.\.\.\n)?$/, "");
    },
  },
};

function ours(request) {
  try {
    return { value: MODES[mode].answer(request) };
  } catch (error) {
    return error instanceof RenderError ? { error: error.message } : { value: error.stack };
  }
}

const requests = Array.from({ length: Number(count) }, () => ({ mode, ...MODES[mode].ask() }));
const replies = execFileSync(python, [fileURLToPath(new URL("salt_oracle.py", import.meta.url))], {
  input: requests.map((request) => JSON.stringify(request)).join("\n"),
  env: { ...process.env, PYTHONHASHSEED: "0", PYTHONUTF8: "1" },
  encoding: "utf8",
  maxBuffer: Number.POSITIVE_INFINITY,
}).split("\n");
const results = requests.map((request, index) => ({
  request,
  salt: JSON.parse(replies[index]),
  ours: ours(request),
}));
const differences = results.filter(
  ({ salt, ours }) => JSON.stringify(salt.value) !== JSON.stringify(ours.value),
);
differences.sort((left, right) => left.request.text.length - right.request.text.length);
for (const difference of differences.slice(0, 12)) console.log(JSON.stringify(difference));
const accepted = results.filter(({ salt }) => !salt.error).length;
console.log(`${differences.length} of ${count} differ; Salt accepted ${accepted}`);
process.exitCode = differences.length === 0 ? 0 : 1;
