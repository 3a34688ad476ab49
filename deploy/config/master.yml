# A Salt master config to start from. Relative paths start at this folder.
pillar_roots:
  base: [pillar]

# ext_pillar:
#   - git:
#       - main https://git.example.com/ops/pillar.git:
#           - env: base
