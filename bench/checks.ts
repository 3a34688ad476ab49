import { cpSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { time } from "./measure.js";
import { atMost, figure, report } from "./report.js";
import { withService } from "./served-fleet.js";
import { ONE_HOST } from "./service.js";
import { emptyFolder, flagsFor, fleet, ONE_CORE, PILLARLINE, type Settings, writeFile } from "./setup.js";

const FILE = "_checks/fleet.yaml";
const object = (required: string[], properties: object) => ({ type: "object", required, properties });
const text = (pattern: string) => ({ type: "string", pattern });

/** Eight schemas, seven assertions, three unique values and two guarded files, for a `roles` fleet. */
const CHECKS = JSON.stringify(
  [
    { schema: { required: ["motd", "ssh", "users"], additionalProperties: { type: "object" } } },
    {
      key: "network",
      schema: object(["hostname"], { addresses: { minItems: 1, items: text("^10\\.[\\d.]+/24$") } }),
    },
    { key: "monitoring", schema: object(["target"], { stage: { enum: ["prod", "staging", "dev"] } }) },
    { key: "logging", schema: object(["relay"], { relay: text("^log\\.") }) },
    { key: "sysctl", schema: object([], { "vm.min_free_kbytes": { type: "integer", minimum: 1024 } }) },
    { key: "packages", schema: object(["manager"], { manager: { enum: ["apt", "dnf"] } }) },
    { key: "users", schema: { propertyNames: text("^user"), additionalProperties: { type: "object" } } },
    {
      key: "web:firewall",
      target: "web*",
      schema: { additionalProperties: object(["port"], { port: { maximum: 65535 } }) },
    },
    { assert: "pillar.motd.revision >= 0" },
    { assert: "pillar.monitoring.stage == grains.stage" },
    { assert: "pillar.network.hostname == grains.host" },
    { assert: "pillar.monitoring.target.endswith(':9100')" },
    { assert: "pillar.users | length > 0" },
    { assert: "pillar.packages.manager == 'apt'", target: "G@os_family:Debian" },
    { assert: "pillar.api.workers <= 32", target: "G@roles:api" },
    { unique: "network:hostname" },
    { unique: "network:addresses:0" },
    { unique: "monitoring:target" },
    { file: "roles/vault/*", only: "vault*" },
    { file: "sites/*/audit.sls", only: "G@stage:prod" },
  ].map((check, n) => ({ name: `check ${n + 1}`, ...check })),
);

export async function withChecks({ minions, seed, repeats }: Settings): Promise<void> {
  const folder = emptyFolder("checked");
  cpSync(fleet("roles", minions, seed), folder, { recursive: true });
  writeFile(join(folder, "pillar", FILE), CHECKS);
  const [compile, check] = ["compile", "check"].map(
    (name) => time([...ONE_CORE, ...PILLARLINE, name, ...flagsFor(folder)], devNull, { repeats }).seconds,
  ) as [number, number];
  report(
    "`check` with 20 checks, one core",
    `${figure(check)} s, ${figure(check / compile)} times \`compile\``,
    atMost(check / compile, 1.5),
  );

  await withService(minions, seed, async (service) => {
    await service.start();
    const plain = await service.push(ONE_HOST, 9);
    const added = await service.pushFiles({ [FILE]: CHECKS });
    const { rewritten } = await service.lastRun();
    report(
      "A push that adds them",
      `${rewritten} records rewritten in ${figure(added.seconds)} s`,
      atMost(rewritten, 0),
    );
    const ratio = (await service.push(ONE_HOST, 9)).seconds / plain.seconds;
    report(
      "… and then one host's file",
      `${figure(ratio)} times its ${figure(plain.seconds)} s with none`,
      atMost(ratio, 1.5),
    );
  });
}
