"""What `td-robot world` shows: a world's counts, and a drawing for the terminal."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from td_robot.worlds.geometry import mover_circles
from td_robot.worlds.grids import CLIFF, GOAL, WALL
from td_robot.worlds.occupancy import FREE, OCCUPIED, UNKNOWN
from td_robot.worlds.world import World

LEGEND = "# solid   ~ unknown   S start   G goal   C cliff   o moving obstacle"

# Where several things share a character, the later one shows.
_MARKS = "~ C#oGS"
_UNKNOWN, _FREE, _CLIFF, _SOLID, _MOVER, _GOAL, _START = range(len(_MARKS))


def describe(world: World) -> dict[str, Any]:
    """Sizes and counts in a text grid's own cells, or else in those of the occupancy map."""
    cells = world.occupancy.cells
    if world.grid is not None:
        cells = np.where(world.grid.kinds == WALL, OCCUPIED, FREE)
    return {
        "kind": world.kind,
        "width": cells.shape[1],
        "height": cells.shape[0],
        "resolution": world.occupancy.resolution_m,
        "free": int(np.count_nonzero(cells == FREE)),
        "occupied": int(np.count_nonzero(cells > FREE)),
        "unknown": int(np.count_nonzero(cells == UNKNOWN)),
        "notes": list(world.notes),
    }


def draw(world: World, columns: int, rows: int) -> str:
    """The world with +x to the right and +y up, in at most `columns` by `rows` characters."""
    marks = _cropped(_marks(world))
    height, width = marks.shape
    # A character is twice as tall as it is wide.
    scale = min(max(columns, 1) / (2 * width), max(rows, 1) / height, 1.0)
    for axis, count in enumerate((height * scale, 2 * width * scale)):
        count = max(math.floor(count + 1e-9), 1)
        marks = np.maximum.reduceat(marks, np.arange(count) * marks.shape[axis] // count, axis)
    characters = np.array(list(_MARKS.replace(" ", "." if world.grid else " ")))[marks]
    if world.grid is not None and scale == 1.0:
        characters[:, 1::2] = " "
    return "\n".join("".join(line).rstrip() for line in characters)


def _marks(world: World) -> NDArray[Any]:
    """What each cell shows, with rows from the top."""
    if (grid := world.grid) is not None:
        kinds = [grid.kinds == kind for kind in (WALL, CLIFF, GOAL)]
        grid_marks = np.select(kinds, [_SOLID, _CLIFF, _GOAL], _FREE)
        grid_marks.flat[grid.start] = _START
        return grid_marks
    occupancy = world.occupancy
    rows, columns = occupancy.cells.shape
    marks = np.full((rows, columns), _SOLID, np.uint8)
    marks[occupancy.cells == FREE] = _FREE
    marks[occupancy.cells == UNKNOWN] = _UNKNOWN
    movers = mover_circles(world.geometry).tolist() if world.kind == "shapes" else []
    starts = [list(world.start)] if world.start else []
    for mark, places in ((_MOVER, movers), (_GOAL, world.goals.tolist()), (_START, starts)):
        for place in places:
            row = math.floor((place[1] - occupancy.origin.y_m) / occupancy.resolution_m)
            column = math.floor((place[0] - occupancy.origin.x_m) / occupancy.resolution_m)
            if 0 <= row < rows and 0 <= column < columns:
                marks[row, column] = mark
    return marks[::-1]


def _cropped(marks: NDArray[Any]) -> NDArray[Any]:
    """Without the margins that are wholly unknown."""
    known = marks != _UNKNOWN
    if not known.any():
        return marks
    rows, columns = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
    return marks[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
