import type { Tone } from "./states.js";

export interface Bar {
  readonly name: string;
  readonly value: number;
  readonly tone: Tone;
  readonly link: string;
}

interface Props {
  readonly title: string;
  /** Oldest first. */
  readonly bars: readonly Bar[];
  readonly format: (value: number) => string;
}

/** A few bars keep a modest width, and leave room for those to come. */
const FEWEST_SLOTS = 24;

/** The table beside a plot has the same facts and links, so the bars stay out of the tab order. */
export function Plot({ title, bars, format }: Props) {
  const top = roundUp(Math.max(1, ...bars.map(({ value }) => value)));
  const slot = 100 / Math.max(FEWEST_SLOTS, bars.length);
  return (
    <figure class="plot card padded">
      <figcaption>{title}</figcaption>
      <div class="scale">
        <span>{format(top)}</span>
        <span>0</span>
      </div>
      <svg aria-hidden="true">
        {["0%", "50%", "100%"].map((y) => (
          <line key={y} x2="100%" y1={y} y2={y} />
        ))}
        {bars.map(({ name, value, tone, link }, index) => {
          const height = Math.max(2, (value / top) * 100);
          const across = { x: `${index * slot}%`, width: `${slot * 0.75}%` };
          return (
            <a key={name} href={link} class={tone} tabindex={-1}>
              <title>{`${name}: ${format(value)}`}</title>
              <rect {...across} class="reach" height="100%" />
              <rect {...across} y={`${100 - height}%`} height={`${height}%`} />
            </a>
          );
        })}
      </svg>
      <div class="span">
        <span>{bars.length > 1 ? `${bars[0]?.name} to ${bars.at(-1)?.name}` : bars[0]?.name}</span>
      </div>
    </figure>
  );
}

/** To 1, 2 or 5 times a power of ten. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 5].find((step) => step * unit >= value) ?? 10);
}
