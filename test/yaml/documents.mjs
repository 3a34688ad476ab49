// Seeded YAML texts for fuzzing: tidy ones as people write them, wild ones, and damaged copies of either.

const WORDS = ["a", "b", "c", "key", "port", "name", "web-1", "x_y", "two words", "é", "東京", "😀"];
const TYPED =
  `0 1 -1 +7 10 010 0644 08 00 0_ 0_8 -010 1_000 0x1F 0x_ 0b11 -0b1 0o7 22:22 1:30.5 02:30 1.0 1. .5 -.5
  1e3 1.0e+3 .inf -.INF .nan 9007199254740993 123456789012345 -0 -0.0 yes No ON off y true False TRUE tRUE ~ null Null None
  2024-02-29 2023-02-29 2024-02-29T08:05:00Z 2024-2-9t8:05:00.50-1:30
  1.2.3 10.0.0.0/8 30s = << /var/lib http://h:80/p?q=1#f a#b a:b ::1 -x ?x :x --- ... --x
  a,b a[0] {x} a? it's a"b a\\n 50% a* a& a! a| a> a- a: - *`.split(/\s+/);
const ESCAPES = String.raw`\n \t \\ \" \/ \x41 \u00e9 \U0001F600 \ud83d \0 \e \_ \N \L \d \' \x4`.split(" ");
const TAGS =
  `!!str !!int !!float !!bool !!null !!binary !!map !!seq !!set !!pairs !!omap !!timestamp ! !x !!merge
  !<tag:yaml.org,2002:str> !!python/unicode !e!str !!%73tr !aggregate !aggregate !reset`.split(/\s+/);
const NOISE = [
  ..."    \n\n\n\t\t::--,[]{}#&*!|>'\"%@`?\\.+0129a=~".split(""),
  ..."\r\u0085\u2028\u2029\ufeff\u00a0\u001b\u007f".split(""),
  ...": |- |? | #|\r\n|\n |\n  |\n\n|\n---\n|\n...\n|--- |&a |*a|<<: |!!str |''|\\\n".split("|"),
];
const PREFIXES = [
  "---\n",
  "--- ",
  "# c\n\n",
  "%YAML 1.1\n---\n",
  "%TAG !e! tag:yaml.org,2002:\n---\n",
  "\ufeff",
];

export class Documents {
  anchors = [];
  wild = false;

  constructor(seed) {
    this.state = seed;
  }

  /** A whole number from 0 to just under `limit`. */
  below(limit) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  pick = (items) => items[this.below(items.length)];
  oneIn = (count) => this.below(count) === 0;
  rarely = (count) => this.oneIn(this.wild ? count : count * 12);
  some = (most, make) => Array.from({ length: 1 + this.below(most) }, make);

  next() {
    if (this.oneIn(10)) return this.some(12, () => this.pick(this.oneIn(3) ? WORDS : NOISE)).join("");
    const text = this.document(this.oneIn(2));
    return this.oneIn(2) ? text : this.damage(text);
  }

  document(wild) {
    this.wild = wild;
    this.anchors = [];
    const body = this.block(this.oneIn(10) ? 2 : 0, 0);
    const end = this.oneIn(6) ? this.pick(["", "\n\n", "\n  ", "\n...\n", "\n# c"]) : "\n";
    return (this.oneIn(8) ? this.pick(PREFIXES) : "") + body + end;
  }

  /** Few keys, so that they repeat, and yamlex's tags. */
  yamlex() {
    if (this.oneIn(4)) return this.next();
    const tag = (odds) => (this.oneIn(odds) ? this.pick(["!aggregate ", "!aggregate ", "!reset "]) : "");
    const pair = (depth) => `${tag(8)}${this.pick(["a", "b", "c"])}: ${node(depth + 1)}`;
    const node = (depth) => {
      if (depth > 2 || this.oneIn(3)) return tag(2) + this.pick(["1", "2", "x", "~", "010", "'1'", "1.5"]);
      if (this.oneIn(2)) return `${tag(2)}[${this.some(2, () => node(depth + 1)).join(", ")}]`;
      return `${tag(2)}{${this.some(3, () => pair(depth)).join(", ")}}`;
    };
    return this.some(4, () => pair(0)).join("\n");
  }

  /** Any text, for the writer to quote and wrap. */
  prose() {
    const piece = () =>
      this.pick(this.pick([WORDS, WORDS, TYPED, [" ", " ", " ", "  ", "\n"], [" "], NOISE]));
    const word = () => this.pick(WORDS.slice(0, -1)) + this.pick([" ", " ", " ", " ", ""]);
    return this.some(this.pick([1, 3, 40]), () => (this.oneIn(this.wild ? 1 : 12) ? piece() : word())).join(
      "",
    );
  }

  /** A valid document whose values are hard to write. */
  data(depth = 0) {
    this.wild = this.oneIn(2);
    const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const text = () => JSON.stringify(this.prose()).replace(/[\x7f-\x9f\u2028\u2029]/g, escape);
    const rare = [
      "[]",
      "{}",
      "1.0e+17",
      "1.5e-7",
      "!!set {1, 2}",
      `!!binary ${"aGVs".repeat(this.below(30))} `,
    ];
    if (depth > 3 || this.oneIn(2)) return this.oneIn(8) ? this.pick(rare) : text();
    if (this.oneIn(2)) return `[${this.some(4, () => this.data(depth + 1)).join(", ")}]`;
    return `{${this.some(3, () => `? ${text()}: ${this.data(depth + 1)}`).join(", ")}}`;
  }

