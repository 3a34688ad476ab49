import { toFloat } from "../../values/convert.js";
import { PyDateTime } from "../../values/datetime.js";
import { valueError } from "../../values/errors.js";
import { pyFunction } from "../../values/function.js";
import { expectText } from "../../values/inspect.js";
import type { Value } from "../../values/value.js";
import { unlessRaises } from "../arguments.js";

function asDateTime(value: Value): PyDateTime {
  if (value === null) return PyDateTime.now();
  const seconds = unlessRaises("ValueError", () => toFloat(value));
  if (seconds === undefined) throw valueError("strftime takes none or a Unix time, not a written date");
  return PyDateTime.fromTimestamp(seconds.value);
}

export const strftime = pyFunction("strftime", "date, format?", (date, format = "%Y-%m-%d") =>
  asDateTime(date).strftime(expectText(format, "the format")),
);
