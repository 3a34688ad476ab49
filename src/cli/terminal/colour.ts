const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export const PLAIN: Paint = (_colour, text) => text;
export const COLOURED: Paint = (colour, text) => text && `\x1b[${CODES[colour]}m${text}\x1b[0m`;

export function isTerminal({ isTTY }: { isTTY?: boolean }): boolean {
  return isTTY === true && process.env.TERM !== "dumb";
}

export function wantsColour(stream: { isTTY?: boolean }): boolean {
  return isTerminal(stream) && !process.env.NO_COLOR;
}

export function paintFor(stream: { isTTY?: boolean }): Paint {
  return wantsColour(stream) ? COLOURED : PLAIN;
}
