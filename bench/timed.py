"""Run a command, then print its wall time and peak memory as a last line of JSON on stderr."""

import json
import resource
import subprocess
import sys
import time

started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - started
kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps({"seconds": seconds, "megabytes": kilobytes / 1024}), file=sys.stderr)
sys.exit(status)
