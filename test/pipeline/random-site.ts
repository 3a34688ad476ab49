// Small random trees, fleets and configs in which many minions share renders, and every kind of read matters.

export class RandomSite {
  private state: number;

  /** @param hasInputs Whether templates make outside calls, and masters send a pillar. */
  constructor(
    seed: number,
    private readonly hasInputs = false,
  ) {
    this.state = seed * 2654435761;
  }

  below(limit: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return (this.state >>> 8) % limit;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  some<T>(choices: readonly T[]): T[] {
    return choices.filter(() => this.below(2) === 0);
  }

  readonly ids = ["web1", "web2", "web3", "db1", "db2", "db3", "mq1", "mq2"];

  grains() {
    const all = {
      os: this.pick(["Debian", "Rocky"]),
      n: this.pick([1, "1", true, 2]),
      roles: this.some(["web", "db"]),
      site: { dc: this.pick(["ams", "fra"]) },
    };
    return Object.fromEntries(Object.entries(all).filter(() => this.below(6) > 0));
  }

  /** What one minion's master has: secrets by their path, and the pillar so far. */
  master() {
    const secrets = {
      a: this.pick([1, "1", { k: [2] }]),
      b: this.pick(["x", "y"]),
      next: this.pick(["a", "b"]),
    };
    const pillar = this.some([
      ["given", this.pick([1, 2])],
      ["unread", this.below(9)],
    ]);
    return { secrets, pillar: Object.fromEntries(this.hasInputs ? pillar : []) };
  }

  config() {
    return {
      pillar_roots: { base: ["over", "under"] },
      ext_pillar: [{ stack: "stack/main.cfg" }, { saltclass: [{ path: "sc" }] }],
      ext_pillar_first: this.below(2) === 0,
      pillar_merge_lists: this.below(2) === 0,
      pillar_source_merging_strategy: this.pick(["smart", "smart", "overwrite"]),
      region: this.pick(["eu", "us"]),
      pillarline: {
        brake: { enabled: false },
        salt_version: this.pick([3007, 3008]),
        allow_functions: this.hasInputs ? ["vault.*"] : [],
      },
    };
  }

  /** Files that always exist. */
  readonly fixed = [
    ...["top.sls", "a.sls", "b.sls", "c.sls", "lib.jinja", "data.yaml", "apps/x.sls"].map(
      (name) => `under/${name}`,
    ),
    "stack/main.cfg",
    "stack/one.yml",
    "stack/two.yml",
    "sc/classes/base.yml",
    "sc/classes/role/asks.yml",
    "over/README",
  ];

  /** Files that come and go. */
  readonly optional = [
    "over/a.sls",
    "over/lib.jinja",
    "over/maybe.txt",
    "under/apps/y.sls",
    "under/apps/z/init.sls",
    "under/hosts/web1.sls",
    "under/hosts/db1.sls",
    "stack/extra/web.yml",
    "stack/db2.yml",
    "sc/nodes/web1.yml",
    "sc/nodes/fra/db2.yml",
    "sc/nodes/fra/mq1.yml",
    "sc/classes/role/a.yml",
  ];

  content(path: string): string {
    const n = this.below(4);
    if (path.endsWith("top.sls")) return this.top();
    if (path.endsWith(".sls")) return this.sls(path);
    if (path.endsWith(".jinja")) return `{% set v = [${n}, grains.get('os')] %}`;
    if (path.endsWith("data.yaml")) return `k: ${n}\ndc: {{ salt['grains.get']('site:dc') }}\n`;
    if (path.endsWith(".cfg")) return "one.yml\ntwo.yml\nextra/*.yml\n{{ minion_id }}.yml\n";
    if (path === "stack/one.yml") return `tier: {{ __grains__.get('os', 'none') }}-${n}\nl: [${n}]\n`;
    if (path === "stack/two.yml" && this.hasInputs) return `got${n}: {{ pillar.get('given') }}\n`;
    if (path.startsWith("stack/"))
      return `s${n}: {{ stack.tier }}\nseen: {{ pillar.get('app', {}) | length }}\nl: [${n}]\n`;
    if (path.startsWith("sc/nodes/")) return `classes: [base, 'role.*']\npillars: {name: n${n}, l: [${n}]}\n`;
    if (path === "sc/classes/role/asks.yml")
      return "pillars: {asked: {{ __salt__['pillar.get']('app') | tojson }} }\n";
    if (path.startsWith("sc/")) return `pillars: {c${n}: '\${name}', was: {{ __pillar__.name }} }\n`;
    return `text${n}`;
  }

  /** An edit that changes no data, or only that of some minions. */
  retouch(path: string, text: string): string {
    const isTop = path.endsWith("top.sls");
    const last = text.match(/^ {2}'L@/gm)?.length ?? 0;
    if (isTop && this.below(3) > 0) {
      const target = this.pick([
        this.pick(this.ids),
        `${this.pick(this.ids)} and G@n:1`,
        "none or I@tier:D*",
      ]);
      return `${text}  'L@x${last},${target}': [${this.pick(["b", "c"])}]\n`;
    }
    const forSome = text.replace(/(?<=== ')\w*(?=' }})/, this.pick(["Debian", "Rocky", "web2", "db3"]));
    if (forSome !== text && this.below(2) === 0) return forSome;
    return /\.(sls|ya?ml)$/.test(path) ? this.pick(["# c\n", "\n\n"]) + text : `{# c #}${text}`;
  }

