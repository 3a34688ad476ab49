# git_pillar set-ups. tools/record-git-pillar.py writes what Salt gives for each to git-pillar.jsonl.
#
# A repo is a list of steps: a commit to a branch (a new one starts at the last commit), or a tag of the
# last commit. In a config, `$REPOS` is the URL of the folder that holds the repos, and `$CASE` that folder.
# `fails` marks a deliberate difference: Salt lets the set-up pass, and we fail with that code.

repos:
  main:
    - branch: master
      files:
        top.sls: |
          {{ saltenv }}:
            '*': [common]
            'web*': [web]
        common.sls: |
          {% from "version.jinja" import version %}
          version: {{ version }}
          seen: {main-{{ version }}: {{ saltenv }}}
          types: {float: 1.0, big: 12345678901234567890, text: '007', none: null}
          order: [main-{{ version }}]
        version.jinja: "{% set version = 'v1' %}"
        web/init.sls: "web: {port: 80}"
    - tag: v1
    - tag: twin
    - branch: master
      files: {version.jinja: "{% set version = 'v2' %}"}
    - {tag: v2, annotated: true}
    - branch: twin
      files: {version.jinja: "{% set version = 'twin-branch' %}"}
    - branch: dev
      files: {version.jinja: "{% set version = 'dev' %}", web/init.sls: "web: {debug: true, port: 8080}"}
    - branch: feature/x
      files: {version.jinja: "{% set version = 'feature' %}"}
    - branch: master
      files: {version.jinja: "{% set version = 'master' %}"}

  above-root:
    - branch: master
      files:
        shared.yml: "shared: 1"
        named/top.sls: "base: {'*': [a]}"
        named/a.sls: "a: {{ [tplpath.split('/')[-2:], salt['file.basename'](opts.pillar_roots.base[0])] }}"
        climbs/top.sls: "base: {'*': [a]}"
        climbs/a.sls: "{% include salt['file.dirname'](opts.pillar_roots.base[0]) ~ '/shared.yml' ignore missing %}"

  shared-top:
    - branch: master
      files:
        top.sls: "{base: {'*': [a]}, dev: {'*': [b]}}"
        a.sls: "a: {{ [opts.pillarenv, salt['config.get']('pillarenv')] }}"
        b.sls: "b: 1"

  by-path:
    - branch: master
      files:
        top.sls: |
          {{ saltenv }}:
            '*':
              - lib.paths
              {% for root in opts.pillar_roots[saltenv] if salt['file.file_exists'](root ~ '/hosts/' ~ grains.id ~ '.sls') %}
              - hosts.{{ grains.id }}
              {% endfor %}
        hosts/web1.sls: "host: web1"
        lib/data.yml: "n: {{ 1 + 1 }}"
        lib/paths.sls: |
          {% set roots, here = opts.pillar_roots[saltenv], salt['file.dirname'](tplpath) %}
          {% import_yaml here ~ '/data.yml' as data %}
          paths:
            from_git: {{ opts.get('__git_pillar') }}
            environments: {{ opts.pillar_roots | list }}
            own: {{ tplpath == roots[0] ~ '/lib/paths.sls' }}
            imported: {{ data.n }}
            rendered: {{ salt['slsutil.renderer'](here ~ '/data.yml').n }}
            text: {{ salt['file.read'](here ~ '/data.yml') | tojson }}
            found:
              {% for root in roots %}
              - {{ salt['file.find'](root, name='*.sls', print='name') }}
              {% endfor %}

  extra:
    - branch: master
      files:
        top.sls: "{{ saltenv }}: {'*': [extra]}"
        extra.sls: |
          seen: {extra: {{ saltenv }}}
          order: [extra]
          earlier: {{ pillar.get('version', 'unseen') }}
    - branch: dev
      files: {extra.sls: "{seen: {extra-dev: {{ saltenv }} }, order: [extra-dev]}"}

  library:
    - branch: master
      files:
        users.sls: "users: [ada, lin]"
        site.sls: "site: from-library"
        lib/ntp/init.sls: "include: [.servers]\nntp: {sls: {{ sls }} }"
        lib/ntp/servers.sls: "servers: [a, b]"
    - branch: dev
      files: {users.sls: "users: [tester]"}

  borrower:
    - branch: master
      files:
        top.sls: "{{ saltenv }}: {'*': [site, users]}"
        site.sls: "site: from-borrower"
        mounted/top.sls: "{{ saltenv }}: {'*': [vendor.acme.users, vendor.acme.lib.ntp]}"
        mounted-root/top.sls: "{{ saltenv }}: {'*': ['vendor.*']}"
    - branch: dev
      files: {site.sls: "site: from-borrower-dev"}

  layout:
    - branch: main
      files:
        top.sls: "base: {'*': [outer]}"
        outer.sls: "where: outer"
        shared/dns.sls: "dns: [10.0.0.53]"
        salt/pillar/top.sls: "'{{ saltenv }}': {'*': [inner]}"
        salt/pillar/inner.sls: "{where: inner, inner: true}"
        links/top.sls: "base: {'*': [alias, shared.dns, chained, self.real, 'conf.*']}"
        links/real.sls: "real_as_{{ sls }}: 1"
        links/alias.sls: {link: real.sls}
        links/chained.sls: {link: ./alias.sls}
        links/shared: {link: ../shared}
        links/self: {link: .}
        links/conf/b.sls: "b: 1"
        links/conf/a.sls: {link: ../../outer.sls}
        links/unused.sls: {link: nowhere.sls}
        broken/top.sls: "base: {'web*': ['conf.*'], 'db*': [ignore_missing: true, conf.gone, conf.here]}"
        broken/conf/here.sls: "here: 1"
        broken/conf/gone.sls: {link: nowhere.sls}
        broken-glob/top.sls: "base: {'web*': ['conf.*'], 'db*': [conf.here]}"
        broken-glob/conf: {link: ../broken/conf}
        names/top.sls: "base: {'*': ['café', 'with space']}"
        names/café.sls: "accent: é"
        names/with space.sls: "space: true"
        names/back\slash.txt: not for Windows
        envs/top.sls: "{base: {'*': [b]}, dev: {'*': [d]}}"
        envs/b.sls: "section: base"
        envs/d.sls: "section: dev"
        local/top.sls: "base: {'*': [local]}"
        local/local.sls: "{version: local, order: [local], seen: {local: base}}"

