"""The report's figures of what a policy does, what it expects, and what training has seen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from td_robot.base import outcomes
from td_robot.base.jit import Floats, Ints
from td_robot.report import raster, style, svg
from td_robot.report.curves import figure
from td_robot.report.runs import Run, joined
from td_robot.report.svg import Chart, key
from td_robot.training.rollouts import EXPLORING_EPSILON, centres, greedy_route
from td_robot.worlds import grids

SHOWN_EPISODES = 10
MAX_SYMBOLS = 600
LEAST_ARROW_PX = 7
PLACE_BINS = 22
_UNITS = {"goal_bearing": "°", "heading": "°", "linear_velocity": "m/s"}
_UNITS |= {"angular_velocity": "rad/s", "last_action": "index", "plugin": "its own unit"}
_UNITS |= {"nearest_bearing": "°", "closing_speed": "m/s"}


def behaviour(run: Run) -> Iterator[str]:
    """The figures that suit the run's task."""
    if run.greedy.traces:
        yield from (_trajectories(run), _mishaps(run))
    if run.settings.task.kind == "grid":
        yield from (_grid_values(run), _grid_visits(run))
    elif run.settings.uses_lidar:
        if run.greedy.traces:
            yield from (_values_by_place(run), _policy_by_features(run))
        yield _feature_bins(run)


def _world(run: Run) -> tuple[Chart, list[str]]:
    keys = [key("cliff", "rgb(246,220,170)")] * bool((run.raster.marks == raster.CLIFF).any())
    return svg.world_chart(run.raster), keys


def _landmarks(chart: Chart, starts: Any, goals: Any) -> list[str]:
    chart.symbols("ring", starts, style.BLACK)
    chart.symbols("diamond", goals[:MAX_SYMBOLS], style.GREEN)
    keys = [key("start", style.BLACK, "ring"), key("goal", style.GREEN, "diamond")]
    return keys[: 1 + bool(goals)]


