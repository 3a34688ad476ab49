import { posix } from "node:path";
import { NeedsInstalledSalt } from "../../salt/functions/definition.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { globMatcher } from "../../values/fnmatch.js";
import { PyFunction } from "../../values/function.js";
import { isTruthy, typeName } from "../../values/inspect.js";
import { decodeValue, encodeExactly } from "../../values/json/codec.js";
import { StandIn } from "../../values/stand-in.js";
import { withSuggestion } from "../../values/suggest.js";
import { Bytes, type Value } from "../../values/value.js";
import { printed } from "../../values/with-stand-ins.js";
import type { CompileConfig } from "../config.js";
import { keepCheckoutsFromPython } from "../files/checkouts.js";
import type { TreeRequest } from "../files/worktree.js";
import { allowsEveryCall, allowsSomeCall } from "../outside/allowed.js";
import { askOutside } from "../outside/ask.js";
import type { Call, Outside } from "../outside/outside.js";
import { type Arguments, applyChanges, keywordsOf, packArguments } from "./arguments.js";
import {
  type CodeFile,
  type CodeKind,
  codeFolders,
  findModuleFile,
  ModuleFinder,
  moduleFileNames,
  readCode,
  shownPath,
} from "./code-folders.js";
import type { ExtPillarResult } from "./ext-pillar-result.js";
import type { PythonHost } from "./host.js";
import { isSaltFunction, isSaltModule, listedSaltFunctions } from "./salt-names.js";
import { carrying, type Message, MissingKey, type PythonConversation, valueOf } from "./conversation.js";
import { possibleVirtualNames } from "./virtual-names.js";

/** Who would run a function. `outside` is a master or an installed Salt, if the config allows the call. */
type Provider = CodeFile | PyFunction | "outside";

/** What a module gave when it loaded: its functions' full names, or why `__virtual__` declined. */
type Exports = string[] | string;

/** Kept for as long as the host is. */
export type ModuleFinders = Partial<Record<CodeKind, ModuleFinder>>;

/**
 * The functions behind `salt[…]`, `#!py` files and custom ext_pillars, for one minion.
 * Python starts only when the answer is in a custom module or an installed Salt.
 */
export class PythonCode {
  constructor(
    private readonly config: CompileConfig,
    private readonly conversation: PythonConversation,
    private readonly host: PythonHost,
    private readonly finders: ModuleFinders,
  ) {}

  has(name: string): boolean {
    return this.providerOf(name) !== undefined;
  }

  /** The custom, native or allowed function of this name. `missing` explains an `undefined`. */
  get(name: string): PyFunction | undefined {
    const provider = this.providerOf(name);
    if (provider === undefined) return undefined;
    if (provider instanceof PyFunction) return this.withSaltBeyondTree(name, provider);
    return provider === "outside" ? this.outsideFunction(name) : this.customFunction(name, provider);
  }

  /** Whether `salt.<module>` means anything. It runs no code. */
  hasModule(module: string): boolean {
    const prefix = `${module}.`;
    if (isSaltModule(module)) return true;
    for (const name of this.outside.written ?? []) if (name.startsWith(prefix)) return true;
    for (const name of this.host.nativeNames()) if (name.startsWith(prefix)) return true;
    if (this.config.allowFunctions.some((glob) => globMatcher(glob.split(".")[0] as string)(module)))
      return true;
    return !this.candidates("modules", module).next().done;
  }

  missing(name: string): RenderError {
    const [module] = splitName(name);
    const known = [...this.host.nativeNames(), ...listedSaltFunctions()];
    for (const file of this.candidates("modules", module)) {
      const exports = this.load(file);
      if (typeof exports === "string") {
        const message = `there is no function '${name}': __virtual__() in ${shownPath(file)} declined to load it`;
        return Object.assign(new RenderError("unknown-function", message), { detail: exports });
      }
      known.push(...exports);
    }
    const fileNames = moduleFileNames(this.host, codeFolders(this.config, this.host, "modules"));
    known.push(...fileNames.map((other) => other + name.slice(module.length)));
    const advice = this.allows(name)
      ? ", in a custom module or in the installed Salt"
      : known.some((other) => other !== name && other.startsWith(`${module}.`))
        ? ""
        : ". Put a custom module in _modules, or name a function of Salt's in pillarline.allow_functions";
    return withSuggestion(
      new RenderError("unknown-function", `there is no function '${name}'${advice}`),
      name,
      known,
    );
  }

  /** Runs a `#!py` file. `variables` become its globals: `saltenv`, `sls`, and an include's defaults. */
  renderPy(tree: TreeRequest, path: string, variables: Dict): Value {
    const file = this.conversation.handleOf({ folder: { tree, prefix: "", shownAs: "" }, path });
    this.noteRunOf(path);
    return valueOf(this.request(`run() in ${path}`, { do: "render", file, ...carrying(variables) }));
  }

