"""Time two ext_pillars as a Salt master calls them: git_pillar, and the pillarline adapter.

    inside-salt.py CONFIG INVENTORY

The config lists both. Prints each one's median seconds for a minion, and fails if their data differs.
"""

import importlib
import json
import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tools"))
oracle = importlib.import_module("salt-compile")

logging.disable(logging.CRITICAL)
config, inventory = (Path(name).resolve() for name in sys.argv[1:])
times: dict[str, list[float]] = {"git": [], "pillarline": []}
with tempfile.TemporaryDirectory() as scratch:
    opts = oracle.load_options(config, scratch, True)
    oracle.fetch_git_remotes(opts)
    for minion, grains in json.loads(inventory.read_text(encoding="utf-8")).items():
        compiler = oracle.salt.pillar.get_pillar(dict(opts), grains, minion, None)
        results = set()
        for source in opts["ext_pillar"]:
            [(name, settings)] = source.items()
            # Salt loads a module again for each request, whichever it is, so that is not timed.
            if name not in compiler.ext_pillars:
                sys.exit(f"Salt cannot load the ext_pillar {name}")
            started = time.perf_counter()
            data = compiler._external_pillar_data({}, settings, name)
            times[name].append(time.perf_counter() - started)
            results.add(json.dumps(data))
        if len(results) != 1:
            sys.exit(f"the adapter and git_pillar differ for {minion}")
print(json.dumps({name: statistics.median(seconds) for name, seconds in times.items()}))
