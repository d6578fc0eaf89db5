"""A run's `episodes.csv`, boiled down to curves of a fixed size however long the run was."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from td_robot.base import outcomes
from td_robot.base.errors import InputError
from td_robot.base.jit import Floats
from td_robot.control.episode_rows import HEADER

MAX_POINTS = 150
LEAST_EPISODES = 5  # in a point, so that a short run's curve is not all noise
_BLOCK_CHARACTERS = 1 << 22
_ROW = np.dtype([("steps", np.int64), ("return", np.float64), ("outcome", "S10")])
_COLUMNS = HEADER.decode().strip()


class History(NamedTuple):
    """Each point stands for a stretch of consecutive episodes."""

    episodes: int
    steps: Floats  # of the whole run, at the end of each stretch
    mean_return: Floats
    return_range: Floats  # point x the 10th and 90th percentiles
    mean_steps: Floats
    shares: Floats  # point x outcome


def read_history(path: Path) -> History:
    steps, returns, ends = _read_columns(path)
    count = len(steps)
    points = min(MAX_POINTS, -(-count // LEAST_EPISODES))
    borders = np.arange(points + 1) * count // max(points, 1)
    rows = [
        (
            steps[first:last].sum(),
            returns[first:last].mean(),
            *np.percentile(returns[first:last], [10, 90]),
            *np.bincount(ends[first:last], minlength=len(outcomes.NAMES)) / (last - first),
        )
        for first, last in itertools.pairwise(borders)
    ]
    table = np.array(rows, float).reshape(points, 4 + len(outcomes.NAMES))
    lengths = table[:, 0]
    return History(
        count,
        lengths.cumsum(),
        table[:, 1],
        table[:, 2:4],
        lengths / np.diff(borders),
        table[:, 4:],
    )


def _read_columns(path: Path) -> list[Any]:
    blocks = [_parse([])]
    try:
        with path.open(encoding="utf-8-sig") as file:
            if file.readline(200).strip().lower() != _COLUMNS:
                raise ValueError("the first line is not the header")
            while text := file.read(_BLOCK_CHARACTERS):
                lines = (text + file.readline(200)).lower().split("\n")
                if not lines[-1].endswith(outcomes.NAMES):
                    lines.pop()  # empty, or half written by a run that is still going
                blocks.append(_parse(lines))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}; give a run folder") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not rows of {_COLUMNS} ({error}); use the file that the run wrote"
        ) from None
    return [np.concatenate(column) for column in zip(*blocks, strict=True)]


def _parse(lines: list[str]) -> tuple[Any, Any, Any]:
    rows = np.zeros(0, _ROW)
    if any(lines):
        rows = np.loadtxt(lines, _ROW, delimiter=",", usecols=(1, 2, 3), ndmin=1)
    ends = np.full(len(rows), -1, np.int8)
    for code, name in enumerate(outcomes.NAMES):
        ends[rows["outcome"] == name.encode()] = code
    if (ends < 0).any() or not np.isfinite(rows["return"]).all():
        raise ValueError("an outcome is unknown, or a return is not finite")
    return rows["steps"].copy(), rows["return"].copy(), ends
