"""The grid task at the level of cells: where a move leads, and what it earns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.base.jit import Floats, Ints, inlined, unsigned
from td_robot.base.outcomes import GOAL, RUNNING
from td_robot.base.records import Record
from td_robot.base.streams import Stream, uniform
from td_robot.worlds import grids

MOVES = ("up", "right", "down", "left")
NO_CELL = -1


class Walk(Record):
    start: int
    slip: float
    cell: int  # the agent's state
    target: int  # where the move under way leads, or NO_CELL


class Cells(NamedTuple):
    walk: Walk
    kinds: NDArray[np.int8]
    neighbours: Ints
    rewards: Floats  # for entering each cell
    stream: Stream


def new_cells(
    grid: grids.Grid, stream: Stream, *, slip: float, step: float, goal: float, cliff: float
) -> Cells:
    kinds = np.array(grid.kinds, np.int8).ravel()
    rewards = np.select([kinds == grids.GOAL, kinds == grids.CLIFF], [goal, cliff], step)
    walk = Walk(start=grid.start, slip=slip, cell=grid.start, target=NO_CELL)
    return Cells(walk, kinds, np.array(grid.neighbours), rewards.astype(np.float64), stream)


@inlined
def aim(cells: Cells, action: int) -> None:
    """Set out on a move, which may slip to either side. No action means a new episode."""
    walk = cells.walk
    if action < 0:
        walk.cell, walk.target = walk.start, NO_CELL
        return
    if walk.slip > 0.0:
        luck = uniform(cells.stream)
        if luck < walk.slip:
            action = (action + (1 if luck < 0.5 * walk.slip else 3)) % 4
    walk.target = cells.neighbours[unsigned(walk.cell), unsigned(action)]


@inlined
def enter(cells: Cells, cell: int) -> tuple[float, int]:
    """Arrive in a cell: the reward and the outcome. A cliff sends the agent back to the start."""
    kind = cells.kinds[unsigned(cell)]
    cells.walk.cell = cells.walk.start if kind == grids.CLIFF else cell
    return cells.rewards[unsigned(cell)], GOAL if kind == grids.GOAL else RUNNING
