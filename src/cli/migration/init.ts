import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { reasonOf } from "../../sources/user-file.js";
import { Dict } from "../../values/dict.js";
import { printValue } from "../../values/print.js";
import { UsageError } from "../../values/usage-error.js";
import { dumpYaml } from "../../yaml/dump.js";
import { type MigrationChoices, planMigration } from "./plan.js";

const GUARD_FILES = fileURLToPath(new URL("../../../../saltext/guard", import.meta.url));

export interface InitFlags extends MigrationChoices {
  readonly config: string;
  readonly output?: string;
  readonly format: string;
}

export function init(options: InitFlags): void {
  const { config, shadow, master, warnings } = planMigration(options.config, options);
  const ours = section(
    "pillarline's config. Relative paths in it start at the folder that it is saved in.",
    config,
  );
  if (options.output) saveNew(options.output, ours);

  if (options.format === "json") {
    console.log(printValue(Dict.of({ config, shadow, master, warnings: [...warnings] })));
    return;
  }
  const sections = [
    ...(options.output ? [] : [ours]),
    section("On the master, first: shadow mode. Salt still compiles; the adapter logs what differs.", shadow),
    section(
      `On the master, to switch. Copy ${GUARD_FILES} to ${options.guardDir},\n# and put these in place of the options of the same names.`,
      master,
    ),
  ];
  process.stdout.write(sections.join("---\n"));
  for (const warning of warnings) console.error(`warning: ${warning}`);
}

function section(heading: string, options: Dict): string {
  return `# ${heading}\n${dumpYaml(options, { sortKeys: false, flowStyle: false, width: -1 })}`;
}

/** Only its owner may read it, since it holds whatever passwords the master's config does. */
function saveNew(path: string, text: string): void {
  try {
    writeFileSync(path, text, { flag: "wx", mode: 0o600 });
  } catch (error) {
    throw new UsageError(`${path}: cannot write the config: ${reasonOf(error)}`);
  }
  console.error(`Wrote pillarline's config to ${path}.`);
}
