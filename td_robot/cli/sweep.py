"""`td-robot sweep`."""

from __future__ import annotations

import argparse
import os
import signal
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from td_robot.cli.options import add_scenario, add_set
from td_robot.settings.scenario import parse_assignments
from td_robot.training.sweeps.plan import parse_variations, plan_sweep
from td_robot.training.sweeps.sweep import FIGURE, RESULTS, RUNS, Sweep, run_sweep

MAX_PRINTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "--vary", action="append", default=[], metavar="KEY=A,B,C", help="values to try; repeats"
    )
    parser.add_argument(
        "--seeds", type=int, default=10, metavar="N", help="runs of each combination (default: 10)"
    )
    parser.add_argument(
        "--episodes", type=int, default=100, metavar="N", help="to score each run (default: 100)"
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes (default: all cores, if worth starting)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    parser.add_argument("--out", default="", metavar="DIR", help="default: a new folder in runs/")
    parser.add_argument("--resume", action="store_true", help="run only what --out still lacks")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    plan = plan_sweep(
        arguments.scenario,
        parse_variations(arguments.vary),
        parse_assignments(arguments.set),
        arguments.seeds,
        arguments.episodes,
    )
    total, console = len(plan.combinations) * plan.seeds, Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # As an exception, SIGTERM ends the workers too.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task("runs", total=total)
            sweep = run_sweep(
                plan,
                os.path.expanduser(arguments.out),
                resume=arguments.resume,
                jobs=arguments.jobs,
                scheduler=arguments.scheduler,
                on_progress=lambda done: bar.update(task, completed=done),
            )
    finally:
        signal.signal(signal.SIGTERM, usual)
    from td_robot.report.sweeps import draw_sweep, ranking

    draw_sweep(sweep, sweep.folder / FIGURE)
    table = sweep.table()
    _print_table(sweep, table, ranking(table)[:MAX_PRINTED])
    errors = [run["error"] for runs in sweep.runs for run in runs if "error" in run]
    if errors:
        print(f"{len(errors):,} of {total:,} runs failed, as {RUNS} tells. The first: {errors[0]}")
    print(f"{total:,} runs: {sweep.folder / RESULTS}, {RUNS} and {FIGURE}")
    return {
        "ok": not errors,
        "runs": total,
        "failed": len(errors),
        "resumed": sweep.resumed,
        "folder": str(sweep.folder),
        "results": table,
    }


def _print_table(sweep: Sweep, table: list[dict[str, Any]], shown: list[int]) -> None:
    keys = list(sweep.plan.combinations[0].values)
    measures = {
        "mean_return": "greedy return",
        "success_rate": "success",
        "online_return": "online return",
    }
    lines = [[*keys, "runs", *measures.values()]]
    for row in (table[number] for number in shown):
        scores = [_with_margin(row[name], row[f"{name}_high"]) for name in measures]
        lines.append([*(row[key] for key in keys), str(row["runs"]), *scores])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    best = f"The best {len(shown)} of {len(table):,}" if len(shown) < len(table) else "Best first"
    print(f"{best}, with 95% intervals over seeds")
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def _with_margin(mean: float | None, high: float | None) -> str:
    if mean is None:
        return "-"
    return f"{mean:.2f}" if high is None else f"{mean:.2f} ± {high - mean:.2f}"
