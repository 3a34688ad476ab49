"""Compare `pillarline compile` with real Salt on generated templates, YAML and trees.

    npm run build && npm run fuzz -- --seed 1 --cases 3000 [--kind templates]

Salt comes from the Python in $SALT_PYTHON, or else from the one that runs this. Values, types and key
order must match; where Salt fails, pillarline must fail too. Each mismatch is shrunk and printed in the
format of test/conformance, and the exit code is then 1.
"""
