"""A sweep in its folder: `journal.jsonl` gains each result at once, and tables are made from it."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from td_robot.base.errors import InputError, RunError
from td_robot.control.run_folder import RunFolder
from td_robot.training.sweeps.plan import Plan
from td_robot.training.sweeps.runs import MEASURES, Batch, Result
from td_robot.training.sweeps.workers import connected, on_cluster, on_cores, usable_cores
from td_robot.training.tables import mean_and_margin, write_csv

JOURNAL = "journal.jsonl"
RESULTS = "results.csv"
RUNS = "runs.csv"
FIGURE = "sweep.png"
BATCH_S = 0.1
WORTH_PROCESSES_S = 3.0  # starting one takes about a second


class Sweep(NamedTuple):
    plan: Plan
    folder: Path
    runs: list[list[Result]]  # combination x seed
    resumed: int  # runs that were in the journal already

    def good(self, number: int) -> list[Result]:
        return [run for run in self.runs[number] if "error" not in run]

    def table(self) -> list[dict[str, Any]]:
        """For each combination, each measure's mean over seeds and its 95% interval, or None."""
        rows = []
        for number, combination in enumerate(self.plan.combinations):
            good = self.good(number)
            row: dict[str, Any] = {**combination.values, "runs": len(good)}
            row["failed"] = self.plan.seeds - len(good)
            for name in MEASURES:
                mean, margin = summary([run[name] for run in good])
                ends = {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
                row |= {key: None if math.isnan(value) else value for key, value in ends.items()}
            rows.append(row)
        return rows


def summary(samples: list[float | None]) -> tuple[float, float]:
    """The mean and margin of the samples that exist."""
    known = np.array([sample for sample in samples if sample is not None], float)
    mean, margin = mean_and_margin(known) if len(known) else (math.nan, math.nan)
    return float(mean), float(margin)


def run_sweep(
    plan: Plan,
    out: str = "",
    *,
    resume: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int], None] = lambda runs_done: None,
) -> Sweep:
    """Run what the journal lacks, failed runs included, and write the tables."""
    if jobs is not None and (scheduler or not 1 <= jobs <= 1024):
        raise InputError("--jobs takes a number from 1 to 1,024, and only without --scheduler")
    if resume and not Path(out, JOURNAL).is_file():
        raise InputError(
            f"--resume needs --out, the folder of a sweep; {out or '.'} has no {JOURNAL}"
        )
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(connected(scheduler)) if scheduler else None
        folder = stack.enter_context(
            contextlib.closing(RunFolder(out, f"{plan.name}-sweep", False))
        )
        try:
            done = _open_journal(folder.path, plan, resume)
            resumed = len(done)
            with (folder.path / JOURNAL).open("a", encoding="utf-8") as journal:
                on_progress(len(done))
                for results in _results(plan, done, jobs, client):
                    journal.write("".join(json.dumps(result) + "\n" for result in results))
                    journal.flush()
                    done |= {(result["combination"], result["seed"]): result for result in results}
                    on_progress(len(done))
            numbers, seeds = range(len(plan.combinations)), range(plan.seeds)
            runs = [[done[number, seed] for seed in seeds] for number in numbers]
            sweep = Sweep(plan, folder.path, runs, resumed)
            _write_tables(sweep)
        except OSError as error:
            raise RunError(f"the sweep in {folder.path} broke off: {error}; use --resume") from None
    return sweep


def _open_journal(folder: Path, plan: Plan, resume: bool) -> dict[tuple[int, int], Result]:
    path, head = folder / JOURNAL, json.dumps({"sweep": plan.fingerprint()}).encode()
    if not resume:
        if any((folder / name).exists() for name in (JOURNAL, RESULTS, RUNS, FIGURE)):
            raise InputError(
                f"{folder} already holds a sweep, which --resume would continue; "
                "choose another with --out"
            )
        path.write_bytes(head + b"\n")
        return {}
    first, *lines = path.read_bytes().splitlines() or [b""]
    if first != head:
        raise InputError(
            f"{folder} holds a sweep of other settings; resume it with the options that began it, "
            "or choose another folder with --out"
        )
    done = {}
    for line in lines:
        with contextlib.suppress(ValueError, KeyError, TypeError):  # a crash may cut a line short
            result = json.loads(line)
            if all(name in result for name in (*MEASURES, "curve")):
                done[result["combination"], result["seed"]] = result
    if (seeds := 1 + max((seed for _, seed in done), default=0)) > plan.seeds:
        raise InputError(f"{folder} already has {seeds} seeds; resume with --seeds {seeds} or more")
    with path.open("ab") as journal:
        journal.write(b"\n")
    return done


def _results(
    plan: Plan, done: dict[tuple[int, int], Result], jobs: int | None, client: Any
) -> Iterator[list[Result]]:
    batches, rough_s = [], 0.0
    for number, combination in enumerate(plan.combinations):
        seeds = [seed for seed in range(plan.seeds) if (number, seed) not in done]
        rough_s += len(seeds) * combination.rough_s
        size = math.ceil(BATCH_S / combination.rough_s)
        for first in range(0, len(seeds), size):
            batches.append(Batch(number, combination, seeds[first : first + size], plan.episodes))
    batches.sort(key=lambda batch: -batch.combination.rough_s)  # so that no long run starts last
    if client:
        return on_cluster(batches, client)
    if jobs is None:
        jobs = min(usable_cores(), len(batches)) if rough_s > WORTH_PROCESSES_S else 1
    return on_cores(batches, jobs)


def _write_tables(sweep: Sweep) -> None:
    table, combinations = sweep.table(), sweep.plan.combinations
    write_csv(sweep.folder / RESULTS, table[0], (row.values() for row in table))
    rows = (
        [
            *combination.values.values(),
            combination.scenario.settings.run.seed + run["seed"],
            *(run.get(name) for name in (*MEASURES, "error")),
        ]
        for combination, runs in zip(combinations, sweep.runs, strict=True)
        for run in runs
    )
    write_csv(sweep.folder / RUNS, [*combinations[0].values, "seed", *MEASURES, "error"], rows)
