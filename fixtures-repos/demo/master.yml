# A Salt master config. The demo replaces REPOSITORY with the URL of the repository that it makes.
pillarenv: base
git_pillar_base: main
ext_pillar:
  - git:
      - main REPOSITORY
      - staging REPOSITORY
nodegroups:
  public: "G@roles:lb or bastion-*"
