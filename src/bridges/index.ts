import { existsSync } from "node:fs";
import type { Bridges } from "../compile/bridges.js";
import type { CompileConfig } from "../compile/config.js";
import { meter } from "../values/meter.js";
import { Gpg } from "./gpg.js";
import { SharedPlaintexts } from "./plaintexts.js";
import { saltOfPython } from "./probe.js";
import { PythonBridge } from "./python.js";

let shared: SharedPlaintexts | undefined;

/** Has every bridge of this process share what gpg decrypts with the `PlaintextKeeper` behind this socket. */
export function sharePlaintexts(descriptor: number): void {
  shared = new SharedPlaintexts(descriptor);
}

/**
 * Keep one for the life of a process: it holds the Python child and what gpg has decrypted.
 * @param onAlive Called before and after each wait for either. A compile blocks the event loop, so no timer could.
 */
export function createBridges(
  config: Pick<CompileConfig, "folder" | "gpgKeydir" | "limits">,
  onAlive: () => void = () => {},
): Bridges {
  const gpg = new Gpg(config.gpgKeydir, config.limits, onAlive, shared);
  const python = new PythonBridge(config.folder, onAlive);
  let hasSalt: boolean | undefined;
  return {
    python,
    hasSalt: () => (hasSalt ??= meter.offTheClock(() => saltOfPython() !== undefined)),
    decrypt: (block) => gpg.decrypt(block),
    keyringId: () => gpg.keyringId(),
    existsOutside: existsSync,
    close() {
      python.stop();
      gpg.close();
    },
  };
}