  /** Whether a custom module gives this ext_pillar. Only a file of the same name replaces a built-in one. */
  hasExtPillar(name: string, isBuiltIn: boolean): boolean {
    return this.definingFile("pillar", `${name}.ext_pillar`, isBuiltIn) !== undefined;
  }

  /** Calls an ext_pillar that `hasExtPillar` has found. `pillar` is never changed. */
  callExtPillar(
    name: string,
    minionId: string,
    pillar: Dict,
    config: Value,
    extraMinionData?: Dict,
  ): ExtPillarResult {
    const fullName = `${name}.ext_pillar`;
    const module = this.definingFile("pillar", fullName, false) as CodeFile;
    const file = this.conversation.handleOf(module);
    this.noteRunOf(fullName);
    const inputs = carrying([minionId, pillar, config, extraMinionData ?? null]);
    const result = this.request(`the ext_pillar '${name}'`, {
      do: "ext_pillar",
      name: fullName,
      file,
      ...inputs,
    });
    const data = valueOf(result);
    if (isTruthy(data) && !(data instanceof Dict)) {
      const message = `the ext_pillar '${name}' returned a ${typeName(data)}, where a dict is needed`;
      throw Object.assign(new RenderError("ext-pillar-failed", message), {
        span: { file: file.path, line: 1 },
      });
    }
    return {
      pillar: result.changed === undefined ? pillar : (decodeValue(result.changed) as Dict),
      data: data instanceof Dict ? data : new Dict(),
      module,
    };
  }

  private providerOf(name: string): Provider | undefined {
    const native = this.host.nativeFunction(name);
    const { written, otherwise } = this.outside;
    if (!native && written) {
      // An answer may be for some minions only.
      this.conversation.reads.notePersonalRead();
      if (written.has(name)) return "outside";
    }
    const provider = this.definingFile("modules", name, native !== undefined) ?? native;
    if (provider !== undefined) return provider;
    if (!this.allows(name)) return isSaltFunction(name) ? "outside" : undefined;
    if (otherwise !== "salt" || !this.conversation.hasSalt()) return "outside";
    if (valueOf(this.request(name, { do: "salt_has", name })) === true) return "outside";
    // A master may have it.
    this.conversation.reads.noteOpaqueRead();
    return undefined;
  }

  private get outside(): Outside {
    return this.conversation.reads.calls.outside;
  }

  private allows(name: string): boolean {
    return allowsSomeCall(this.config.allowFunctions, name);
  }

  private noteRunOf(name: string): void {
    if (!this.config.pureFunctions.some((glob) => globMatcher(glob)(name)))
      this.conversation.reads.noteOpaqueRead();
  }

  private definingFile(kind: CodeKind, name: string, isBuiltIn: boolean): CodeFile | undefined {
    const [module, member] = splitName(name);
    if (member === "") return undefined;
    const named = isBuiltIn ? this.namedFile(kind, module) : undefined;
    if (isBuiltIn && named === undefined) return undefined;
    for (const file of named ? [named] : this.candidates(kind, module)) {
      const exports = this.load(file);
      if (typeof exports !== "string" && exports.includes(name)) return file;
    }
    return undefined;
  }

  private namedFile(kind: CodeKind, module: string): CodeFile | undefined {
    if (module.startsWith("_")) return undefined;
    return (this.finders[kind] ??= new ModuleFinder(this.config, this.host, kind)).find(
      module,
      this.conversation.reads.files,
    );
  }

  /** The files that may define a module, in the order that Salt tries them. Each is read only when reached. */
  private *candidates(kind: CodeKind, module: string): Generator<CodeFile> {
    const named = this.namedFile(kind, module);
    if (named !== undefined) yield named;
    const folders = codeFolders(this.config, this.host, kind);
    const others = moduleFileNames(this.host, folders).filter((name) => name !== module);
    others.sort((a, b) => Number(b.includes(module)) - Number(a.includes(module)));
    for (const name of others) {
      const file = findModuleFile(this.host, folders, name) as CodeFile;
      if (possibleVirtualNames(readCode(this.host, file)).has(module)) yield file;
    }
  }

  private load(file: CodeFile): Exports {
    const handle = this.conversation.handleOf(file);
    const exports = valueOf(this.request(`loading ${handle.path}`, { do: "load", file: handle })) as Exports;
    if (typeof exports === "string") this.conversation.reads.noteOpaqueRead();
    return exports;
  }

  private customFunction(name: string, file: CodeFile): PyFunction {
    return new PyFunction(name, (args, keywords) => {
      this.noteRunOf(name);
      if (this.conversation.reads.hasStandIns) printed([...args, ...keywords.values()], refuseStandIn);
      return this.callInPython(name, file, packArguments(args, keywords));
    });
  }

