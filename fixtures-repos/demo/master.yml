# A Salt master config. Its remote is the repository that the demo makes.
pillarenv: base
git_pillar_base: main
ext_pillar:
  - git:
      - main REPOSITORY
      - staging REPOSITORY
nodegroups:
  public: "G@roles:lb or bastion-*"
