import { expect } from "vitest";
import { z } from "zod";

/** Checks answers against the served OpenAPI file. A field that it does not describe is an error too. */
export function checkerFor(document) {
  const resolve = (node) => {
    if (Array.isArray(node)) return node.map(resolve);
    if (node === null || typeof node !== "object") return node;
    if (node.$ref)
      return resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((parent, name) => parent[name], document),
      );
    const resolved = Object.fromEntries(Object.entries(node).map(([name, child]) => [name, resolve(child)]));
    return node.properties ? { ...resolved, additionalProperties: false } : resolved;
  };
  const unseen = new Set(Object.keys(document.paths));
  const check = (url: string, { status, body }) => {
    const { pathname, searchParams } = new URL(url, "http://localhost");
    const path = pathname.replace(/\/\d+\//, "/{run}/");
    const { get, post } = document.paths[path];
    const { responses, parameters = [] } = get ?? post;
    const { schema } = resolve(responses[status] ?? responses.default).content["application/json"];
    expect(z.fromJSONSchema(schema).safeParse(body).error?.issues, url).toBeUndefined();
    expect(parameters.map(({ name }) => name)).toEqual(expect.arrayContaining([...searchParams.keys()]));
    if (status < 300) unseen.delete(path);
  };
  return { check, unseen };
}