  damage(text) {
    const characters = Array.from(text);
    this.some(3, () => {
      const insert = this.oneIn(4) ? [] : [this.pick(NOISE)];
      characters.splice(this.below(characters.length + 1), this.below(2), ...insert);
    });
    return characters.join("");
  }

  block(indent, depth) {
    const isList = this.oneIn(depth === 0 ? 10 : 3);
    const margin = " ".repeat(indent);
    const entries = this.some(depth === 0 ? 4 : 3, () => {
      const before = this.oneIn(10) ? this.pick(["\n", "# c\n", `${margin}  # c\n`, "   \n"]) : "";
      return before + margin + (isList ? this.item(indent, depth) : this.pair(indent, depth));
    });
    return entries.join("\n");
  }

  item(indent, depth) {
    if (depth < 3 && this.oneIn(3)) return `- ${this.block(indent + 2, depth + 1).trimStart()}`;
    return `-${this.value(indent, depth)}`;
  }

  pair(indent, depth) {
    if (this.anchors.length > 0 && this.oneIn(4))
      return `<<: ${this.oneIn(3) ? `[${this.alias()}, ${this.alias()}]` : this.alias()}`;
    if (this.rarely(15))
      return `? ${this.scalar(indent)}\n${" ".repeat(indent)}:${this.value(indent, depth)}`;
    return `${this.key()}${this.oneIn(15) ? " " : ""}:${this.value(indent, depth)}`;
  }

  key() {
    return this.oneIn(6) ? this.properties() + this.scalar(0) : this.pick(WORDS) + this.below(6);
  }

  value(indent, depth) {
    const comment = this.oneIn(10) ? this.pick([" # c", "  ", " #: c"]) : "";
    if (this.anchors.length > 0 && this.oneIn(8)) return ` ${this.alias()}`;
    if (this.oneIn(15)) return comment;
    if (depth < 3 && this.oneIn(3)) {
      const block = this.block(indent + this.pick([0, 1, 2, 2, 2, 4]), depth + 1);
      return ` ${this.properties(3)}`.trimEnd() + `${comment}\n${block}`;
    }
    const gap = this.oneIn(15) ? `\n${" ".repeat(indent + this.below(3))}` : this.gap(indent + 2);
    if (this.oneIn(8)) return gap + this.properties() + this.blockScalar(indent);
    const node = this.oneIn(4) ? this.flow(indent, depth) : this.scalar(indent);
    return gap + this.properties() + node + comment;
  }

  gap(indent) {
    if (!this.rarely(5)) return " ";
    const margin = " ".repeat(this.below(indent + 4));
    return this.pick(["  ", "\t", `\n${margin}`, `\n${margin}`, `\n\n${margin}`, ` # c\n${margin}`]);
  }

  properties(odds = 12) {
    const tag = this.rarely(12) ? `${this.pick(TAGS)} ` : "";
    if (!this.rarely(odds)) return tag;
    this.anchors.push(`n${this.anchors.length}`);
    return this.oneIn(2) ? `&${this.anchors.at(-1)} ${tag}` : `${tag}&${this.anchors.at(-1)} `;
  }

  alias() {
    return `*${this.pick(this.anchors)}`;
  }

  scalar(indent) {
    const word = () => this.pick(this.oneIn(2) ? WORDS : TYPED);
    const words = (make) => (this.oneIn(4) ? make() + this.gap(indent) + make() : make());
    if (this.oneIn(6)) return `'${words(word).replaceAll("'", "''")}'`;
    if (this.oneIn(5)) return `"${words(() => (this.oneIn(5) ? this.pick(ESCAPES) : word()))}"`;
    return words(word);
  }

  flow(indent, depth) {
    const isMap = this.oneIn(2);
    const node = () =>
      this.properties() + (depth < 3 && this.oneIn(5) ? this.flow(indent, depth + 1) : this.scalar(indent));
    const entry = () => {
      if (isMap === this.rarely(6)) return node();
      return `${this.rarely(10) ? "? " : ""}${this.key()}:${this.rarely(8) ? "" : this.gap(indent)}${node()}`;
    };
    const entries = this.oneIn(10) ? "" : this.some(3, entry).join(`,${this.gap(indent)}`);
    const edge = () => (this.oneIn(4) ? this.gap(indent) : "");
    const inside = edge() + entries + (this.oneIn(10) ? "," : "") + edge();
    return isMap ? `{${inside}}` : `[${inside}]`;
  }

  blockScalar(indent) {
    const header = this.pick(["|", "|", ">"]) + this.pick(["", "", "", "", "-", "-", "+", "2", "-1", " # c"]);
    const line = () =>
      this.pick(["", "", "", "", " ", "\t", "# "]) + this.pick(["", ...WORDS, "k: v", "aGk="]);
    const margin = () => " ".repeat(this.oneIn(12) ? this.below(indent + 2) : indent + 2);
    return [header, ...this.some(4, () => (this.oneIn(6) ? "" : margin() + line()))].join("\n");
  }
}
