"""Restarts in Salt's Python with a fixed hash seed, since some of Salt's results follow that seed."""

import os
import sys

if os.environ.get("SALT_PYTHON") or os.environ.get("PYTHONHASHSEED") != "0":
    python = os.environ.pop("SALT_PYTHON", "") or sys.executable
    os.environ["PYTHONHASHSEED"] = "0"
    os.execvp(python, [python, "-B", "-m", "tools.fuzz", *sys.argv[1:]])

try:
    from tools.fuzz.run import main
except ModuleNotFoundError as error:
    print(f"{error}: set SALT_PYTHON to a Python in which Salt is installed", file=sys.stderr)
    sys.exit(2)

sys.exit(main())
