import { resolve } from "node:path";
import type { Logger } from "pino";
import { type Config, loadConfig } from "../config/load.js";
import type { ConfigSources } from "../config/master-file.js";
import { packageVersion } from "../sources/version.js";
import type { Cipher } from "../store/encryption/cipher.js";
import { FORMAT } from "../store/keys.js";
import type { Store } from "../store/store.js";
import { EnvironmentNames } from "./environment-names.js";

export const VERSION = packageVersion();

/** A loaded config, and what follows from it. */
export interface Setup {
  readonly configPath: string;
  readonly config: Config;
  /** Equal in two processes exactly when they would store the same records, under the same key. */
  readonly configDigest: string;
  /** The environments that are compiled for the whole inventory. */
  readonly ahead: readonly string[];
  readonly names: EnvironmentNames;
}

/** What each part of the pipeline works with. */
export interface Context extends Setup {
  readonly store: Store;
  readonly redisUrl: string;
  readonly mayStoreSecrets: boolean;
  readonly log: Logger;
}

export function digestOfConfig(config: Config, cipher: Cipher): string {
  return cipher.digest(JSON.stringify([VERSION, FORMAT, config.digest, config.settings.serve_last_good]));
}

export function loadSetup(configPath: string, cipher: Cipher, sources?: ConfigSources): Setup {
  const config = loadConfig(configPath, sources);
  const names = new EnvironmentNames(config);
  return {
    configPath: resolve(configPath),
    config,
    configDigest: digestOfConfig(config, cipher),
    ahead: names.ahead,
    names,
  };
}
