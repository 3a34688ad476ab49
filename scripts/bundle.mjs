// Joins the built modules into a few files. Loading some 400 of them one by one took most of a short command's time.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { build } from "rolldown";

const FOLDER = "dist/bundle";
/** Beside FOLDER, so that the same relative URLs serve both. */
const LIBRARY_FOLDER = "dist/library";
const LAUNCHER = "dist/src/cli/launcher.js";

/** Each program's source, and the file that starts it. */
const PROGRAMS = {
  main: "src/cli/main",
  "compile-child": "src/cli/compile/child",
  "render-process": "workers/render-process",
};

/** The libraries that `compile` loads, with their own dependencies. The others stay in node_modules. */
const INLINED = /^(commander|entities|fastest-levenshtein|isomorphic-git$|nunjucks|zod)(\/|$)/;

const isPackage = (id) => /^[@\w]/.test(id);
const isOurs = (file) => file !== undefined && !relative(".", file).split(sep).includes("node_modules");
const pathFrom = (folder, file) => relative(folder, file).replaceAll(sep, "/");

/** Lua, Python and web files are found from `import.meta.url`, so it goes on naming the module's own place. */
const keepModuleUrls = {
  name: "keep-module-urls",
  transform(code, id) {
    if (!isOurs(id) || !code.includes("import.meta.url")) return null;
    const built = pathFrom(FOLDER, resolve("dist", relative(".", id).replace(/\.ts$/, ".js")));
    return code.replaceAll("import.meta.url", `new URL(${JSON.stringify(built)}, import.meta.url).href`);
  },
};

const OUR_SOURCES = {
  platform: "node",
  resolve: { extensionAlias: { ".js": [".ts", ".js"] } },
  plugins: [keepModuleUrls],
};
const COMMENTS = { legal: true, annotation: false, jsdoc: false };

export async function bundle() {
  rmSync(FOLDER, { recursive: true, force: true });
  await build({
    ...OUR_SOURCES,
    input: Object.fromEntries(Object.entries(PROGRAMS).map(([name, path]) => [name, `${path}.ts`])),
    external: (id, importer) => isPackage(id) && isOurs(importer) && !INLINED.test(id),
    output: {
      dir: FOLDER,
      format: "cjs",
      strict: true,
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
      comments: COMMENTS,
    },
  });
  execFileSync(process.execPath, ["scripts/bytecode.mjs", FOLDER], { stdio: "inherit" });
  for (const [name, path] of Object.entries(PROGRAMS)) {
    const starter = `dist/${path}.js`;
    const [launcher, chunk] = [LAUNCHER, `${FOLDER}/${name}.cjs`].map((file) =>
      pathFrom(dirname(starter), file),
    );
    writeFileSync(
      starter,
      `#!/usr/bin/env node\nimport { launch } from "./${launcher}";\nlaunch(import.meta.dirname, "${chunk}");\n`,
    );
    chmodSync(starter, 0o755);
  }
}

/** What the package exports, as an ES module. Its dependencies stay in node_modules. */
export function bundleLibrary() {
  rmSync(LIBRARY_FOLDER, { recursive: true, force: true });
  return build({
    ...OUR_SOURCES,
    input: "src/library/index.ts",
    external: (id, importer) => isPackage(id) && isOurs(importer),
    output: { dir: LIBRARY_FOLDER, format: "esm", comments: COMMENTS },
  });
}