cases:
  - name: one-branch
    config: "ext_pillar: [git: [master $REPOS/main]]"
  - name: bare-url
    config: "ext_pillar: [git: [$REPOS/main]]"
  - name: bare-url-with-global-branch
    config: "{git_pillar_branch: dev, ext_pillar: [git: [$REPOS/main]]}"
  - name: block-that-is-one-string
    config: "ext_pillar: [git: master $REPOS/main]"
  - name: last-branch-wins-without-pillarenv
    config: &two "ext_pillar: [git: [master $REPOS/main, dev $REPOS/main]]"
  - {name: pillarenv-base, config: *two, pillarenv: base}
  - {name: pillarenv-dev, config: *two, pillarenv: dev}
  - {name: pillarenv-master-matches-nothing, config: *two, pillarenv: master, fails: unknown-pillarenv}
  - name: pillarenv-in-the-config
    config: "{pillarenv: dev, ext_pillar: [git: [dev $REPOS/main, master $REPOS/main]]}"
  - name: pillarenv-from-saltenv-keeps-the-first-environment
    config: |
      pillarenv_from_saltenv: true
      ext_pillar: [git: [master $REPOS/main, dev $REPOS/main]]
  - name: pillarenv-from-saltenv-gives-a-remote-its-own-environment
    config: |
      pillarenv_from_saltenv: true
      ext_pillar: [git: [master $REPOS/shared-top]]
  - name: branch-with-a-slash
    config: "ext_pillar: [git: [feature/x $REPOS/main]]"
    pillarenv: feature/x
  - name: lightweight-tag
    config: "ext_pillar: [git: [v1 $REPOS/main]]"
  - name: annotated-tag-as-base
    config: "ext_pillar: [git: [v2 $REPOS/main: [env: base]]]"
  - name: branch-beats-tag
    config: "ext_pillar: [git: [twin $REPOS/main]]"
  - name: global-base
    config: "{git_pillar_base: dev, ext_pillar: [git: [master $REPOS/main, dev $REPOS/main]]}"
  - name: env-option
    config: "ext_pillar: [git: [master $REPOS/main, dev $REPOS/main: [env: staging]]]"
    pillarenv: staging
  - name: env-that-is-a-number
    config: "ext_pillar: [git: [main $REPOS/layout: [env: 2024, root: salt/pillar], master $REPOS/main]]"
    pillarenv: '2024'
  - name: global-env
    config: "{git_pillar_env: prod, ext_pillar: [git: [dev $REPOS/main]]}"
  - name: env-follows-the-request
    config: "ext_pillar: [git: [dev $REPOS/main: [env: __env__]]]"
    pillarenv: qa
  - name: env-follows-no-request
    config: "ext_pillar: [git: [dev $REPOS/main: [env: __env__]]]"
  - name: only-its-own-top-section
    config: "ext_pillar: [git: [main $REPOS/layout: [env: dev, root: envs]]]"

  - name: dynamic-without-pillarenv
    config: &dynamic "ext_pillar: [git: [__env__ $REPOS/main]]"
  - {name: dynamic-base, config: *dynamic, pillarenv: base}
  - {name: dynamic-branch, config: *dynamic, pillarenv: dev}
  - {name: dynamic-branch-with-a-slash, config: *dynamic, pillarenv: feature/x}
  - {name: dynamic-tag, config: *dynamic, pillarenv: v2}
  - {name: dynamic-missing-branch, config: *dynamic, pillarenv: nope, fails: git-ref-not-found}
  - name: dynamic-with-its-own-base
    config: "ext_pillar: [git: [__env__ $REPOS/main: [base: dev]]]"
  - name: dynamic-with-env
    config: "ext_pillar: [git: [__env__ $REPOS/main: [env: dev]]]"
    pillarenv: dev
  - name: dynamic-fallback
    config: "ext_pillar: [git: [__env__ $REPOS/main, __env__ $REPOS/extra: [fallback: master]]]"
    pillarenv: feature/x
  - name: global-fallback-to-a-tag
    config: "{git_pillar_fallback: v1, ext_pillar: [git: [__env__ $REPOS/main]]}"
    pillarenv: nope
  - name: fallback-for-a-fixed-branch
    config: "ext_pillar: [git: [gone $REPOS/main: [fallback: dev]]]"
  - name: all-saltenvs
    config: &everywhere "ext_pillar: [git: [__env__ $REPOS/main, __env__ $REPOS/extra: [all_saltenvs: master]]]"
    pillarenv: dev
  - {name: all-saltenvs-without-pillarenv, config: *everywhere}
  - name: all-saltenvs-on-a-fixed-branch
    config: "ext_pillar: [git: [dev $REPOS/main: [all_saltenvs: master]]]"

  - name: two-remotes
    config: "ext_pillar: [git: [master $REPOS/main, master $REPOS/extra]]"
  - name: two-blocks
    config: "ext_pillar: [git: [master $REPOS/extra], git: [master $REPOS/main]]"
  - name: merge-lists
    config: "{pillar_merge_lists: true, ext_pillar: [git: [master $REPOS/main, master $REPOS/extra, dev $REPOS/extra]]}"
  - name: strategy-overwrite
    config: "{pillar_source_merging_strategy: overwrite, ext_pillar: [git: [master $REPOS/main, master $REPOS/extra]]}"
  - name: strategy-none
    config: "{pillar_source_merging_strategy: none, ext_pillar: [git: [master $REPOS/main, dev $REPOS/main]]}"
  - name: after-pillar-roots
    config: "{pillar_roots: {base: [$CASE/layout/local]}, ext_pillar: [git: [master $REPOS/extra]]}"
  - name: before-pillar-roots
    config: |
      pillar_roots: {base: [$CASE/layout/local]}
      ext_pillar_first: true
      ext_pillar: [git: [master $REPOS/main]]
  - name: excluded
    config: |
      pillar_roots: {base: [$CASE/layout/local]}
      exclude_ext_pillar: [git]
      ext_pillar: [git: [master $REPOS/main]]

  - name: root
    config: "ext_pillar: [git: [main $REPOS/layout: [env: base, root: salt/pillar/]]]"
  - name: global-root
    config: "{git_pillar_root: salt/pillar, git_pillar_base: main, ext_pillar: [git: [main $REPOS/layout]]}"
  - name: two-roots-of-one-branch
    config: |
      git_pillar_base: main
      ext_pillar:
        - git:
          - main $REPOS/layout:
            - name: inner
            - root: salt/pillar
          - main $REPOS/layout:
            - name: outer
  - name: missing-root
    config: "ext_pillar: [git: [master $REPOS/main: [root: pillar]]]"
    fails: git-root-not-found
  - name: missing-branch
    config: "ext_pillar: [git: [master $REPOS/main, prod $REPOS/main]]"
    fails: git-ref-not-found
  - name: missing-repository
    config: "ext_pillar: [git: [master $REPOS/main, master $REPOS/absent]]"
  - name: no-top-file
    config: "ext_pillar: [git: [master $REPOS/library]]"
    fails: top-not-found

  - name: includes-from-another-remote
    config: "ext_pillar: [git: [master $REPOS/borrower, master $REPOS/library]]"
  - name: includes-in-the-other-order
    config: "ext_pillar: [git: [master $REPOS/library, master $REPOS/borrower]]"
  - name: includes-off
    config: "{git_pillar_includes: false, ext_pillar: [git: [master $REPOS/borrower, master $REPOS/library]]}"
  - name: includes-off-with-a-remote-that-has-no-top
    config: "{git_pillar_includes: false, ext_pillar: [git: [master $REPOS/main, master $REPOS/library]]}"
  - name: includes-stay-in-their-block
    config: "ext_pillar: [git: [master $REPOS/borrower], git: [master $REPOS/library]]"
  - name: includes-stay-in-their-environment
    config: "ext_pillar: [git: [master $REPOS/borrower, dev $REPOS/library]]"
  - name: includes-with-dynamic-branches
    config: "ext_pillar: [git: [__env__ $REPOS/library, __env__ $REPOS/borrower]]"
    pillarenv: dev
  - name: mountpoint
    config: |
      ext_pillar:
        - git:
          - master $REPOS/borrower: [root: mounted]
          - master $REPOS/library: [mountpoint: salt://vendor/acme/]
  - name: mountpoint-with-root-and-glob
    config: |
      ext_pillar:
        - git:
          - master $REPOS/library: [mountpoint: vendor, root: lib]
          - master $REPOS/borrower: [root: mounted-root]
  - name: mounted-remote-does-not-compile
    config: "ext_pillar: [git: [master $REPOS/main, master $REPOS/extra: [mountpoint: extra]]]"

  - name: symbolic-links
    config: "ext_pillar: [git: [main $REPOS/layout: [env: base, root: links]]]"
  - name: link-to-nothing
    config: "ext_pillar: [git: [main $REPOS/layout: [env: base, root: broken]]]"
  - name: unusual-file-names
    config: "ext_pillar: [git: [main $REPOS/layout: [env: base, root: names]]]"
  - name: refspec-renames-branches
    config: |
      ext_pillar:
        - git:
          - x $REPOS/main:
            - refspecs: ['+refs/heads/feature/*:refs/remotes/origin/*']
  - name: refspec-leaves-a-branch-to-the-fallback
    config: |
      git_pillar_refspecs: ['+refs/heads/master:refs/remotes/origin/master']
      ext_pillar: [git: [dev $REPOS/main: [fallback: master]]]
  - name: glob-over-a-link-to-nothing
    config: "ext_pillar: [git: [main $REPOS/layout: [env: base, root: broken-glob]]]"

  - name: files-by-absolute-path
    config: "ext_pillar: [git: [master $REPOS/by-path]]"
  - name: files-of-another-remote-by-absolute-path
    config: "ext_pillar: [git: [master $REPOS/by-path, master $REPOS/extra]]"
  - name: absolute-paths-end-in-the-root
    config: "ext_pillar: [git: [master $REPOS/above-root: [root: named/]]]"
  - name: optional-include-from-above-the-root
    config: "ext_pillar: [git: [master $REPOS/above-root: [root: climbs]]]"
    fails: outside-tree
