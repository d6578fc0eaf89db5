"""`td-robot plot`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from td_robot.base.errors import InputError
from td_robot.cli.closing import print_findings
from td_robot.cli.live import trying_policy
from td_robot.control.policy import read_policy
from td_robot.report.diagnosis import diagnose
from td_robot.report.page import FILE_NAME, save, write_report
from td_robot.report.runs import Run

MAX_RUNS = 28  # as many as there are line styles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="DIR", help="a run folder; several are compared")
    parser.add_argument(
        "--out", metavar="FILE", help="default: DIR/report.html, or comparison.html for several"
    )
    parser.add_argument(
        "--gif",
        nargs="?",
        const="",
        metavar="FILE",
        help="also write the first run's robot driving (default: DIR/driving.gif)",
    )
    parser.add_argument("--plugin", default="", metavar="FILE", help="the runs' task.plugin")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    if len(arguments.runs) > MAX_RUNS:
        raise InputError(f"{len(arguments.runs)} runs are given; compare at most {MAX_RUNS}")
    runs = [Run(read_policy(folder), arguments.plugin) for folder in arguments.runs]
    first = runs[0].folder
    usual = first / FILE_NAME if len(runs) == 1 else Path("comparison.html")
    written = {"report": _target("--out", arguments.out, usual)}
    with trying_policy():
        scores = [each.score() for each in runs]
    if arguments.gif is not None:
        from td_robot.report.gif import driving_gif

        written["gif"] = _target("--gif", arguments.gif, first / "driving.gif")
        save(written["gif"], driving_gif(runs[0]))
    write_report(runs, written["report"])
    summaries = []
    for each, score in zip(runs, scores, strict=True):
        findings = diagnose(each)
        if findings and len(runs) > 1:
            print(f"{each.folder}:")
        print_findings(findings)
        found = [finding._asdict() for finding in findings]
        summaries.append({"folder": str(each.folder), "greedy": score, "findings": found})
    for path in written.values():
        print(f"Wrote {path}")
    return {name: str(path) for name, path in written.items()} | {"runs": summaries}


def _target(option: str, given: str | None, usual: Path) -> Path:
    """Insisting on the suffix keeps a slip of the hand from overwriting a policy."""
    path = Path(given).expanduser() if given else usual
    if path.is_dir():
        return path / usual.name
    if path.suffix.lower() not in (usual.suffix, usual.suffix[:4]):
        raise InputError(f"{option} is {path}; give a file name that ends in {usual.suffix}")
    return path
