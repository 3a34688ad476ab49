/** A value as JSON that shows its types, its key order and which collections are one object. */
export function describe(value, seen = []) {
  if (typeof value === "number" || typeof value === "bigint") return ["int", String(value)];
  if (value === null || typeof value !== "object") return value;
  if (seen.includes(value)) return ["again", seen.indexOf(value)];
  const inside = (items) => Array.from(items, (item) => describe(item, seen));
  const type = value.constructor.name;
  if (type === "Dict" || Array.isArray(value)) seen.push(value);
  switch (type) {
    case "Dict":
      return [value.kind === "aggregate" ? "!dict" : "dict", ...value.entries().map(inside)];
    case "Array":
      return ["list", ...inside(value)];
    case "AggregateList":
      return ["!list", ...inside(value)];
    case "Tuple":
      return ["tuple", ...inside(value.items)];
    case "PySet":
      return ["set", value.size];
    case "Bytes":
      return ["bytes", Buffer.from(value.data).toString("hex")];
    case "Float": {
      const bits = Buffer.alloc(8);
      bits.writeDoubleBE(value.value);
      return ["float", Number.isNaN(value.value) ? "nan" : bits.toString("hex")];
    }
    default:
      throw new Error(`YAML gave a ${type}`);
  }
}
