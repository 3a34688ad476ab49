import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openGpgHome } from "../../src/bridges/keyring.js";
import { scratch } from "../sources/scratch.js";
import { writeFiles } from "../support/git.js";

it("shares no lock on keyboxd's database with another user of the key folder", () => {
  const keydir = scratch();
  writeFiles(keydir, { "public-keys.d/pubring.db": "keys", "public-keys.d/pubring.db.lock": "theirs" });
  const home = openGpgHome(keydir);
  onTestFinished(() => home.close());
  const database = join(home.path, "public-keys.d");
  expect(readdirSync(database)).toEqual(["pubring.db"]);
  expect(readFileSync(join(database, "pubring.db"), "utf8")).toBe("keys");
  writeFileSync(join(database, "pubring.db.lock"), "ours");
  expect(readFileSync(join(keydir, "public-keys.d/pubring.db.lock"), "utf8")).toBe("theirs");
});
