- id: pillarline-check
  name: pillarline check
  description: Runs the pillar's checks on what is staged. It needs pillarline on the PATH.
  entry: deploy/git/pre-commit
  language: script
  pass_filenames: false
  always_run: true
