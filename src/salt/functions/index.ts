import { isTruthy } from "../../values/inspect.js";
import { bannerFunction } from "./banner.js";
import { configFunctions } from "./config.js";
import { definePure, type SaltFunction } from "./definition.js";
import { fileFunctions } from "./files.js";
import { grainsFunctions } from "./grains.js";
import { hashFunctions } from "./hashes.js";
import { matchFunctions } from "./match.js";
import { mergeFunctions } from "./merging.js";
import { messageFunctions } from "./messages.js";
import { networkFunctions } from "./network.js";
import { pillarFunctions } from "./pillar.js";
import { readingFunctions } from "./reading.js";
import { serializeFunctions } from "./serialize.js";

/** The execution functions that run natively, by the name that a template gives `salt[…]`. */
export const saltFunctions: ReadonlyMap<string, SaltFunction> = new Map([
  ...grainsFunctions,
  ...pillarFunctions,
  ...configFunctions,
  ...matchFunctions,
  ...mergeFunctions,
  ...serializeFunctions,
  ...fileFunctions,
  ...readingFunctions,
  ...hashFunctions,
  ...networkFunctions,
  ...messageFunctions,
  bannerFunction,
  definePure("slsutil.boolstr", "value, true?, false?", (value, yes = "true", no = "false") =>
    isTruthy(value) ? yes : no,
  ),
]);
