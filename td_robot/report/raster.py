"""A world as one array of marks, from which the terminal, the report and the GIF all draw."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.control.scene import Scene
from td_robot.training.rollouts import centres
from td_robot.worlds import grids, occupancy
from td_robot.worlds.world import World

if TYPE_CHECKING:
    from PIL.Image import Image

# Where several things fall on one character or pixel, the later one shows.
UNKNOWN, FREE, CLIFF, SOLID, ROUTE, MOVER, GOAL, START = range(8)
_RGB = {UNKNOWN: (205, 205, 205), FREE: (255, 255, 255), CLIFF: (246, 220, 170), SOLID: (70,) * 3}


class Raster(NamedTuple):
    marks: NDArray[np.uint8]  # rows from the top
    left_m: float
    top_m: float
    width_m: float
    height_m: float

    def cell_of(self, x_m: float, y_m: float) -> tuple[int, int] | None:
        """The row and column under a point, or None outside."""
        rows, columns = self.marks.shape
        down, across = (self.top_m - y_m) / self.height_m, (x_m - self.left_m) / self.width_m
        if not (0.0 <= down < 1.0 and 0.0 <= across < 1.0):
            return None
        return math.floor(down * rows), math.floor(across * columns)

    def marked(self, mark: int, places: Iterable[Sequence[float]]) -> Raster:
        marks = self.marks.copy()
        for place in places:
            if cell := self.cell_of(place[0], place[1]):
                marks[cell] = max(marks[cell], mark)
        return self._replace(marks=marks)

    def shrunk(self, rows: int, columns: int) -> Raster:
        """The same area in so many rows and columns. No thin wall is lost."""
        marks = self.marks
        for axis, count in enumerate((rows, columns)):
            marks = np.maximum.reduceat(marks, np.arange(count) * marks.shape[axis] // count, axis)
        return self._replace(marks=marks)

    def image(self, longest: int, walls_only: bool = False) -> Image:
        """Walls, cliffs and floor, in at most `longest` pixels a side."""
        from PIL import Image

        rows, columns = self.marks.shape
        scale = min(longest / max(rows, columns), 1.0)
        marks = self.shrunk(max(round(rows * scale), 1), max(round(columns * scale), 1)).marks
        palette = np.array([_RGB.get(mark, _RGB[FREE]) for mark in range(START + 1)], np.uint8)
        opacity = np.where(walls_only & (marks == FREE), 0, 255).astype(np.uint8)
        return Image.fromarray(np.dstack([palette[marks], opacity]))


def raster_of(world: World) -> Raster:
    """What stands still in a world, without the margins that are wholly unknown."""
    if (grid := world.grid) is not None:
        kinds = [grid.kinds == kind for kind in (grids.WALL, grids.CLIFF)]
        marks = np.select(kinds, [SOLID, CLIFF], FREE).astype(np.uint8)
        return over_grid(grid, marks)
    cells, size_m, origin = (
        world.occupancy.cells[::-1],
        world.occupancy.resolution_m,
        world.occupancy.origin,
    )
    marks = np.full(cells.shape, SOLID, np.uint8)
    marks[cells == occupancy.FREE] = FREE
    marks[cells == occupancy.UNKNOWN] = UNKNOWN
    known = marks != UNKNOWN
    (top, bottom), (left, right) = _span(known.any(axis=1)), _span(known.any(axis=0))
    return Raster(
        marks[top:bottom, left:right],
        origin.x_m + left * size_m,
        origin.y_m + (len(marks) - top) * size_m,
        (right - left) * size_m,
        (bottom - top) * size_m,
    )


def over_grid(grid: grids.Grid, marks: NDArray[np.uint8]) -> Raster:
    rows, columns = grid.kinds.shape
    size_m = grid.cell_size_m
    return Raster(marks, grid.left_m, grid.top_m, columns * size_m, rows * size_m)


def grid_landmarks(grid: grids.Grid) -> tuple[list[float], list[list[float]]]:
    """The x and y of the start, and of each goal."""
    goals = np.flatnonzero(grid.kinds == grids.GOAL)
    return centres(grid, [grid.start])[0].tolist(), centres(grid, goals).tolist()


def scene_raster(scene: Scene) -> Raster:
    """A scene's world, with the start and the goals of a grid task."""
    raster = raster_of(scene.world)
    if scene.settings.task.kind != "grid":
        return raster
    start, goals = grid_landmarks(scene.grid)
    return raster.marked(GOAL, goals).marked(START, [start])


def _span(known: Any) -> tuple[int, int]:
    found = np.flatnonzero(known)
    return (int(found[0]), int(found[-1]) + 1) if len(found) else (0, len(known))