def _trajectories(run: Run) -> str:
    chart, keys = _world(run)
    looks: dict[str, tuple[str, tuple[float, ...]]] = {}
    if run.settings.task.kind == "grid":
        grid = run.scene.grid
        route = greedy_route(grid, run.policy.q)
        paths = [("the best moves", centres(grid, route[:: 1 + len(route) // 20_000]))]
        looks["the best moves"] = style.line_style(0)
        start, goals = raster.grid_landmarks(grid)
        starts = [start]
        note = "" if grid.kinds.flat[route[-1]] == grids.GOAL else "They do not reach a goal."
    else:
        traces = run.greedy.traces[: 3 if run.settings.task.kind == "wander" else SHOWN_EPISODES]
        paths = []
        for trace in traces:
            fine = trace.outcome in (run.success, outcomes.RUNNING)
            label = "collided" if trace.outcome == outcomes.COLLISION else "ran out of time"
            label = "went well" if fine else label
            looks[label] = style.line_style(0 if fine else 1 if label == "collided" else 6)
            paths.append((label, trace.places))
        starts, goals = [t.places[0] for t in traces], [t.goal for t in traces if t.goal]
        note = f"The first {len(traces)} greedy episodes. Moving obstacles are not drawn."
    for label, places in paths:
        chart.line(places, *looks[label])
    keys += [key(label, *look) for label, look in looks.items()]
    return figure("Trajectories", chart, keys + _landmarks(chart, starts, goals), note)


def _mishaps(run: Run) -> str:
    chart, keys = _world(run)
    on_grid, greedy, exploring = run.settings.task.kind == "grid", run.greedy, run.exploring
    if on_grid:
        chart.symbols("dot", _thinned(np.unique(joined("places", exploring), axis=0)), style.SKY)
        keys.append(key(f"passed while exploring at ε = {EXPLORING_EPSILON}", style.SKY, "dot"))
        if not (run.scene.grid.kinds == grids.CLIFF).any():
            return figure("Where it strays", chart, keys, "Moves between cells never collide.")
    else:
        blocked = joined("blocked", greedy, exploring) > 0
        chart.symbols("dot", _thinned(joined("places", greedy, exploring)[blocked]), style.SKY)
        label = f"the safety filter stepped in ({blocked.mean():.1%} of steps)"
        keys.append(key(label, style.SKY, "dot"))
    for name, batch, shape, colour in (
        (f"exploring at ε = {EXPLORING_EPSILON}", exploring, "ring", style.BLACK),
        ("greedy", greedy, "cross", style.VERMILION),
    ):
        chart.symbols(shape, _thinned(np.unique(batch.mishaps, axis=0)), colour)
        episodes = len(batch.traces if on_grid else batch.ends)
        keys.append(key(f"{name}: {len(batch.mishaps)} in {episodes} episodes", colour, shape))
    if on_grid:
        return figure("Where it falls off cliffs", chart, keys)
    return figure("Where it collides", chart, keys, "Moving obstacles are not drawn.")


def _thinned(places: Any) -> Any:
    return places[:: 1 + len(places) // MAX_SYMBOLS]


def _heat(chart: Chart, values: Floats, area: raster.Raster, label: str) -> list[str]:
    """Colour the area by its values, which are NaN where there is none."""
    if np.isnan(values).all():
        return []
    stride = 1 + max(values.shape) // svg.MAP_PIXELS
    chart.image(svg.heat_image(svg.shares_of(values)[::stride, ::stride]), area)
    return [svg.ramp_key(label, float(np.nanmin(values)), float(np.nanmax(values)))]


def _cells(run: Run) -> tuple[Ints, raster.Raster]:
    """The visits to each cell, and where the cells lie."""
    grid = run.scene.grid
    area = raster.over_grid(grid, np.zeros((1, 1), np.uint8))
    return run.policy.visits.sum(axis=1).reshape(grid.kinds.shape), area


def _grid_values(run: Run) -> str:
    (chart, keys), (visits, area), grid = _world(run), _cells(run), run.scene.grid
    values = np.where(visits > 0, run.policy.q.max(axis=1).reshape(visits.shape), np.nan)
    keys += _heat(chart, values, area, "value (reward to come)")
    cell_px, note = chart.x(grid.cell_size_m) - chart.x(0.0), "The cells are too small for arrows."
    if cell_px >= LEAST_ARROW_PX and len(cells := np.flatnonzero(visits)):
        shares, note = svg.shares_of(values).ravel(), "Arrows show each cell's best move."
        for cell, (x_m, y_m) in zip(cells, centres(grid, cells), strict=True):
            turn_deg = -90 * int(run.policy.q[cell].argmax())
            chart.arrow(x_m, y_m, turn_deg, min(0.7 * cell_px, 18), svg.ink_on(shares[cell]))
    keys += _landmarks(chart, [], raster.grid_landmarks(grid)[1])[1:]
    return figure("Values and policy", chart, keys, note)


def _grid_visits(run: Run) -> str:
    (chart, keys), (visits, area) = _world(run), _cells(run)
    if visits.any():
        _heat(chart, np.log(np.where(visits > 0, visits, np.nan)), area, "")
        keys.append(svg.ramp_key("visits, on a log scale", visits[visits > 0].min(), visits.max()))
    return figure("Visits in training", chart, keys, "White floor was never visited.")


def _means(rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> Floats:
    counts, sums = np.zeros(shape), np.zeros(shape)
    np.add.at(counts, (rows, columns), 1)
    np.add.at(sums, (rows, columns), values)
    return sums / np.where(counts > 0, counts, np.nan)


def _values_by_place(run: Run) -> str:
    (chart, keys), area = _world(run), run.raster
    x_m, y_m = joined("places", run.greedy, run.exploring).T
    values = run.action_values(joined("features", run.greedy, run.exploring)).max(axis=1)
    size_m = max(area.width_m, area.height_m) / PLACE_BINS
    rows, columns = math.ceil(area.height_m / size_m), math.ceil(area.width_m / size_m)
    row = ((area.top_m - y_m) / area.height_m * rows).astype(int).clip(0, rows - 1)
    column = ((x_m - area.left_m) / area.width_m * columns).astype(int).clip(0, columns - 1)
    means = _means(row, column, values, (rows, columns))
    # One moment before a collision would otherwise take up the whole scale.
    keys += _heat(chart, means.clip(np.nanpercentile(means, 3), None), area, "value")
    chart.image(area.image(svg.MAP_PIXELS, walls_only=True), area)
    note = "The mean reward that the robot expected to come, wherever the rollouts passed."
    return figure("Values by place", chart, keys, note)


def _policy_by_features(run: Run) -> str:
    settings = run.settings
    across, up = _telling_features(run)
    features = joined("features", run.greedy, run.exploring)
    action_values = run.action_values(features)
    x_edges, y_edges = settings.edges(across), settings.edges(up) if up != across else []
    rows, columns = shape = len(y_edges) + 1, len(x_edges) + 1
    column = run.bins(across, features)
    row = run.bins(up, features) if y_edges else np.zeros_like(column)
    if mirrored := settings.features[across].kind == "goal_bearing":  # so that left is left
        column = columns - 1 - column
    chart = Chart((0, columns), (0, rows), _axis(run, across), _axis(run, up) if y_edges else "")
    chart.x_ticks, chart.y_ticks = (
        _edge_ticks(x_edges[:: -1 if mirrored else 1]),
        _edge_ticks(y_edges),
    )
    values = _means(row, column, action_values.max(axis=1), shape)
    area = raster.Raster(np.zeros((1, 1), np.uint8), 0, rows, columns, rows)
    keys = _heat(chart, values[::-1], area, "value")
    best, shares = action_values.argmax(axis=1), svg.shares_of(values)
    size_px = min(0.6 * chart.width / columns, 0.6 * chart.height / rows, 24)
    fastest_turn = max(abs(angular) for _, angular in settings.actions) or 1.0
    for y, x in np.argwhere(~np.isnan(values)) if size_px >= LEAST_ARROW_PX else []:
        linear, angular = settings.actions[np.bincount(best[(row == y) & (column == x)]).argmax()]
        ink = svg.ink_on(shares[y, x])
        if linear or angular:
            turn_deg = math.degrees(math.atan2(angular / fastest_turn, np.sign(linear)))
            chart.arrow(x + 0.5, y + 0.5, turn_deg, size_px, ink)
        else:
            chart.symbols("ring", [(x + 0.5, y + 0.5)], ink)
    note = (
        "The usual best action in the rollouts: up is straight on, a slant is a curve, and "
        "sideways is a turn on the spot. Positive angles are to the robot's left."
    )
    return figure("Values and policy by what the robot senses", chart, keys, note)


def _telling_features(run: Run) -> tuple[str, str]:
    """The goal's bearing and the range ahead, or else whatever comes nearest to those."""
    features = run.settings.features
    across = min(features, key=lambda name: features[name].kind != "goal_bearing")

    def aside_deg(name: str) -> float:
        first, last = features[name].from_deg, features[name].to_deg
        return 999.0 if first is None or last is None else abs(first + last)

    return across, min(features.keys() - {across} or features, key=lambda n: (aside_deg(n), n))


def _axis(run: Run, name: str) -> str:
    return f"{name} ({_UNITS.get(run.settings.features[name].kind, 'm')})"


def _edge_ticks(edges: list[float]) -> list[tuple[float, str]]:
    ticks = [(index + 1.0, svg.number(edge)) for index, edge in enumerate(edges)]
    return ticks[:: 1 + len(ticks) // 12]


def _feature_bins(run: Run) -> str:
    names = list(run.settings.features)[::-1]
    chart = Chart((0, 100), (0, len(names)), "training steps (%)", "")
    chart.height = max(chart.height, 16.0 * len(names))
    chart.y_ticks = [(row + 0.5, name[-12:]) for row, name in enumerate(names)]
    for row, name in enumerate(names):
        visits = run.bin_visits(name)
        borders = 100 * np.append(0, visits.cumsum()) / max(visits.sum(), 1)
        for place, index in enumerate(np.flatnonzero(np.diff(borders) > 0.1)):
            span = borders[index], borders[index + 1]
            chart.box(span, (row + 0.12, row + 0.88), (style.BLUE, style.SKY)[place % 2])
            if span[1] - span[0] > 4:
                chart.text(sum(span) / 2, row + 0.5, str(index), svg.ink_on(place % 2))
    note = "Bins are numbered from the lowest. A feature with one block tells the robot nothing."
    return figure("Time in each bin of each feature", chart, [], note)


def coverage(run: Run) -> str:
    visits = run.policy.visits.sum(axis=1)
    if run.settings.task.kind == "grid":
        visits = visits[run.scene.grid.kinds.ravel() == grids.FLOOR]
    labels = ["never", "1–9", "10–99", "100–999", "1k–10k", "more"]
    counts = np.bincount(np.searchsorted([1, 10, 100, 1_000, 10_000], visits, "right"), minlength=6)
    chart = Chart((0, 6), (0, 112 * counts.max() / len(visits)), "visits in training", "states (%)")
    chart.x_ticks = [(index + 0.5, label) for index, label in enumerate(labels)]
    for index, count in enumerate(counts):
        chart.box((index + 0.15, index + 0.85), (0, 100 * count / len(visits)), style.BLUE)
        chart.text(index + 0.5, (100 * count + 5 * counts.max()) / len(visits), f"{count:,}")
    note = f"Of {len(visits):,} states. One that cannot occur is never visited, and does no harm."
    return figure("State coverage", chart, [], note)
