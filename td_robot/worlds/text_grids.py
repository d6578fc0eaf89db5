"""Grid worlds written as text, one row a line."""

from __future__ import annotations

import re

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.planar import Pose
from td_robot.worlds.grids import (
    CLIFF,
    FLOOR,
    GOAL,
    MAX_CELLS,
    WALL,
    Grid,
    link_cells,
    moves_to,
)
from td_robot.worlds.occupancy import FREE, MAX_SIDE_PIXELS, OCCUPIED, OccupancyMap
from td_robot.worlds.world import World

KINDS = {".": FLOOR, "#": WALL, "C": CLIFF, "S": FLOOR, "G": GOAL}
_LEGEND = "use . for floor, # for a wall, C for a cliff, S for the start and G for a goal"


def parse_grid(text: str, name: str, cell_size_m: float) -> World:
    """The world of a text grid, with the centre of its start cell at the origin."""
    rows = _rows(text, name)
    columns, marks = len(rows[0][2]), "".join(cells for _, _, cells in rows).upper()
    start = marks.find("S")
    if start < 0:
        raise InputError(f"{name} has no start; mark one cell with S")
    if (second := marks.find("S", start + 1)) >= 0:
        line, indent, _ = rows[second // columns]
        place = f"line {line}, column {indent + second % columns + 1}"
        raise InputError(f"{name}, {place}: a second start; keep one S")
    if "G" not in marks:
        raise InputError(f"{name} has no goal; mark at least one cell with G")
    codes = marks.translate({ord(mark): kind for mark, kind in KINDS.items()}).encode()
    kinds = np.frombuffer(codes, np.int8).reshape(-1, columns).copy()
    floor = kinds != WALL
    grid = Grid(
        kinds=kinds,
        neighbours=link_cells(floor[:, :-1] & floor[:, 1:], floor[:-1] & floor[1:]),
        start=start,
        cell_size_m=cell_size_m,
        left_m=-(start % columns + 0.5) * cell_size_m,
        top_m=(start // columns + 0.5) * cell_size_m,
    )
    if moves_to(grid, np.flatnonzero(kinds == GOAL))[start] < 0:
        raise InputError(f"{name}: no goal can be reached from S; open a way past walls and cliffs")
    return World(name, "grid", _occupancy(grid), text, start=Pose(0.0, 0.0, 0.0), grid=grid)


def _rows(text: str, name: str) -> list[tuple[int, int, str]]:
    """The line number, indent and cells of each line that is not blank."""
    rows: list[tuple[int, int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (cells := line.strip()):
            continue
        indent = len(line) - len(line.lstrip())
        if wrong := re.search("[^.#CSGcsg]", cells):
            place = f"line {number}, column {indent + wrong.start() + 1}"
            raise InputError(f"{name}, {place}: {wrong[0]!r} is not a cell; {_LEGEND}")
        rows.append((number, indent, cells))
        first, _, first_cells = rows[0]
        if len(cells) != len(first_cells):
            column = indent + min(len(cells), len(first_cells)) + 1
            raise InputError(
                f"{name}, line {number}, column {column}: this row has {len(cells)} cells and "
                f"line {first} has {len(first_cells)}; make all rows the same length"
            )
        if len(rows) * len(cells) > MAX_CELLS or max(len(rows), len(cells)) > MAX_SIDE_PIXELS:
            raise InputError(
                f"{name} is larger than the limit of {MAX_CELLS:,} cells, "
                f"and {MAX_SIDE_PIXELS:,} a side"
            )
    if not rows:
        raise InputError(f"{name} is empty; write one row of cells a line, and {_LEGEND}")
    return rows


def _occupancy(grid: Grid) -> OccupancyMap:
    """The walls, then a ring of floor that lets the robot turn in edge cells, then a wall."""
    cells = np.where(grid.kinds[::-1] == WALL, np.int8(OCCUPIED), np.int8(FREE))
    cells = np.pad(np.pad(cells, 1, constant_values=FREE), 1, constant_values=OCCUPIED)
    size_m = grid.cell_size_m
    origin = Pose(grid.left_m - 2 * size_m, grid.top_m - (len(grid.kinds) + 2) * size_m, 0.0)
    return OccupancyMap(cells, size_m, origin)
