"""The figure of a sweep: how the best combinations learned, and what their policies earn."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from td_robot.report import style
from td_robot.report.studies import draw_curve, save_png
from td_robot.training.studies.results import Curve
from td_robot.training.sweeps.runs import CURVE_POINTS
from td_robot.training.sweeps.sweep import Sweep, summary

MAX_DRAWN = 14


def ranking(table: list[dict[str, Any]]) -> list[int]:
    """The combinations' numbers, best greedy return first. Those without a result are last."""
    returns = [-np.inf if row["mean_return"] is None else row["mean_return"] for row in table]
    return sorted(range(len(table)), key=lambda number: -returns[number])


def draw_sweep(sweep: Sweep, path: Path) -> None:
    plan, table = sweep.plan, sweep.table()
    drawn = [number for number in ranking(table) if table[number]["runs"]][:MAX_DRAWN]
    keys = ", ".join(plan.combinations[0].values)
    with style.matplotlib_style():
        figure = Figure(figsize=(11.0, 4.4))
        learning, greedy = figure.subplots(1, 2, width_ratios=(3, 2))
        labels, settled = [], []
        for place, number in enumerate(drawn):
            labels.append(_plain(", ".join(plan.combinations[number].values.values()) or plan.name))
            good = sweep.good(number)
            points = [summary([run["curve"][i] for run in good]) for i in range(CURVE_POINTS)]
            mean, margin = np.array(points).T
            known, shares = ~np.isnan(mean), np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS
            line = draw_curve(learning, Curve("", shares[known], mean[known], margin[known]))
            settled += mean[2:][known[2:]].tolist()
            score, spread = summary([run["mean_return"] for run in good])
            greedy.errorbar(score, place, xerr=spread, fmt="o", color=line.get_color(), capsize=3)
            # A sample of the line beside its label makes this chart the other's legend.
            (key,) = greedy.plot([0.01, 0.13], [place] * 2, transform=greedy.get_yaxis_transform())
            key.set(color=line.get_color(), linestyle=_dashes(place))
        if settled and (span := max(settled) - min(settled)):
            # The first episodes can be so bad that they would flatten all the rest.
            learning.set_ylim(bottom=max(learning.get_ylim()[0], min(settled) - span))
            learning.set_ylim(top=min(learning.get_ylim()[1], max(settled) + 0.3 * span))
        learning.set(title="While learning", xlabel="share of the run", ylabel="return")
        low, high = greedy.get_xlim()
        greedy.set(
            title="Greedy, afterwards", xlabel="return", xlim=(low - 0.2 * (high - low), high)
        )
        greedy.set_yticks(range(len(drawn)), labels)
        greedy.set_ylim(max(len(drawn), 1) - 0.5, -0.5)
        greedy.grid(axis="y", visible=False)
        best = f"the best {len(drawn)} of {len(table):,}, " * (len(drawn) < len(table))
        title = _plain(f"{plan.name} by {keys}" if keys else plan.name, 80)
        figure.suptitle(f"{title}: {best}{plan.seeds:,} seeds, 95% intervals")
        save_png(figure, path)


def _dashes(index: int) -> Any:
    pattern = style.line_style(index)[1]
    return (0, pattern) if pattern else "-"


def _plain(text: str, width: int = 40) -> str:
    """Text that matplotlib does not read as mathematics."""
    return textwrap.fill(text[-2 * width :], width).replace("$", r"\$")
