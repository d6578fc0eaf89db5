"""What the peers' scripts share. Each takes its job as JSON, and prints its result as JSON."""

import json
import sys
import time

JOB = json.loads(sys.argv[1])


def report(count, work, **more):
    """Time `work`, which does `count` things and returns whatever shows that it did them."""
    began_s = time.perf_counter()
    evidence = work()
    print(json.dumps({"rate": count / (time.perf_counter() - began_s), **more, **(evidence or {})}))