  private top(): string {
    const targets = this.some([
      "'G@os:Debian': [b]",
      "'web*': [c]",
      "'G@roles:db and not mq*': ['apps.*']",
      "'I@tier:R*': [c]",
      "'mq2': [7]",
    ]);
    const own = "'{{ grains.id }}': [{ignore_missing: true}, hosts.{{ grains.id }}]";
    return `base:\n${["'*': [a]", ...targets, own].map((line) => `  ${line}\n`).join("")}`;
  }

  private sls(path: string): string {
    const values = [
      "{{ grains.get('n') | tojson }}",
      "{{ 'os' in grains }}",
      "{{ grains | length }}",
      "{{ salt['grains.get']('roles', []) | tojson }}",
      "{{ salt['match.glob']('web*') }}",
      "{{ opts.id }}",
      "{{ opts.region }}",
      "{{ pillar.get('tier') }}",
      "{{ salt['pillar.get']('tier') }}",
      "{{ salt['pillar.file_exists']('maybe.txt') }}",
      "{{ salt['file.find'](opts.pillar_roots.base[1] ~ '/apps', print='name') }}",
      "{{ salt['file.readdir'](opts.pillar_roots.base[0]) }}",
      "{{ salt['cp.get_file_str'](opts.pillar_roots.base[0] ~ '/maybe.txt') }}",
      "{% do salt['config.get']('roles', []).append('y') %}{{ salt['grains.get']('roles') }}",
      "{{ port | default(0) }}",
      "{% from 'lib.jinja' import v %}{{ v | tojson }}",
      "{% import_yaml 'data.yaml' as d %}{{ d | tojson }}",
      "{% include 'maybe.txt' ignore missing %}",
      "{% do grains.get('roles', []).append('x') %}{{ grains.get('roles') }}",
      "{{ grains.site.dc }}",
      `[${this.below(3)}]`,
    ];
    const calls = ["'a'", "'b'", "salt['vault.read_secret']('next')"].map(
      (path) => `{{ salt['vault.read_secret'](${path}) | tojson }}`,
    );
    if (this.hasInputs) values.push(...calls, ...calls, ...calls);
    const includes = path.endsWith("/a.sls")
      ? this.some(["b", "'apps.*'", `{c: {key: k, defaults: {port: ${this.below(3)}}}}`])
      : [];
    const keys = this.some(["p", "q", "r"]).map((key) => `  ${key}: ${this.pick(values)}\n`);
    const forSome = this.pick([
      "",
      `  is_${path.slice(-5, -4)}: {{ grains.get('os') == '' }}\n`,
      `  is_${path.slice(-5, -4)}: {{ grains.get('os') == '' }}\n`,
      "  me: {{ grains.id == '' }}\n",
    ]);
    const alias = this.below(5) === 0;
    return `include: [${includes.join(", ")}]\napp:${alias ? " &app" : ""}\n  by: {{ sls }}\n${keys.join("")}${forSome}${alias ? "twin: *app\n" : ""}`;
  }
}
