import { type PyFunction, pyFunction } from "../../values/function.js";
import { asText } from "../../values/inspect.js";
import { Undefined } from "../../values/undefined.js";
import { PyObject, type Value } from "../../values/value.js";
import type { PythonCode } from "../python/code.js";

/** The `salt` variable: `salt['grains.get']` and `salt.grains.get`. */
export class SaltObject extends PyObject {
  readonly typeName = "LazyLoader";

  constructor(
    private readonly code: PythonCode,
    private readonly strict: boolean,
  ) {
    super();
  }

  override getItem(key: Value): Value | undefined {
    const name = asText(key);
    return name?.includes(".") ? this.lookUp(name) : undefined;
  }

  override getAttribute(name: string): Value | undefined {
    if (name === "get") {
      return pyFunction(
        "get",
        "key, default?",
        (key, fallback = null) => this.code.get(asText(key) ?? "") ?? fallback,
      );
    }
    // Enough for `name in salt.keys()`. The functions cannot be listed.
    if (name === "keys") return pyFunction("keys", "", () => this);
    if (name.startsWith("_") || name.includes(".")) return undefined;
    if (this.code.hasModule(name)) return new SaltModule(name, this);
    return new Undefined(this.strict, () => this.code.missing(`${name}.*`));
  }

  override contains(item: Value): boolean {
    return this.code.has(asText(item) ?? "");
  }

  lookUp(name: string): PyFunction | Undefined {
    return this.code.get(name) ?? new Undefined(this.strict, () => this.code.missing(name));
  }
}

class SaltModule extends PyObject {
  readonly typeName = "LoadedMod";

  constructor(
    private readonly name: string,
    private readonly salt: SaltObject,
  ) {
    super();
  }

  override getAttribute(member: string): Value | undefined {
    return member.startsWith("_") ? undefined : this.salt.lookUp(`${this.name}.${member}`);
  }
}
