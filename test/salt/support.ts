import { Environment } from "../../src/jinja/environment.js";
import { saltFilters, saltGlobals, saltTests } from "../../src/salt/filters/index.js";
import { saltFunctions } from "../../src/salt/functions/index.js";
import { Dict } from "../../src/values/dict.js";
import { parseJson } from "../../src/values/json/read.js";
import { DEFAULT_LIMITS, meter } from "../../src/values/meter.js";

export const dict = (data: unknown) => parseJson(JSON.stringify(data)) as Dict;

/** Notes each key that is read, and `*` for a read of the whole, as the compiler's own dicts do. */
class WatchedDict extends Dict {
  constructor(
    private readonly name: string,
    private readonly reads: string[],
    data: unknown,
  ) {
    super();
    dict(data).forEach((value, key) => this.set(key, value));
  }

  protected override touch(key) {
    this.reads.push(`${this.name}.${key}`);
  }

  protected override touchAll() {
    this.reads.push(`${this.name}.*`);
  }
}

export function minion({ id = "web1", grains = {}, pillar = {}, opts = {} } = {}) {
  const reads: string[] = [];
  const warnings: string[] = [];
  return {
    reads,
    warnings,
    minionId: () => (reads.push("id"), id),
    grains: new WatchedDict("grains", reads, grains),
    pillar: new WatchedDict("pillar", reads, pillar),
    opts: new WatchedDict("opts", reads, opts),
    nodegroups: new Dict(),
    warn: (code, message) => void warnings.push(`${code}: ${message}`),
  };
}

const environment = new Environment({
  filters: saltFilters,
  tests: saltTests,
  globals: saltGlobals,
  saltTags: true,
});

export function evaluate(expression: string, context = minion(), limits = {}) {
  const salt = Dict.from([...saltFunctions].map(([name, bind]) => [name, bind(context)]));
  const template = environment.compile(`{{ ${expression} }}`, "test.sls");
  return meter.run(
    { ...DEFAULT_LIMITS, ...limits },
    () => template.render({ variables: new Map([["salt", salt]]) }).text,
  );
}

export function failureOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error("it did not fail");
}
