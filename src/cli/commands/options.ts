import { InvalidArgumentError, Option } from "commander";

export const DEFAULT_DATA_DIR = ".pillarline";
export const DEFAULT_LISTEN = "127.0.0.1:8700";

export interface StoreFlags {
  readonly dataDir?: string | undefined;
}

export interface PrintFlags extends StoreFlags {
  readonly format: string;
}

export function storeOption(): Option {
  return new Option(
    "--data-dir <folder>",
    `without REDIS_URL, use the private Redis of the serve that runs on this folder (default: ${DEFAULT_DATA_DIR})`,
  );
}

export function configOption(): Option {
  return new Option("--config <file>", "a Salt master config").makeOptionMandatory();
}

export function inventoryOption(): Option {
  return new Option(
    "--inventory <file>",
    "JSON or YAML that maps each minion's id to its grains",
  ).makeOptionMandatory();
}

export function answersOption(): Option {
  return new Option(
    "--answers <file>",
    "YAML that lists what outside calls, such as vault.read_secret, give",
  );
}

export function seedOption(): Option {
  return new Option(
    "--inventory <file>",
    "minions and their grains, as JSON or YAML, to add to the stored inventory",
  );
}

export function formatOption(...formats: string[]): Option {
  return new Option("--format <format>", "how to print").choices(["text", ...formats]).default("text");
}

export function jobsOption(fewest: number): Option {
  return new Option("--jobs <n>", "render processes (default: one for each core, up to 8)").argParser(
    countParser(fewest),
  );
}

export function countParser(fewest: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,3}$/.test(text) && Number(text) >= fewest) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${fewest} to 999.`);
  };
}

export function runOption(description: string): Option {
  return new Option("--run <n>", description).argParser((text) => {
    if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
    throw new InvalidArgumentError("It must be the number of a run.");
  });
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

export function keepGoingOption(): Option {
  return new Option("--keep-going", "compile every minion, however much time is lost to limits");
}

export function checkoutOption(): Option {
  return new Option(
    "--checkout <folder>",
    "a clone of a git remote, for its working copy and unpushed commits",
  );
}

export function revisionOption(): Option {
  return new Option("--rev <revision>", "a branch, a tag or a commit, in place of the configured files");
}
