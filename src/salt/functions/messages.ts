import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { isTruthy } from "../../values/inspect.js";
import { toRepr, toText } from "../../values/text.js";
import { Tuple, type Value } from "../../values/value.js";
import { type Definition, definePure } from "./definition.js";

function fail(message: string): never {
  throw new RenderError("template-raised", message);
}

/** Salt's `log` and `test` modules, which templates use to leave notes and to stop. */
export const messageFunctions: Definition[] = [
  // The message is dropped: it may hold a secret, and a memoised render would log it for only one minion.
  ...["debug", "info", "warning", "error", "critical", "exception"].map((level) =>
    definePure(`log.${level}`, "message", () => true),
  ),
  definePure("test.exception", "message?", (message = "Test Exception") => fail(toText(message))),
  definePure("test.assertion", "assertion", (condition) =>
    isTruthy(condition) ? null : fail("test.assertion failed"),
  ),
  definePure("test.raise_exception", "name, *args, **kwargs", (name, args) =>
    fail([name, ...(args as Value[])].map((part) => toText(part)).join(": ")),
  ),
  definePure("test.ping", "", () => true),
  definePure("test.true", "", () => true),
  definePure("test.false", "", () => false),
  definePure("test.echo", "text", (text) => text),
  definePure("test.outputter", "data", (data) => data),
  definePure("test.kwarg", "**kwargs", (kwargs) => kwargs),
  ...["test.arg", "test.arg_clean"].map((name) =>
    definePure(name, "*args, **kwargs", (args, kwargs) =>
      Dict.of({ args: new Tuple(args as Value[]), kwargs }),
    ),
  ),
  definePure("test.arg_repr", "*args, **kwargs", (args, kwargs) =>
    Dict.of({ args: toRepr(new Tuple(args as Value[])), kwargs: toRepr(kwargs) }),
  ),
];