  private outsideFunction(name: string): PyFunction {
    const { conversation, config, host } = this;
    return new PyFunction(name, (args, keywords) => {
      const { reads } = conversation;
      const print = (value: Value) => (reads.hasStandIns ? printed(value) : value);
      const packed = packArguments(
        args.map(print),
        new Map([...keywords].map(([key, value]) => [key, print(value)])),
      );
      const call: Call = [name, [...packed[0].items], packed[1]];
      keepCheckoutsFromPython(carrying(call));
      return askOutside(call, {
        reads,
        allowFunctions: config.allowFunctions,
        warn: ({ code, message }) => host.warn(code, message),
        runInSalt: () => (conversation.hasSalt() ? this.callInPython(name, undefined, packed) : undefined),
      });
    });
  }

  /** With no file, it is a function of the installed Salt. */
  private callInPython(name: string, file: CodeFile | undefined, packed: Arguments): Value {
    const result = this.request(name, {
      do: "call",
      name,
      file: file && this.conversation.handleOf(file),
      ...keepCheckoutsFromPython(carrying(packed)),
    });
    if (result.changed !== undefined) applyChanges(packed, decodeValue(result.changed) as Arguments);
    return valueOf(result);
  }

  /** A native function such as `file.file_exists` sees only the trees. Where allowed, Salt's sees the rest. */
  private withSaltBeyondTree(name: string, native: PyFunction): PyFunction {
    if (!this.allows(name)) return native;
    return new PyFunction(name, (args, keywords) => {
      try {
        return native.call(args, keywords);
      } catch (error) {
        const isOutside = error instanceof RenderError && error.code === "outside-tree";
        if (!(isOutside || error instanceof NeedsInstalledSalt)) throw error;
        return this.outsideFunction(name).call(args, keywords);
      }
    });
  }

  private request(what: string, message: Message): Message {
    return this.conversation.request(what, message, (question) => this.answer(question));
  }

  private answer(question: Message): Message {
    const { name = "", where } = question;
    switch (question.ask) {
      case "item":
        return this.itemOf(where, valueOf(question));
      case "items":
        return carrying(this.dataOf(where));
      case "find":
        return where === "utils" ? this.located(this.definingFile("utils", name, false)) : this.find(name);
      case "names":
        return carrying([...this.host.nativeNames()]);
      case "native":
        return this.callFromPython(name, question);
      case "source":
        return carrying(new Bytes(readCode(this.host, this.conversation.fileOf(question.file))));
      default:
        return this.located(
          this.importedFile(name, this.conversation.fileOf(question.file), where === "package"),
        );
    }
  }

  private itemOf(where: string | undefined, key: Value): Message {
    const item = carrying(this.dataOf(where).get(key));
    return where === "opts" ? keepCheckoutsFromPython(item) : item;
  }

  private dataOf(where: string | undefined): Dict {
    return where === "opts" ? this.host.configuredOpts : this.host[where as "grains" | "pillar"];
  }

  private located(file: CodeFile | undefined): Message {
    return { file: file && this.conversation.handleOf(file) };
  }

  /** Python calls its own functions directly, so any object and any exception passes between them. */
  private find(name: string): Message {
    const provider = this.providerOf(name);
    if (provider === undefined) throw new MissingKey(this.missing(name));
    if (provider instanceof PyFunction) return { where: "native" };
    if (provider !== "outside") return this.located(provider);
    // Calls are logged unless the result is opaque anyway, and nobody but the installed Salt could answer.
    const { conversation, config, outside } = this;
    const isDirect =
      conversation.reads.isOpaque && outside.otherwise === "salt" && !outside.written?.has(name);
    if (!isDirect || !allowsEveryCall(config.allowFunctions, name) || !conversation.hasSalt())
      return { where: "native" };
    conversation.reads.noteOpaqueRead({ usesSalt: true });
    return { where: "salt" };
  }

  private callFromPython(name: string, question: Message): Message {
    const packed = valueOf(question) as Arguments;
    const before = encodeExactly(packed);
    const result = (this.get(name) as PyFunction).call(packed[0].items, keywordsOf(packed));
    if (result instanceof StandIn) refuseStandIn(result);
    const after = encodeExactly(packed);
    return { ...keepCheckoutsFromPython(carrying(result)), changed: after === before ? undefined : after };
  }

  /** An `import` finds a file beside the one that asks, then one in a utils folder. */
  private importedFile(name: string, from: CodeFile, inPackage: boolean): CodeFile | undefined {
    const beside = {
      ...from.folder,
      prefix: inPackage ? from.path.slice(0, -posix.basename(from.path).length) : from.folder.prefix,
    };
    const folders = inPackage ? [beside] : [beside, ...codeFolders(this.config, this.host, "utils")];
    return findModuleFile(this.host, folders, name);
  }
}

function splitName(name: string): [module: string, member: string] {
  const dot = name.indexOf(".");
  return dot < 0 ? [name, ""] : [name.slice(0, dot), name.slice(dot + 1)];
}

/** Python could branch on it unseen. */
function refuseStandIn(standIn: StandIn): never {
  throw standIn.whyUnknown();
}
