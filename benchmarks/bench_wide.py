"""Commands on large inputs that nothing was tuned for."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator

from inputs import MAP_NAME, cliff_file, scenario_with_weights, warehouse_file
from measuring import Effort, Failed, Row, Timing, figure, td_robot, train
from synthetic_bag import write_bag

Timings = dict[str, Timing]


def wide() -> Iterator[Row]:
    """Seconds and peak MB of whole commands, at one size and at ten times that size."""
    for name, size, commands in (
        ("cells of a grid", 1e5, _grid),
        (f"× the area of {MAP_NAME}", 1, _map),
        ("beams", 200, _beams),
        ("weights", 1e6, _weights),
        ("s of a bag", 360, _bag),
        ("runs", 100, _sweep),
    ):
        yield from _compared(name, size * Effort.scale, commands)


def _compared(name: str, size: float, commands: Callable[[float], Timings]) -> Iterator[Row]:
    sizes = f"{figure(size)} and {figure(10 * size)} {name}"
    try:
        commands(size)  # compiles
        small, large = commands(size), commands(10 * size)
    except Failed as failure:
        yield _row(sizes, str(failure), *[""] * 5)
        return
    for command, one in small.items():
        ten = large[command]
        figures = one.wall_s, ten.wall_s, ten.wall_s / one.wall_s, one.peak_mb, ten.peak_mb
        yield _row(sizes, f"`{command}`", *map(figure, figures))


def _row(*cells: str) -> Row:
    columns = "Input", "Command", "s", "s at 10 ×", "Growth", "MB", "MB at 10 ×"
    return dict(zip(columns, cells, strict=True))


def _learned(scenario: object, settings: dict[str, object]) -> Timings:
    run = train(scenario, settings)
    policy = run.result["policy"]
    evaluated = td_robot("evaluate", policy, "--episodes=10")
    return {"train": run, "evaluate": evaluated, "plot": td_robot("plot", policy)}


def _grid(cells: float) -> Timings:
    path = cliff_file(*[round(math.sqrt(cells))] * 2)
    settings = {"world.file": str(path), "run.steps": round(10 * cells)}
    return {"world": td_robot("world", path)} | _learned("cliff", settings)


def _map(area: float) -> Timings:
    path = warehouse_file(area)
    settings = {"world.file": str(path), "run.steps": 100_000}
    return {"world": td_robot("world", path)} | _learned("tb3_stage2", settings)


def _beams(beams: float) -> Timings:
    settings = {"lidar.beams": round(beams), "run.steps": 100_000}
    over_topics = td_robot(
        "run", "tb3_stage2", "--no-report", settings=settings | {"run.steps": 2000}
    )
    return _learned("tb3_stage2", settings) | {"run": over_topics}


def _weights(weights: float) -> Timings:
    return _learned(scenario_with_weights(weights), {"run.steps": 100_000})


def _bag(seconds: float) -> Timings:
    bag = write_bag(seconds)
    replayed = td_robot("replay", bag, "--policy", _wanderer())
    assert replayed.result["decisions"] >= 0.99 * replayed.result["scans"]
    return {"replay": replayed, "watch": td_robot("watch", "wander", bag)}


@functools.cache
def _wanderer() -> str:
    return train("wander", {"run.steps": 100_000}).result["policy"]


def _sweep(runs: float) -> Timings:
    options = "--vary=learning.alpha=0.1,0.3,0.5,0.7,0.9", f"--seeds={round(runs / 5)}"
    return {"sweep": td_robot("sweep", "cliff", *options)}
