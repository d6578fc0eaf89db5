"""The report's figures of how training went."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from html import escape

import numpy as np

from td_robot.base import outcomes
from td_robot.base.jit import Floats
from td_robot.report import style
from td_robot.report.runs import Run
from td_robot.report.svg import Chart, key

STEPS = "training steps"
_OUTCOMES = {
    outcomes.GOAL: ("reached the goal", style.BLUE),
    outcomes.TIMEOUT: ("lasted to the time limit", "#d0d0d0"),
    outcomes.ENDED: ("ended without success", style.ORANGE),
    outcomes.COLLISION: ("collided", style.VERMILION),
}


def figure(title: str, chart: Chart, keys: Sequence[str] = (), note: str = "") -> str:
    return (
        f"<figure><h3>{escape(title)}</h3>{chart.svg(title)}<figcaption>"
        f'<div class="keys">{"".join(keys)}</div>{escape(note)}</figcaption></figure>'
    )


def learning_curves(runs: dict[str, Run]) -> Iterator[str]:
    """Return, success and episode length, with a line for each named run."""
    runs = {name: run for name, run in runs.items() if run.history.episodes}
    if not runs:
        yield "<p>No episode has ended yet.</p>"
        return
    yield _curves(runs, "Return", "return (reward per episode)", lambda r: r.history.mean_return)
    yield _curves(runs, "Episode length", "steps per episode", lambda r: r.history.mean_steps)
    if len(runs) > 1:
        yield _curves(
            runs, "Success", "episodes (%)", lambda r: 100 * r.history.shares[:, r.success]
        )


def outcome_shares(run: Run) -> Iterator[str]:
    history = run.history
    if not history.episodes:
        return
    chart, keys = Chart((0, history.steps[-1]), (0, 100), STEPS, "episodes (%)"), []
    steps = np.append(0, history.steps).repeat(2)[1:-1]
    below = np.zeros(len(steps))
    for outcome, (label, colour) in _OUTCOMES.items():
        if (share := 100 * history.shares[:, outcome].repeat(2)).any():
            chart.area(_band(steps, below, below + share), colour)
            below = below + share
            keys.append(key(label, colour))
    yield figure("Outcomes in training", chart, keys, "Stacked from the bottom in this order.")


def _curves(runs: dict[str, Run], title: str, unit: str, values: Callable[[Run], Floats]) -> str:
    shown = np.concatenate([values(run) for run in runs.values()])
    first = next(iter(runs.values())).history
    spread = first.return_range if title == "Return" and len(runs) == 1 else None
    low, high = shown.min(), shown.max()
    if spread is not None:
        low, high = min(low, np.median(spread[:, 0])), max(high, spread.max())
    pad = 0.04 * (high - low)
    longest = max(run.history.steps[-1] for run in runs.values())
    chart = Chart((0, longest), (low - pad if title == "Return" else 0, high + pad), STEPS, unit)
    keys = []
    if spread is not None:
        chart.area(_band(first.steps, *spread.clip(low - pad, None).T), style.SKY, 0.35)
        keys.append(key("the middle 80% of episodes", "#c4e5f7"))
    for index, (name, run) in enumerate(runs.items()):
        colour, dashes = style.line_style(index)
        points = np.column_stack([run.history.steps, values(run)])
        chart.line(points, colour, dashes)
        chart.symbols("dot", points[-1:], colour)
        each = run.history.episodes / len(points)
        label = name if len(runs) > 1 else f"mean of each {each:,.0f} episodes, while exploring"
        keys.append(key(label, colour, dashes))
    return figure(title, chart, keys)


def _band(x: Floats, low: Floats, high: Floats) -> Floats:
    return np.column_stack([np.append(x, x[::-1]), np.append(low, high[::-1])])
