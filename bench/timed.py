"""Run a command, then print its wall time, CPU time and peak memory as a last line of JSON on stderr."""

import json
import resource
import subprocess
import sys
import time

started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - started
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
cpu_seconds = usage.ru_utime + usage.ru_stime
cost = {"seconds": seconds, "cpuSeconds": cpu_seconds, "megabytes": usage.ru_maxrss / 1024}
print(json.dumps(cost), file=sys.stderr)
sys.exit(status)
