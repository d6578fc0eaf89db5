"""Timing commands, and the rows that compare the results."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from td_robot.nodes.processes import assignments

HERE = Path(__file__).resolve().parent

Row = dict[str, str]


class Effort:
    """`run.py --quick` lowers these."""

    scale = 1.0
    repeats = 3


class Failed(Exception):
    """A command failed, or a peer could not be installed."""


class Timing(NamedTuple):
    result: dict[str, Any]
    began_at: float  # in the clock of file times
    wall_s: float
    peak_mb: float  # of its largest process


def scaled(amount: float) -> int:
    return max(round(amount * Effort.scale), 1)


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(Effort.repeats))


def new_folder() -> Path:
    """An empty folder, which `run.py` removes at the end of the item."""
    return Path(tempfile.mkdtemp(dir="."))


def timed(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Timing:
    """Run a command whose last line of output is a JSON object."""
    done = subprocess.run(
        [sys.executable, HERE / "stopwatch.py", *command],
        env=os.environ | dict(environment or {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        print(done.stderr[-2000:], file=sys.stderr)
        last_words = done.stderr.strip().rpartition("\n")[2]
        raise Failed(f"failed with code {done.returncode}: {last_words[:120]}")
    result, watch = done.stdout.splitlines()[-2:]
    return Timing(json.loads(result), *json.loads(watch))


def td_robot(
    *arguments: object,
    settings: Mapping[str, Any] | None = None,
    environment: Mapping[str, str] | None = None,
) -> Timing:
    """Run `td-robot` as a user would."""
    sets = [f"--set={assignment}" for assignment in assignments(settings or {})]
    command = [sys.executable, "-m", "td_robot.cli.main", *map(str, arguments), *sets, "--json"]
    return timed(command, environment)


def train(scenario: object, settings: Mapping[str, Any], **options: Any) -> Timing:
    return td_robot("train", scenario, "--no-report", settings=settings, **options)


def row(
    work: str,
    ours: float,
    beside: str = "",
    theirs: float | Failed | None = None,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Row:
    """The target is for the ratio of ours to theirs, or without theirs for ours itself."""
    cells = {"Work": work, "Ours": figure(ours), "Beside": beside, "Theirs": "", "Ratio": ""}
    if isinstance(theirs, Failed):
        return cells | {"Theirs": str(theirs), "Target": ""}
    judged, target = ours, ""
    if theirs is not None:
        judged = ours / theirs
        cells |= {"Theirs": figure(theirs), "Ratio": f"{figure(judged)} ×"}
    for sign, bound, way in (("≥", at_least, 1), ("≤", at_most, -1)):
        if bound is not None:
            verdict = "met" if way * judged >= way * bound else "**missed**"
            target = f"{sign} {bound:g}{' ×' * (theirs is not None)}: {verdict}"
    return cells | {"Target": target}


def figure(value: float) -> str:
    """To three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded / 1e6:g}M" if rounded >= 1e6 else f"{rounded:,g}"
