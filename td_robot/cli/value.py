"""`td-robot value`."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.validation import declared_fields, validate
from td_robot.cli.options import add_set, overrides_of
from td_robot.training.evaluation import evaluation_scene
from td_robot.training.tables import csv_text
from td_robot.training.values import Estimate, Prediction, estimate_values
from td_robot.worlds import grids

MAX_DRAWN = (40, 16)  # rows and columns
_MARKS = {grids.FLOOR: ".", grids.WALL: "#", grids.CLIFF: "C", grids.GOAL: "G"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", metavar="POLICY", help="a policy.npz or a run folder")
    for name, field in declared_fields(Prediction).items():
        text = f"{field.field_info.description} Default: {field.default}."
        parser.add_argument(f"--{name}", default=field.default, help=text)
    parser.add_argument("--seed", metavar="N", help="seeds the episodes")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write the values to a new file")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in declared_fields(Prediction)}
    prediction, path = validate(Prediction, given), arguments.csv
    if path and (path.exists() or not path.parent.is_dir()):
        raise InputError(f"--csv {path} exists already, or its folder does not; name a new file")
    scene = evaluation_scene(arguments.policy, overrides_of(arguments))
    estimate = estimate_values(scene, prediction)
    print(
        f"TD({prediction.lambda_:g}) over {prediction.episodes:,} greedy episodes, "
        f"with gamma {scene.settings.learning.gamma:g}"
    )
    result: dict[str, Any] = {
        "episodes": prediction.episodes,
        "start_value": estimate.start_value,
        "observed_return": estimate.observed_return,
        "visited": int(np.count_nonzero(estimate.visits)),
    }
    if estimate.exact is not None:
        _draw(scene.grid, estimate)
        exact = float(estimate.exact[scene.grid.start])
        result["exact_start_value"] = None if math.isnan(exact) else exact
    print(
        f"The start is worth {estimate.start_value:.4g} by the estimate; "
        f"episodes earned {estimate.observed_return:.4g}"
    )
    if "exact_start_value" in result:
        unknown = "not known: the policy may never end, or the grid is too large"
        print(f"Its exact value is {unknown if math.isnan(exact) else format(exact, '.4g')}")
    if path:
        _write(path, estimate)
        print(f"Values: {path}")
    return result


def _draw(grid: grids.Grid, estimate: Estimate) -> None:
    """Cells that the policy never entered keep their mark."""
    rows, columns = grid.kinds.shape
    if rows <= MAX_DRAWN[0] and columns <= MAX_DRAWN[1]:
        cells = zip(grid.kinds.ravel().tolist(), estimate.weights, estimate.visits, strict=True)
        texts = [f"{value:.3g}" if visits else _MARKS[kind] for kind, value, visits in cells]
        width = max(map(len, texts))
        for row in np.reshape(texts, (rows, columns)).tolist():
            print(" ".join(text.rjust(width) for text in row))


def _write(path: Path, estimate: Estimate) -> None:
    columns = {
        "row": range(len(estimate.weights)),
        "estimate": np.where(estimate.visits > 0, estimate.weights, np.nan).tolist(),
        "visits": estimate.visits.tolist(),
    }
    if estimate.exact is not None:
        columns["exact"] = estimate.exact.tolist()
    try:
        path.write_text(csv_text(columns, zip(*columns.values(), strict=True)), encoding="utf-8")
    except OSError as error:
        raise InputError(f"--csv {path} cannot be written: {error.strerror}") from None
