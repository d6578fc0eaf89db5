"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from td_robot.control.run_folder import latest_folder
from td_robot.settings.scenario import parse_assignments, shipped_names


def add_set(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting; repeats"
    )


def add_scenario(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(shipped_names())
    parser.add_argument("scenario", metavar="SCENARIO", help=f"a YAML file, gym:ID, or {names}")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("--seed", metavar="N", help="the same seed gives the same policy")
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    parser.add_argument("--resume", action="store_true", help="continue from the last checkpoint")
    parser.add_argument("--show", action="store_true", help="end by showing the policy driving")
    parser.add_argument("--no-report", action="store_true", help="do not write report.html")
    add_set(parser)


def overrides_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """`--set`, and whichever of `--seed`, `--out` and `--resume` the command has."""
    given = {key: getattr(arguments, key, None) for key in ("seed", "out")}
    options = [f"run.{key}={value}" for key, value in given.items() if value is not None]
    overrides = parse_assignments([*arguments.set, *options])
    if getattr(arguments, "resume", False):
        overrides["run.resume"] = True
        if not overrides.get("run.out"):
            name = arguments.scenario
            overrides["run.out"] = str(latest_folder(name if ":" in name else Path(name).stem))
    return overrides
