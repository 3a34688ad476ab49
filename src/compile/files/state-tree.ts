import { posix } from "node:path";
import { RenderError } from "../../values/errors.js";
import type { Selection } from "../selection.js";
import { DYNAMIC_REF } from "./git-plan.js";

/**
 * The absolute paths at which the master looks for `salt://<address>`, in order. Asking for more throws
 * where Salt would go on to another backend, such as gitfs, so that a file there is never taken for absent.
 */
export function* statePaths(
  { config, options }: Selection,
  address: string,
  saltenv: string,
): Generator<string> {
  const [path = "", env = saltenv] = address.split("?saltenv=");
  for (const backend of options.names("fileserver_backend")) {
    if (backend !== "roots") {
      const message = `'salt://${path}' may be in the fileserver backend '${backend}', and only file_roots can be read`;
      throw new RenderError("outside-tree", message);
    }
    const dynamic = config.fileRoots.get(DYNAMIC_REF)?.map((root) => root.replaceAll(DYNAMIC_REF, () => env));
    for (const root of config.fileRoots.get(env) ?? dynamic ?? []) yield posix.join(root, path);
  }
}
