import { meter } from "./meter.js";

/**
 * Python's lenient decoding: it skips foreign characters and stray padding, and ends at the first complete
 * padding. Gives `undefined` if the padding is short, which `Buffer.from` alone would let pass.
 */
export function bytesFromBase64(text: string): Buffer | undefined {
  meter.stepText(text.length);
  let digits = "";
  for (const [, run = "", padding = ""] of text.replace(/[^A-Za-z\d+/=]+/g, "").matchAll(/([^=]+)(=*)/g)) {
    meter.step();
    digits += run;
    const spare = digits.length % 4;
    if (spare >= 2 && spare + padding.length >= 4) return Buffer.from(digits, "base64");
  }
  return digits.length % 4 === 0 ? Buffer.from(digits, "base64") : undefined;
}

/** MIME's form: lines of 76 characters, each ending in a line break. */
export function inMimeLines(base64: string): string {
  return base64.replace(/.{1,76}/g, "$&\n");
}
