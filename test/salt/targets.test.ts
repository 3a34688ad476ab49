import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileTarget } from "../../src/salt/matchers/target.js";
import { RenderError } from "../../src/values/errors.js";
import { dict, failureOf, minion } from "./support.js";

const NODEGROUPS = dict({
  fronts: "web* or lb*",
  loop: "N@back",
  back: "db1 or N@loop",
  numbers: [1],
  hollow: "N@absent",
});
const GRAINS = { os: "Debian", ipv4: ["10.1.2.3"], site: { dc: "ams" } };

function check(target, matcher = "compound", grains: object = GRAINS) {
  const subject = minion({ grains, pillar: { role: "web*" } });
  return { matches: compileTarget(target, matcher, NODEGROUPS)(subject), ...subject };
}

describe("a malformed target is an error that says why", () => {
  test.each([
    ["web* and", "it ends with an operator"],
    ["", "it is empty"],
    ["or web*", "'or' stands where a target should"],
    ["not not web*", "'not' stands where a target should"],
    ["web* db*", "missing before 'db*'"],
    ["( web* or db*)", "a parenthesis needs a space on each side"],
    ["web* )", "a ')' has no '('"],
    ["N@absent and", "it ends with an operator"],
    ["db* and E@(", "not a valid regular expression"],
    ["R@%cluster", "range matcher"],
    ["N@loop", "loop → back → loop"],
    ["N@numbers", "a string or a list of strings"],
  ])("%j", (target, problem) => {
    expect(failureOf(() => check(target))).toMatchObject({
      code: "invalid-target",
      message: expect.stringContaining(problem),
    });
  });

  test("an unknown matcher suggests a known one", () => {
    expect(failureOf(() => check("os:Debian", "grains"))).toMatchObject({
      code: "invalid-target",
      suggestion: "grain",
    });
  });

  test("an address grain that holds something else", () => {
    expect(failureOf(() => check("S@10.0.0.0/8", "compound", { ipv4: ["secret"] })).message).toMatch(
      /^(?!.*secret).*grain 'ipv4'/,
    );
  });
});

describe("a target that Salt lets pass keeps its result and warns", () => {
  test.each([
    [
      "front",
      "nodegroup",
      false,
      "unknown-nodegroup: there is no nodegroup 'front' (did you mean 'fronts'?)",
    ],
    ["web* or N@absent", "compound", false, "unknown-nodegroup"],
    ["web* or ( N@absent )", "compound", true, "unknown-nodegroup"],
    ["N@hollow web*", "compound", true, "unknown-nodegroup"],
    ["os", "grain", false, "grain-target-without-value"],
    ["not G@os", "compound", true, "grain-target-without-value"],
    ["os:(", "grain_pcre", false, "invalid-target"],
    ["10.1.2.3/8", "ipcidr", false, "invalid-target"],
    [101, "glob", false, "invalid-target"],
  ])("%j as %s", (target, matcher, matches, warning) => {
    expect(check(target, matcher)).toMatchObject({ matches, warnings: [expect.stringContaining(warning)] });
  });
});

test("pillar_exact takes no glob", () => {
  expect(["role:WEB*", "role:w*"].map((target) => check(target, "pillar_exact").matches)).toEqual([
    true,
    false,
  ]);
});

test.each([
  ["*", []],
  ["G@site:dc:ams", ["grains.site"]],
  ["G@os:Rocky and web*", ["grains.os"]],
  ["N@fronts", ["id"]],
])("%j reads only what decides it", (target, reads) => {
  expect(check(target).reads).toEqual(reads);
});

test("nodegroups that double at each level stop at a limit", () => {
  const groups = Object.fromEntries(
    Array.from({ length: 40 }, (_, level) => [`g${level}`, `N@g${level + 1} or N@g${level + 1}`]),
  );
  expect(failureOf(() => compileTarget("g0", "nodegroup", dict({ ...groups, g40: "a*" })))).toMatchObject({
    code: "limit-exceeded",
  });
});

test("any target gives an answer or a RenderError", () => {
  const piece = fc.constantFrom(
    ..."( ) and or not G@ P@ I@ J|@ L@ N@ S@ E@ R@ @ : *: * [ ] \\ / % , . os site fronts loop 10.0.0.0 ::1 8 😀 __proto__".split(
      " ",
    ),
    " ",
    " ",
    " ",
    "\n",
  );
  const target = fc.array(
    fc.oneof({ arbitrary: piece, weight: 9 }, fc.string({ unit: "binary", maxLength: 2 })),
    { maxLength: 14 },
  );
  const matcher = fc.constantFrom(
    "compound",
    "compound",
    "nodegroup",
    "glob",
    "pcre",
    "list",
    "grain",
    "grain_pcre",
    "pillar_exact",
    "ipcidr",
  );
  const property = fc.property(target, matcher, (pieces, name) => {
    try {
      return typeof check(pieces.join(""), name).matches === "boolean";
    } catch (error) {
      return error instanceof RenderError;
    }
  });
  fc.assert(property, { seed: 7, numRuns: 4000 });
});
