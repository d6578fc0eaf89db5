"""Worlds and policies in plain ASCII, which every terminal and log file shows alike."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from td_robot.base.jit import Floats
from td_robot.control.scene import Scene
from td_robot.report import raster
from td_robot.report.raster import Raster
from td_robot.training.rollouts import centres, greedy_route
from td_robot.worlds import grids

_MARKS = "~ C#*oGS"  # in the order of the raster's marks
_MOVES = "^>v<"


class Sketch:
    """A world scaled once to fit, so that each drawing costs no more than its characters.

    +x is to the right and +y is up. `dotted` suits a text grid, whose floor then shows as dots.
    """

    def __init__(self, world: Raster, columns: int, rows: int, dotted: bool = False) -> None:
        height, width = world.marks.shape
        # A character is twice as tall as it is wide.
        scale = min(max(columns, 1) / (2 * width), max(rows, 1) / height, 1.0)
        self._spaced = dotted and scale == 1.0
        across = width if self._spaced else 2 * width * scale
        self._world = world.shrunk(*(max(int(n + 1e-9), 1) for n in (height * scale, across)))
        self._characters = np.array(list(_MARKS.replace(" ", "." if dotted else " ")))

    def draw(self, view: dict[str, Any] | None = None) -> str:
        """With whichever of `trail`, `movers`, `goal` and `pose` the view has."""
        view = view or {}
        world = self._world.marked(raster.ROUTE, view.get("trail", []))
        world = world.marked(raster.MOVER, view.get("movers", []))
        world = world.marked(raster.GOAL, [view["goal"]] if view.get("goal") else [])
        characters = self._characters[world.marks]
        if (pose := view.get("pose")) and (cell := world.cell_of(pose[0], pose[1])):
            heading = _MOVES[(1 - round(pose[2] / (math.pi / 2))) % 4] if pose[2:] else "@"
            characters[cell] = heading
        return "\n".join((" " * self._spaced).join(line).rstrip() for line in characters)


def scene_sketch(scene: Scene, columns: int, rows: int) -> Sketch:
    return Sketch(raster.scene_raster(scene), columns, rows, scene.world.grid is not None)


def draw_policy(scene: Scene, q: Floats, columns: int, rows: int) -> str:
    """A grid's best moves with the route in brackets, or just the route if they do not fit."""
    grid = scene.grid
    route, (height, width) = greedy_route(grid, q), grid.kinds.shape
    if 3 * width > columns or height > rows:
        return scene_sketch(scene, columns, rows).draw({"trail": centres(grid, route).tolist()})
    arrows = np.where(np.ptp(q, axis=1) > 0, np.array(list(_MOVES))[q.argmax(axis=1)], ".")
    kinds = [grid.kinds.ravel() == kind for kind in (grids.WALL, grids.CLIFF, grids.GOAL)]
    marks = np.select(kinds, ["#", "C", "G"], arrows)
    cells = [f"[{mark}]" if cell in route else f" {mark} " for cell, mark in enumerate(marks)]
    return "\n".join("".join(cells[r * width : (r + 1) * width]).rstrip() for r in range(height))
