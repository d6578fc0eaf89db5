"""What a study found, as numbers that a figure and a CSV are both made from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from td_robot.base.jit import Floats
from td_robot.training.tables import mean_and_margin
from td_robot.worlds.grids import Grid

HEADER = ("panel", "series", "x", "mean", "low", "high")


class Curve(NamedTuple):
    label: str
    x: Floats
    mean: Floats
    margin: Floats  # half the 95% interval over seeds


class Panel(NamedTuple):
    """A chart. With a `grid` it is a map: a curve for each move, whose x are cells."""

    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    y_range: tuple[float, float] | None = None
    grid: Grid | None = None


class Study(NamedTuple):
    conclusion: str
    findings: dict[str, float]
    panels: list[Panel]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for panel in self.panels:
            for curve in panel.curves:
                for x, mean, margin in np.column_stack(curve[1:]).tolist():
                    yield panel.title, curve.label, x, mean, mean - margin, mean + margin


def over_seeds(label: str, x: ArrayLike, samples: ArrayLike) -> Curve:
    """`samples` is seed x point."""
    return Curve(label, np.asarray(x, float), *mean_and_margin(np.asarray(samples, float)))


def single(label: str, x: ArrayLike, y: ArrayLike) -> Curve:
    return over_seeds(label, x, np.asarray(y, float)[None])
