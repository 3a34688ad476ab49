import { meter } from "../values/meter.js";
import { TextBuilder } from "./text-builder.js";

const LOW_SURROGATES = /[\udc00-\udfff]/g;

/** The text written so far, and the place in its last line. */
export class Output {
  readonly text = new TextBuilder();
  /** In code points. */
  column = 0;
  /** The line holds only indentation, which a `-`, `?` or `:` that opens a block entry counts as. */
  inMargin = true;
  /** The last block scalar kept its empty lines, so the document must mark its end. */
  isOpenEnded = false;
  private needsSpace = false;

  constructor(readonly width: number) {}

  get isPastWidth(): boolean {
    return this.column > this.width;
  }

  /** Adds text that holds no line break. */
  write(text: string): void {
    this.append(text);
    this.column += text.length - (text.match(LOW_SURROGATES)?.length ?? 0);
    this.inMargin = false;
    this.needsSpace = true;
  }

  /** Adds text, with a space before it where one is needed. */
  word(text: string): void {
    this.write(this.needsSpace ? ` ${text}` : text);
  }

  openBracket(bracket: string): void {
    this.word(bracket);
    this.needsSpace = false;
  }

  openEntry(indicator: string, indent: number): void {
    this.moveTo(indent);
    this.write(indicator);
    this.inMargin = true;
  }

  endLine(lineBreaks = "\n"): void {
    this.append(lineBreaks);
    this.column = 0;
    this.inMargin = true;
    this.needsSpace = false;
  }

  /** Goes to a column: on this line if it is still in its margin, or else on the next. */
  moveTo(indent: number): void {
    if (!this.inMargin || this.column + Number(this.needsSpace) > indent) this.endLine();
    this.append(" ".repeat(indent - this.column));
    this.column = indent;
    this.needsSpace = false;
  }

  private append(text: string): void {
    meter.checkText(this.text.length + text.length);
    meter.stepText(text.length);
    this.text.add(text);
  }
}
