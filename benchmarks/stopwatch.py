"""Runs a command, and then prints its start, wall time and peak memory as a line of JSON.

This is a process of its own because Linux starts a child's peak memory at its parent's.
"""

import json
import resource
import subprocess
import sys
import time

TIMEOUT_S = 900

began_at, began_s = time.time(), time.perf_counter()
code = subprocess.run(sys.argv[1:], timeout=TIMEOUT_S).returncode
wall_s = time.perf_counter() - began_s
print(
    json.dumps([began_at, wall_s, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024e-6])
)
sys.exit(code)
