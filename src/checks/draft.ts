// A first schema, from the keys and types that a fleet has today.
import { dump } from "js-yaml";
import type { Minion } from "../compile/result.js";
import { Dict } from "../values/dict.js";
import { Float, Tuple, type Value } from "../values/value.js";
import { keyName } from "./schema/json.js";
import { isUnknown } from "./unknown.js";

/** Past this many, a mapping's keys are data, such as the names of hosts, and share one schema. */
const MOST_KEYS = 200;
const ROLE_GRAINS = ["role", "roles"];
const ANY = "any";
const HEADING =
  "# Drafted from the fleet's pillars: their top-level keys, and the types of their values. Keep what must stay so.\n";

type Schema = Record<string, unknown>;

/** What has been seen at one place in the pillars. */
class Shape {
  private readonly types = new Set<string>();
  private readonly keys = new Map<string, Shape>();
  private rest: Shape | undefined;
  private items: Shape | undefined;
  private readonly seen = new WeakSet<Dict>();

  add(value: Value): void {
    this.types.add(typeOf(value));
    if (value instanceof Dict) {
      if (this.seen.has(value)) return;
      if (value.frozen) this.seen.add(value);
      value.forEach((item, key) => this.child(keyName(key)).add(item));
    } else if (Array.isArray(value) || value instanceof Tuple)
      for (const item of Array.isArray(value) ? value : value.items) (this.items ??= new Shape()).add(item);
  }

  /** Leaves out what `wider` says already. */
  toSchema(wider?: Shape): Schema {
    if (this.types.has(ANY)) return {};
    const types = this.typeNames();
    const properties = [...this.keys]
      .map(([name, shape]) => [name, shape.toSchema(wider && (wider.keys.get(name) ?? wider.rest))] as const)
      .filter(([, schema]) => Object.keys(schema).length > 0);
    const inner = {
      additionalProperties: this.rest?.toSchema(wider?.rest),
      items: this.items?.toSchema(wider?.items),
    };
    return {
      ...(String(types) !== String(wider?.typeNames()) && { type: types.length > 1 ? types : types[0] }),
      ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
      ...Object.fromEntries(
        Object.entries(inner).filter(([, schema = {}]) => Object.keys(schema).length > 0),
      ),
    };
  }

  private typeNames(): string[] {
    return [...this.types].filter((type) => type !== "integer" || !this.types.has("number")).sort();
  }

  private child(name: string): Shape {
    if (!this.rest && !this.keys.has(name) && (isUnknown(name) || this.keys.size >= MOST_KEYS)) {
      this.rest = new Shape();
      for (const shape of this.keys.values()) this.rest.absorb(shape);
      this.keys.clear();
    }
    if (!this.rest && !this.keys.has(name)) this.keys.set(name, new Shape());
    return this.rest ?? (this.keys.get(name) as Shape);
  }

  absorb(other: Shape): void {
    for (const type of other.types) this.types.add(type);
    if (other.items) (this.items ??= new Shape()).absorb(other.items);
    if (other.rest) this.types.add(ANY);
    for (const [name, shape] of other.keys) this.child(name).absorb(shape);
  }
}

function typeOf(value: Value): string {
  if (value === null) return "null";
  if (value instanceof Dict) return "object";
  if (Array.isArray(value) || value instanceof Tuple) return "array";
  if (value instanceof Float) return Number.isFinite(value.value) ? "number" : ANY;
  if (typeof value === "number" || typeof value === "bigint") return "integer";
  if (typeof value === "boolean") return "boolean";
  // A secret is always text, and an answer can be anything.
  return typeof value === "string" && value.startsWith("stand-in-") && isUnknown(value) ? ANY : "string";
}

class Group {
  readonly shape = new Shape();
  required: string[] | undefined;

  add(pillar: Dict): void {
    this.shape.add(pillar);
    const names = new Set(pillar.keys().map(keyName));
    this.required = (this.required ?? [...names]).filter((name) => names.has(name) && !isUnknown(name));
  }

  toSchema(wider?: Group): Schema {
    const required = this.required?.filter((name) => !wider?.required?.includes(name)) ?? [];
    return { ...(required.length > 0 && { required }), ...this.shape.toSchema(wider?.shape) };
  }
}

export class Draft {
  private readonly everyone = new Group();
  private readonly byTarget = new Map<string, Group>();

  add({ grains }: Minion, pillar: Dict): void {
    this.everyone.add(pillar);
    for (const grain of ROLE_GRAINS) {
      for (const role of [grains.get(grain)].flat()) {
        if (typeof role !== "string" || !/^[\w.-]+$/.test(role)) continue;
        // A target takes no notice of case.
        const target = `G@${grain}:${role.toLowerCase()}`;
        const group = this.byTarget.get(target) ?? new Group();
        this.byTarget.set(target, group);
        group.add(pillar);
      }
    }
  }

  /** As a file of checks. */
  print(): string {
    const roles = [...this.byTarget].flatMap(([target, group]) => {
      const schema = group.toSchema(this.everyone);
      const name = `the role ${target.replace(/.*:/, "")} keeps its keys and types`;
      return Object.keys(schema).length > 0 ? { name, target, schema } : [];
    });
    const everyone = { name: "every pillar keeps its keys and types", schema: this.everyone.toSchema() };
    return HEADING + dump([everyone, ...roles], { noRefs: true, lineWidth: -1 });
  }
}
