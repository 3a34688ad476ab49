import { valueError } from "./errors.js";
import { slotOf } from "./hash.js";
import { asInt, asNumber } from "./inspect.js";
import { LimitError, meter } from "./meter.js";
import { PyObject, Tuple, type Value } from "./value.js";

export class Range extends PyObject {
  readonly typeName = "range";
  private readonly count: number;

  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step = 1,
  ) {
    super();
    if (step === 0) throw valueError("the step of a range must not be zero");
    this.count = Math.max(0, Math.ceil((stop - start) / step));
    if (this.count > meter.limits.range_items) throw new LimitError("range_items", "the length of a range");
  }

  override length(): number {
    return this.count;
  }

  override iterate(): number[] {
    meter.stepItems(this.count);
    const items: number[] = [];
    for (let index = 0; index < this.count; index++) items.push(this.start + index * this.step);
    return items;
  }

  override getAttribute(name: string): Value | undefined {
    return name === "start" || name === "stop" || name === "step" ? this[name] : undefined;
  }

  override getItem(key: Value): Value | undefined {
    const index = asInt(key);
    if (typeof index !== "number" || index >= this.count || index < -this.count) return undefined;
    return this.start + (index < 0 ? index + this.count : index) * this.step;
  }

  override contains(item: Value): boolean {
    const index = (Number(asNumber(item)) - this.start) / this.step;
    return Number.isInteger(index) && index >= 0 && index < this.count;
  }

  override equals(other: Value): boolean {
    return other instanceof Range && slotOf(this) === slotOf(other);
  }

  override hashAs(): Tuple {
    return new Tuple(["range", this.count, this.count > 0 ? this.start : 0, this.count > 1 ? this.step : 0]);
  }

  override toRepr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? "" : `, ${this.step}`})`;
  }
}
