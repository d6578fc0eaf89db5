"""Grids of cells with four moves, and any world cut into such cells."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from td_robot.base.errors import InputError
from td_robot.base.jit import Floats, Ints, kernel
from td_robot.worlds.free_space import default_start
from td_robot.worlds.geometry import Geometry, clearance, still_clearances, without_movers
from td_robot.worlds.world import World

FLOOR, WALL, CLIFF, GOAL = range(4)
UP, RIGHT, DOWN, LEFT = range(4)
MAX_CELLS = 4_000_000

# A sweep tests the disc at least this often. Between tests a corner can come closer than
# they show by step² / (8 · radius): 0.03 mm for a radius of 0.1 m.
_SWEEP_STEP_M = 0.005


@dataclass(frozen=True, eq=False)
class Grid:
    """Cell `row * columns + column`. Rows run from the top along -y, and columns along +x."""

    kinds: NDArray[np.int8]
    neighbours: Ints  # where up, right, down and left lead; a blocked move stays
    start: int
    cell_size_m: float
    left_m: float
    top_m: float


def link_cells(across: NDArray[np.bool_], down: NDArray[np.bool_]) -> Ints:
    """`Grid.neighbours`, given which cells open to the next on their right, and below."""
    rows, columns = across.shape[0], down.shape[1]
    neighbours = np.arange(rows * columns, dtype=np.int64).repeat(4).reshape(rows, columns, 4)
    neighbours[1:, :, UP] -= down * columns
    neighbours[:, :-1, RIGHT] += across
    neighbours[:-1, :, DOWN] += down * columns
    neighbours[:, 1:, LEFT] -= across
    return neighbours.reshape(-1, 4)


def moves_to(grid: Grid, cells: ArrayLike) -> Ints:
    """The fewest moves from each cell to any of `cells`, or -1.

    A route may begin on a cliff or a goal, but never passes through one.
    """
    moves = np.full(grid.kinds.size, -1, np.int64)
    moves[np.asarray(cells, np.int64)] = 0
    _spread(grid.kinds.ravel(), grid.neighbours, moves, np.empty_like(moves))
    return moves


@kernel
def _spread(kinds: NDArray[np.int8], neighbours: Ints, moves: Ints, queue: Ints) -> None:
    """Breadth-first search from the cells at 0 moves. Every move can be made in reverse."""
    head = tail = 0
    for cell in range(len(moves)):
        if moves[cell] == 0:
            queue[tail] = cell
            tail += 1
    while head < tail:
        cell = queue[head]
        head += 1
        for action in range(4):
            other = neighbours[cell, action]
            if moves[other] < 0:
                moves[other] = moves[cell] + 1
                if kinds[other] == FLOOR:
                    queue[tail] = other
                    tail += 1


def cut_into_cells(
    world: World,
    cell_size_m: float,
    clearance_m: float,
    start_xy: tuple[float, float] | None = None,
    goal_xy: tuple[float, float] | None = None,
) -> Grid:
    """The cells and moves that a disc of radius `clearance_m` fits, ignoring movers.

    The start is the centre of its cell. The default goal is the cell farthest from it by moves.
    """
    geometry, clearance_m = without_movers(world.geometry), max(clearance_m, _SWEEP_STEP_M)
    x_m, y_m = map(float, start_xy or default_start(world, clearance_m)[:2])
    fits = f"a robot that needs {clearance_m:g} m of clearance"
    if clearance(geometry, x_m, y_m, clearance_m) < clearance_m:
        raise InputError(
            f"{world.name}: the start ({x_m:g}, {y_m:g}) has no room for {fits}; "
            "choose a start in free space"
        )
    xs_m, ys_m = _cell_centres(world, cell_size_m, x_m, y_m)
    floor = still_clearances(geometry, xs_m, ys_m, clearance_m) >= clearance_m
    across, down = floor[:, :-1] & floor[:, 1:], floor[:-1] & floor[1:]
    _close_tight_moves(geometry, xs_m, ys_m, float(cell_size_m), 0.0, clearance_m, across)
    _close_tight_moves(geometry, xs_m, ys_m, 0.0, -float(cell_size_m), clearance_m, down)
    grid = Grid(
        kinds=np.where(floor, FLOOR, WALL).astype(np.int8),
        neighbours=link_cells(across, down),
        start=int(np.abs(ys_m - y_m).argmin() * len(xs_m) + np.abs(xs_m - x_m).argmin()),
        cell_size_m=cell_size_m,
        left_m=float(xs_m[0] - cell_size_m / 2),
        top_m=float(ys_m[0] + cell_size_m / 2),
    )
    kinds = grid.kinds.copy()
    kinds.flat[_goal_cell(grid, goal_xy, world.name, fits)] = GOAL
    return replace(grid, kinds=kinds)


def _cell_centres(world: World, size_m: float, x_m: float, y_m: float) -> tuple[Floats, Floats]:
    """The x of each column and the y of each row, for cells with one centre at (x_m, y_m)."""
    layout = world.geometry.layout
    left, right, below, above = (
        math.floor(span_m / size_m)
        for span_m in (
            x_m - layout.left_m,
            layout.right_m - x_m,
            y_m - layout.bottom_m,
            layout.top_m - y_m,
        )
    )
    if (count := (left + right + 1) * (below + above + 1)) > MAX_CELLS:
        raise InputError(
            f"{world.name} makes {count:,} cells of {size_m:g} m, and the limit is "
            f"{MAX_CELLS:,}; use larger cells"
        )
    return x_m + size_m * np.arange(-left, right + 1), y_m - size_m * np.arange(-above, below + 1)


def _goal_cell(grid: Grid, goal_xy: tuple[float, float] | None, name: str, fits: str) -> int:
    moves = moves_to(grid, [grid.start])
    if goal_xy is None:
        if moves.max() == 0:
            raise InputError(
                f"{name}: {fits} cannot leave the start's cell; "
                "use smaller cells or choose another start"
            )
        return int(moves.argmax())
    goal = f"{name}: the goal ({goal_xy[0]:g}, {goal_xy[1]:g})"
    row = (grid.top_m - goal_xy[1]) / grid.cell_size_m
    column = (goal_xy[0] - grid.left_m) / grid.cell_size_m
    rows, columns = grid.kinds.shape
    if not (0 <= row < rows and 0 <= column < columns):
        raise InputError(f"{goal} is outside the world; choose a goal in free space")
    cell = int(row) * columns + int(column)
    if grid.kinds.flat[cell] == WALL:
        raise InputError(f"{goal} is in a cell with no room for {fits}; choose one in free space")
    if moves[cell] < 0:
        raise InputError(
            f"{goal} cannot be reached from the start by {fits}; "
            "use smaller cells or choose another goal"
        )
    if moves[cell] == 0:
        raise InputError(f"{goal} is in the start's cell; choose one farther away")
    return cell


@kernel
def _close_tight_moves(
    geometry: Geometry,
    xs_m: Floats,
    ys_m: Floats,
    east_m: float,
    north_m: float,
    radius_m: float,
    is_open: NDArray[np.bool_],
) -> None:
    """Sweep the disc along each open move, in steps as long as its spare room allows."""
    move_m = abs(east_m + north_m)
    for row in range(is_open.shape[0]):
        for column in range(is_open.shape[1]):
            share = 0.0
            while is_open[row, column] and share < 1.0:
                x_m, y_m = xs_m[column] + share * east_m, ys_m[row] + share * north_m
                spare_m = clearance(geometry, x_m, y_m, radius_m + move_m) - radius_m
                is_open[row, column] = spare_m >= 0.0
                share += max(spare_m, _SWEEP_STEP_M) / move_m
