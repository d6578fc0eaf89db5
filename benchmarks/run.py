"""Measure td_robot and its peers on the same work, and print the results as Markdown."""

from __future__ import annotations

import argparse
import importlib
import inspect
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from measuring import HERE, Effort, Failed, Row

from td_robot.nodes.processes import loopback_only

# Each item is a function of that name in the module given. It yields the rows of one table.
USUAL = {
    "cliff": "bench_steps",
    "grid": "bench_steps",
    "table_size": "bench_steps",
    "stage2": "bench_steps",
    "sweep": "bench_steps",
    "rays": "bench_rays",
    "lockstep": "bench_topics",
    "latency": "bench_topics",
    "without_numba": "bench_topics",
    "footprint": "bench_topics",
    "start_up": "bench_start_up",
    "warehouse": "bench_start_up",
}
LONG = {"endurance": "bench_topics", "mujoco": "bench_mujoco", "wide": "bench_wide"}
ITEMS = USUAL | LONG


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=ITEMS,
        default=list(USUAL),
        metavar="NAME",
        help=f"of {', '.join(USUAL)}; or {', '.join(LONG)}, which take minutes and run only so",
    )
    parser.add_argument("--quick", action="store_true", help="a twentieth of the work, once")
    arguments = parser.parse_args()
    if arguments.quick:
        Effort.scale, Effort.repeats = 0.05, 1
    os.environ.update(loopback_only())
    os.environ.setdefault("ROS_DOMAIN_ID", "47")
    print(f"{machine()}{'; a quick run, not to be quoted' * arguments.quick}")
    succeeded = [run_item(name) for name in arguments.only]
    return 0 if all(succeeded) else 1


def run_item(name: str) -> bool:
    item, began_s = getattr(importlib.import_module(ITEMS[name]), name), time.monotonic()
    print(f"\n## {name}\n\n{inspect.getdoc(item)}\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="td_robot-bench-") as scratch:
        os.chdir(scratch)
        try:
            for number, row in enumerate(item()):
                print_row(row, is_first=number == 0)
        except Failed as failure:
            print(f"\n**Not measured:** {failure}")
            return False
        finally:
            os.chdir(HERE)
    print(f"({name} took {time.monotonic() - began_s:.0f} s)", file=sys.stderr)
    return True


def print_row(row: Row, is_first: bool) -> None:
    for cells in [*([row.keys(), ["---"] * len(row)] * is_first), row.values()]:
        print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = models[0] if models else platform.machine()
    return (
        f"{processor}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start, "
        f"Python {platform.python_version()}"
    )


if __name__ == "__main__":
    sys.exit(main())
