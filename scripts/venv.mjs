// node scripts/venv.mjs NAME: makes .tools/NAME if it is missing or out of date, and prints its bin folder.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const REQUIREMENTS = {
  python: [
    "ruff==0.17.8",
    "mypy==2.5.0",
    "pytest==9.2.0",
    "PyYAML==6.*",
    "types-PyYAML==6.*",
    "cryptography",
  ],
  reclass: ["reclass-rs==0.*"],
  "salt-3007": ["salt==3007.*", "gitpython", "cryptography", "saltext-vault==1.*"],
  "salt-3008": ["salt==3008.*", "gitpython", "cryptography", "saltext-vault==1.*"],
};

const name = process.argv[2];
const requirements = REQUIREMENTS[name];
if (!requirements) throw new Error(`name one of: ${Object.keys(REQUIREMENTS).join(", ")}`);

const folder = fileURLToPath(new URL(`../.tools/${name}`, import.meta.url));
const stampFile = join(folder, "installed.txt");
// A virtual environment holds its own path, so one that has moved is out of date.
const stamp = [folder, ...requirements].join("\n");

if (!existsSync(stampFile) || readFileSync(stampFile, "utf8") !== stamp) {
  console.error(`Installing ${requirements.join(", ")} into ${folder}.`);
  const toStderr = { stdio: ["ignore", 2, 2] };
  execFileSync(process.env.PYTHON || "python3", ["-m", "venv", "--clear", folder], toStderr);
  execFileSync(
    join(folder, "bin/pip"),
    ["install", "-q", "--disable-pip-version-check", ...requirements],
    toStderr,
  );
  writeFileSync(stampFile, stamp);
}
console.log(join(folder, "bin"));
