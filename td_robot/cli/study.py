"""`td-robot study`."""

from __future__ import annotations

import argparse
import textwrap
from pathlib import Path
from typing import Any

from td_robot.base.errors import InputError
from td_robot.training.studies import NAMES, checked_name, run_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--seeds", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs", "studies"),
        metavar="DIR",
        help="where NAME.png and NAME.csv are written, or replaced (default: runs/studies)",
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from td_robot.report.studies import draw_study
    from td_robot.training.studies.results import HEADER
    from td_robot.training.tables import write_csv

    name, folder = checked_name(arguments.name, arguments.seeds), arguments.out.expanduser()
    figure, table = folder / f"{name}.png", folder / f"{name}.csv"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        study = run_study(name, arguments.seeds)
        write_csv(table, HEADER, study.rows())
        draw_study(study, figure)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}; choose another with --out"
        ) from None
    print(textwrap.fill(study.conclusion, 100))
    print(f"{arguments.seeds:,} seeds: {figure} and {table}")
    files = {"figure": str(figure), "csv": str(table)}
    return {"study": name, "seeds": arguments.seeds, **study.findings, **files}
