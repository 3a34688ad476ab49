// node test/fuzz/long-run.mjs [TEXTS] [SEED]: fuzzes each built parser, and exits 1 on a crash or on a second of CPU for one text.
import { damaged, parsers, randomFrom } from "./parsers.mjs";

const [count = 200_000, seed = 2] = process.argv.slice(2).map(Number);
const all = await parsers((path) => import(`../../dist/src/${path}.js`));
const cpuSeconds = () => process.cpuUsage().user / 1e6;

for (const [name, [samples, takes]] of Object.entries(all)) {
  const random = randomFrom(seed);
  let [taken, faults] = [0, 0];
  for (let round = 0; round < count; round++) {
    const text = damaged(samples, random);
    const started = cpuSeconds();
    try {
      taken += Number(takes(text));
      if (cpuSeconds() - started > 1)
        throw new Error(`slow on ${JSON.stringify(text.replace(/([^]{1,4}?)\1{99,}/, "«$1…»"))}`);
    } catch (error) {
      console.error(name, error.message, error.cause?.stack ?? "");
      faults++;
      process.exitCode = 1;
    }
  }
  console.log(`${name}: ${count} texts, ${taken} taken, ${faults} crashes or hangs`);
}
