"""The figure of a study."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from td_robot.base.files import replacing
from td_robot.report import style
from td_robot.training.studies.results import Curve, Panel, Study
from td_robot.worlds import grids

_DIRECTIONS = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}


def draw_study(study: Study, path: Path) -> None:
    with style.matplotlib_style():
        figure = Figure(figsize=(4.6 * len(study.panels), 4.4))
        charts = figure.subplots(1, len(study.panels), squeeze=False)[0]
        for axes, panel in zip(charts, study.panels, strict=True):
            axes.set_title(panel.title)
            if panel.grid is None:
                _draw_chart(axes, panel)
            else:
                _draw_map(axes, panel, panel.grid)
        save_png(figure, path)


def draw_curve(axes: Any, curve: Curve) -> Any:
    """A line within its 95% band."""
    (line,) = axes.plot(curve.x, curve.mean, label=curve.label)
    low, high = curve.mean - curve.margin, curve.mean + curve.margin
    axes.fill_between(curve.x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    return line


def save_png(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format="png")


def _draw_chart(axes: Any, panel: Panel) -> None:
    for curve in panel.curves:
        draw_curve(axes, curve)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, ylim=panel.y_range)
    axes.locator_params(axis="x", nbins=6, integer=panel.curves[0].x.max() > 1)
    if len(panel.curves) > 1:
        columns = 3 if len(panel.curves) % 3 == 0 and len(panel.curves[0].label) < 12 else 2
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=columns)


def _draw_map(axes: Any, panel: Panel, grid: grids.Grid) -> None:
    """The path in grey, and over it an arrow for each move, as heavy as its value."""
    rows, columns = grid.kinds.shape
    largest = max(curve.mean.max(initial=0.0) for curve in panel.curves)
    for curve in panel.curves:
        dx, dy = _DIRECTIONS[curve.label]
        for cell, value in zip(curve.x, curve.mean, strict=True):
            y, x = divmod(cell, columns)
            axes.plot([x, x + dx], [y, y + dy], "-", color=style.GREY, linewidth=0.6)
            if value > 0.0:
                size = 0.25 + 0.75 * value / largest
                axes.arrow(
                    *(x + 0.15 * dx, y + 0.15 * dy, 0.6 * size * dx, 0.6 * size * dy),
                    width=0.12 * size,
                    head_width=0.34 * size,
                    head_length=0.3 * size,
                    length_includes_head=True,
                    color=style.VERMILION,
                    linewidth=0,
                    zorder=3,
                )
    marks = {grid.start: "S"} | dict.fromkeys(np.flatnonzero(grid.kinds == grids.GOAL), "G")
    for cell, mark in marks.items():
        place, box = divmod(cell, columns)[::-1], {"color": "white", "pad": 1}
        axes.text(*place, mark, ha="center", va="center", weight="bold", bbox=box, zorder=2.5)
    axes.set_xticks(np.arange(columns + 1) - 0.5, [])
    axes.set_yticks(np.arange(rows + 1) - 0.5, [])
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="equal")
    axes.set_xlabel("grey: the path; arrows: values that changed")
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=style.FAINT)
