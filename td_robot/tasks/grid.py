"""The grid task for a robot: its cell comes from odometry, and each move is really driven."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Ints, inlined
from td_robot.base.outcomes import RUNNING
from td_robot.base.planar import Pose, length
from td_robot.base.records import Record
from td_robot.sensing.reading import Frame, Reading, into
from td_robot.tasks.cells import NO_CELL, Cells, aim, enter
from td_robot.tasks.course import Course, Percept, awaits_placement, request_placement
from td_robot.tasks.steering import Steering, steer
from td_robot.worlds import grids

ARRIVED_WITHIN_M = 0.025
# A move that has been blocked for this long ends in whichever cell the robot has reached.
PATIENCE_TICKS = 25


class Layout(Record):
    rows: int
    columns: int
    cell_size_m: float
    left_m: float
    top_m: float


class Trip(Record):
    here: int  # the cell that the robot last stood in
    waypoint: int  # the next cell on the way home, or NO_CELL
    blocked_ticks: int


class GridTask(NamedTuple):
    course: Course
    features: Ints
    cells: Cells
    layout: Layout
    trip: Trip
    steering: Steering
    homeward: Ints  # from each cell, the next one towards the start


def new_grid_task(grid: grids.Grid, cells: Cells, steering: Steering) -> GridTask:
    rows, columns = grid.kinds.shape
    layout = Layout(
        rows=rows,
        columns=columns,
        cell_size_m=grid.cell_size_m,
        left_m=grid.left_m,
        top_m=grid.top_m,
    )
    trip = Trip(here=grid.start, waypoint=NO_CELL)
    return GridTask(Course(), np.zeros(1, np.int64), cells, layout, trip, steering, _homeward(grid))


def _homeward(grid: grids.Grid) -> Ints:
    """Routes keep to the floor, so a robot that enters a cliff cell leaves it at once."""
    moves = grids.moves_to(grid, np.array([grid.start]))
    cost = np.where((moves < 0) | (grid.kinds.ravel() != grids.FLOOR), len(moves), moves)
    choice = cost[grid.neighbours].argmin(axis=1)
    return np.ascontiguousarray(grid.neighbours[np.arange(len(moves)), choice])


def start_pose(task: GridTask) -> Pose:
    return Pose(*centre(task.layout, task.cells.walk.start), 0.0)


@inlined
def centre(layout: Layout, cell: int) -> tuple[float, float]:
    row, column = divmod(cell, layout.columns)
    return (
        layout.left_m + (column + 0.5) * layout.cell_size_m,
        layout.top_m - (row + 0.5) * layout.cell_size_m,
    )


@inlined
def cell_under(task: GridTask, pose: Frame) -> int:
    """The cell that holds the robot's centre, or NO_CELL off the grid and in a wall."""
    layout = task.layout
    column = (pose.x_m - layout.left_m) / layout.cell_size_m
    row = (layout.top_m - pose.y_m) / layout.cell_size_m
    if not (0.0 <= row < layout.rows and 0.0 <= column < layout.columns):
        return NO_CELL
    cell = math.floor(row) * layout.columns + math.floor(column)
    return NO_CELL if task.cells.kinds[cell] == grids.WALL else cell


@inlined
def sense(task: GridTask, reading: Reading, blocked: float) -> Percept:
    walk, trip, pose = task.cells.walk, task.trip, reading.pose
    if awaits_placement(task.course, pose) or _drives_home(task, pose):
        return False, 0.0, RUNNING
    reward, outcome = 0.0, RUNNING
    if walk.target != NO_CELL:
        trip.blocked_ticks += 1 if blocked > 0.5 else 0
        if not _has_reached(task, pose, walk.target) and trip.blocked_ticks < PATIENCE_TICKS:
            return False, 0.0, RUNNING
        cell = cell_under(task, pose)
        trip.here = trip.here if cell == NO_CELL else cell
        reward, outcome = enter(task.cells, trip.here)
    task.features[0] = walk.cell
    return True, reward, outcome


@inlined
def begin(task: GridTask, action: int, reading: Reading) -> None:
    aim(task.cells, action)
    task.trip.blocked_ticks = 0
    if task.cells.walk.cell != task.trip.here:
        return_to_state(task)


@inlined
def act(task: GridTask, reading: Reading) -> tuple[float, float]:
    cell = task.cells.walk.target if task.trip.waypoint == NO_CELL else task.trip.waypoint
    if cell == NO_CELL or _has_reached(task, reading.pose, cell):
        return 0.0, 0.0
    x_m, y_m = centre(task.layout, cell)
    ahead_m, left_m = into(reading.pose, x_m, y_m)
    return steer(task.steering, ahead_m, left_m)


@inlined
def restart(task: GridTask, reading: Reading) -> None:
    aim(task.cells, -1)
    cell = cell_under(task, reading.pose)
    task.trip.here = task.cells.walk.start if cell == NO_CELL else cell
    return_to_state(task)


@inlined
def return_to_state(task: GridTask) -> None:
    """Bring the robot to the agent's cell. Without teleporting, that is the start."""
    if task.course.teleports:
        task.trip.here, task.trip.waypoint = task.cells.walk.cell, NO_CELL
        x_m, y_m = centre(task.layout, task.trip.here)
        request_placement(task.course, x_m, y_m, 0.0)
    else:
        task.trip.waypoint = task.trip.here


@inlined
def _drives_home(task: GridTask, pose: Frame) -> bool:
    trip = task.trip
    if trip.waypoint != NO_CELL and _has_reached(task, pose, trip.waypoint):
        trip.here = trip.waypoint
        at_home = trip.here == task.cells.walk.start
        trip.waypoint = NO_CELL if at_home else task.homeward[trip.here]
    return trip.waypoint != NO_CELL


@inlined
def _has_reached(task: GridTask, pose: Frame, cell: int) -> bool:
    x_m, y_m = centre(task.layout, cell)
    return length(x_m - pose.x_m, y_m - pose.y_m) <= ARRIVED_WITHIN_M
