import { z } from "zod";
import { WARNING_NAMES } from "../checks/warnings/names.js";
import { TOLERABLE_CODES } from "../compile/compilation.js";
import { DEFAULT_LIMITS, type Limits } from "../values/meter.js";
import { SALT_VERSIONS } from "../values/salt-version.js";
import { serviceSettings } from "./service-settings.js";

const names = z.array(z.string().min(1)).default([]);

const limits = Object.fromEntries(
  Object.entries(DEFAULT_LIMITS).map(([name, value]) => [
    name,
    (name.endsWith("seconds") ? z.number() : z.int()).positive().default(value),
  ]),
) as Record<keyof Limits, z.ZodDefault<z.ZodNumber>>;

/** The settings that can change a result, and so count towards the config's digest. */
export const compileSettings = {
  salt_version: z.coerce.number().pipe(z.literal(SALT_VERSIONS)).default(SALT_VERSIONS[0]),
  limits: z.strictObject(limits).prefault({}),
  tolerate: z.array(z.enum(TOLERABLE_CODES)).default([]),
  allow_paths: names,
  allow_functions: names,
  pure_functions: names,
  leave_to_master: names,
  trusted_remotes: names,
  checks: names,
};

const git = z.strictObject({
  /** Certificates to trust for https remotes, in place of the usual ones. */
  ca_file: z.string().min(1).optional(),
  /** Host keys to trust for ssh remotes, in place of the user's and the system's. */
  known_hosts: z.string().min(1).optional(),
  /** With either, the service takes only commits and tags that one of these keys has signed. */
  allowed_signers: z.string().min(1).optional(),
  signing_keys: z.string().min(1).optional(),
  /** How long a remote may stay silent. */
  timeout_seconds: z.number().positive().max(86_400).default(30),
  /** How long a remote may take over one fetch, however steadily it sends. */
  deadline_seconds: z.number().positive().max(86_400).default(600),
});

/** Everything under `pillarline:`. */
export const settingsSchema = z.strictObject({
  ...compileSettings,
  ignore_warnings: z.array(z.enum(WARNING_NAMES)).default([]),
  git: git.prefault({}),
  ...serviceSettings,
});

export type Settings = z.output<typeof settingsSchema>;
