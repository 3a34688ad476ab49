import { RenderError } from "../../values/errors.js";
import { PyFunction } from "../../values/function.js";

/** Filters that look at the master's disk or network, each with an execution function that can stand in. */
const IMPURE_FILTERS = {
  dns_check: "dnsutil.A",
  file_hashsum: "file.get_hash",
  get_uid: "file.user_to_uid",
  http_query: "http.query",
  is_bin_file: "file.read",
  is_empty: "file.stats",
  is_text_file: "file.read",
  list_files: "file.find",
  which: "cmd.which",
};

function refused([name, alternative]: [string, string]): PyFunction {
  return new PyFunction(name, () => {
    throw new RenderError(
      "function-not-allowed",
      `the filter '${name}' reaches outside the pillar tree; call salt['${alternative}'] instead, and list it in pillarline.allow_functions`,
    );
  });
}

export const refusedFilters = Object.entries(IMPURE_FILTERS).map(refused);
