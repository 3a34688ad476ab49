// Installs the dependencies, unless node_modules already holds what the lock file names.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function isInstalled([folder, { version, optional }]) {
  const manifest = `${folder}/package.json`;
  return existsSync(manifest) ? readJson(manifest).version === version : optional;
}

const packages = Object.entries(readJson("package-lock.json").packages).filter(([folder]) => folder !== "");
if (!packages.every(isInstalled)) {
  console.error("Installing the dependencies with `npm ci`.");
  const { status } = spawnSync("npm", ["ci", "--global=false", "--include=dev", "--ignore-scripts"], {
    stdio: ["ignore", 2, 2],
  });
  process.exit(status ?? 1);
}
