"""The solid things of a world, in the form that kernels read, and distances to them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.base.jit import Floats, inlined, kernel, unsigned
from td_robot.base.planar import length, rotated
from td_robot.base.records import Record, fields_of

# Columns of `Geometry.shapes`. Every row begins with a position.
X, Y = 0, 1
RADIUS = 2  # circles, moving or not
PERIOD, SPEED, FIRST_LEG = 3, 4, 5  # movers; the first leg is a row number
HALF_X, HALF_Y, COS, SIN = 2, 3, 4, 5  # boxes
RATE_X, RATE_Y, BEGINS, ENDS = 2, 3, 4, 5  # legs of a path; times are shares of the period
ARM_X, ARM_Y, SENSE = 2, 3, 4  # the one leg of an orbit; the sense is 1 anticlockwise, else -1
COLUMNS = 6

# Planes of `Geometry.room`. Planes 0 to 3 are the quadrants, numbered (to -x) + 2 * (to -y).
RUN_RIGHT, RUN_LEFT = 4, 5
MAX_ROOM = 255


class Layout(Record):
    """The outer boundary, and the row at which each group of `Geometry.shapes` ends."""

    left_m: float
    bottom_m: float
    right_m: float
    top_m: float
    resolution_m: float  # 0 without cells
    orbiters_end: int
    movers_end: int
    circles_end: int
    boxes_end: int


class Geometry(NamedTuple):
    """Either shapes or cells, within a solid rectangular boundary.

    `shapes` has a row for each orbiter, path follower, still circle, box and leg of a mover, in
    that order.

    `room[plane, row, column]` counts free cells from that cell on, itself included: the side of
    the largest free square into each quadrant, then the free run to the right and to the left.
    It is 0 in a solid cell, and has a solid ring around the world's own cells. A quadrant's plane
    is mirrored so that its squares extend to higher rows and columns.
    """

    layout: Layout
    shapes: Floats
    room: NDArray[np.uint8]


def cell_geometry(
    solid: NDArray[np.bool_], resolution_m: float, left_m: float, bottom_m: float
) -> Geometry:
    """The geometry of square cells, with row 0 at the bottom."""
    free = np.pad(~solid, 1)
    room = np.zeros((6, *free.shape), np.uint8)
    room[RUN_RIGHT] = _runs_upward(free.T).T
    room[RUN_LEFT] = _runs_upward(free.T[::-1])[::-1].T
    for to_bottom, rows in enumerate((np.s_[:], np.s_[::-1])):
        upward = _runs_upward(free[rows])
        for to_left, columns in enumerate((np.s_[:], np.s_[::-1])):
            squares = room[to_left + 2 * to_bottom]
            np.minimum(upward[:, columns], room[RUN_RIGHT + to_left, rows, columns], out=squares)
            for row in range(len(squares) - 2, 0, -1):
                diagonal = np.minimum(squares[row + 1, 1:], MAX_ROOM - 1) + 1
                np.minimum(squares[row, :-1], diagonal, out=squares[row, :-1])
    layout = Layout(
        left_m=left_m,
        bottom_m=bottom_m,
        right_m=left_m + solid.shape[1] * resolution_m,
        top_m=bottom_m + solid.shape[0] * resolution_m,
        resolution_m=resolution_m,
    )
    return Geometry(layout, np.zeros((0, COLUMNS)), room)


def _runs_upward(free: NDArray[np.bool_]) -> NDArray[np.uint8]:
    runs = np.array(free, np.uint8, order="C")
    for row in range(len(runs) - 2, 0, -1):
        runs[row] *= np.minimum(runs[row + 1], MAX_ROOM - 1) + 1
    return runs


def fastest_mover_m_s(geometry: Geometry) -> float:
    return float(geometry.shapes[: geometry.layout.movers_end, SPEED].max(initial=0.0))


def mover_circles(geometry: Geometry) -> Floats:
    """Each mover's present x, y and radius."""
    return geometry.shapes[: geometry.layout.movers_end, : RADIUS + 1].copy()


def private_copy(geometry: Geometry) -> Geometry:
    """A geometry whose movers move independently of the original's."""
    return geometry._replace(shapes=geometry.shapes.copy())


def without_movers(geometry: Geometry) -> Geometry:
    return _shapes_between(geometry, geometry.layout.movers_end, geometry.layout.boxes_end)


def _shapes_between(geometry: Geometry, first: int, end: int) -> Geometry:
    fields = fields_of(geometry.layout)
    ends = {
        name: min(max(row, first), end) - first
        for name, row in fields.items()
        if name.endswith("_end")
    }
    return Geometry(Layout(**fields | ends), geometry.shapes[first:end], geometry.room)


@inlined
def move_obstacles(geometry: Geometry, time_s: float) -> None:
    """Put the movers where they are at `time_s`."""
    layout, shapes = geometry.layout, geometry.shapes
    last_share, cos, sin = 0.0, 1.0, 0.0
    for index in range(layout.movers_end):
        mover = unsigned(index)
        laps = time_s / shapes[mover, PERIOD]
        share = laps - math.floor(laps)
        leg = unsigned(shapes[mover, FIRST_LEG])
        if index < layout.orbiters_end:
            if share != last_share:  # orbiters often share a period
                last_share, cos, sin = share, math.cos(math.tau * share), math.sin(math.tau * share)
            x_m, y_m = rotated(
                shapes[leg, ARM_X], shapes[leg, ARM_Y], cos, sin * shapes[leg, SENSE]
            )
        else:
            while share > shapes[leg, ENDS]:
                leg += unsigned(1)
            along = share - shapes[leg, BEGINS]
            x_m, y_m = along * shapes[leg, RATE_X], along * shapes[leg, RATE_Y]
        shapes[mover, X] = shapes[leg, X] + x_m
        shapes[mover, Y] = shapes[leg, Y] + y_m


@inlined
def clearance(geometry: Geometry, x_m: float, y_m: float, limit_m: float) -> float:
    """The exact distance to the nearest solid surface, 0 inside one, and at most `limit_m`."""
    layout, shapes = geometry.layout, geometry.shapes
    nearest_m = min(limit_m, to_boundary(layout, x_m, y_m))
    if not nearest_m > 0.0:
        return 0.0
    if layout.resolution_m > 0.0:
        return _cell_clearance(layout, geometry.room, x_m, y_m, nearest_m)
    for index in range(layout.circles_end):
        circle = unsigned(index)
        east_m, north_m = x_m - shapes[circle, X], y_m - shapes[circle, Y]
        reach_m = nearest_m + shapes[circle, RADIUS]
        if east_m * east_m + north_m * north_m < reach_m * reach_m:
            nearest_m = min(nearest_m, max(length(east_m, north_m) - shapes[circle, RADIUS], 0.0))
    for index in range(layout.circles_end, layout.boxes_end):
        box = unsigned(index)
        along_m, across_m = in_box_frame(shapes, box, x_m, y_m)
        gap_m2 = squared_gap_to_box(shapes, box, along_m, across_m)
        if gap_m2 < nearest_m * nearest_m:
            nearest_m = math.sqrt(gap_m2)
    return nearest_m


@inlined
def to_boundary(layout: Layout, x_m: float, y_m: float) -> float:
    """The distance to the outer boundary from inside; 0 outside, or if a coordinate is NaN."""
    if not (layout.left_m < x_m < layout.right_m and layout.bottom_m < y_m < layout.top_m):
        return 0.0
    return min(x_m - layout.left_m, layout.right_m - x_m, y_m - layout.bottom_m, layout.top_m - y_m)


@inlined
def in_box_frame(shapes: Floats, box: int, x_m: float, y_m: float) -> tuple[float, float]:
    return rotated(x_m - shapes[box, X], y_m - shapes[box, Y], shapes[box, COS], -shapes[box, SIN])


@inlined
def squared_gap_to_box(shapes: Floats, box: int, along_m: float, across_m: float) -> float:
    gap_x_m = max(abs(along_m) - shapes[box, HALF_X], 0.0)
    gap_y_m = max(abs(across_m) - shapes[box, HALF_Y], 0.0)
    return gap_x_m * gap_x_m + gap_y_m * gap_y_m


@inlined
def in_cells(layout: Layout, x_m: float, y_m: float) -> tuple[float, float]:
    """A position in units of cells, from the corner of `Geometry.room`."""
    x = (x_m - layout.left_m) / layout.resolution_m + 1.0
    y = (y_m - layout.bottom_m) / layout.resolution_m + 1.0
    return x, y


@kernel
def _cell_clearance(
    layout: Layout, room: NDArray[np.uint8], x_m: float, y_m: float, limit_m: float
) -> float:
    """Search the rows outward, until a row is farther than the nearest cell found."""
    x, y = in_cells(layout, x_m, y_m)
    row, column = unsigned(y), unsigned(x)
    from_top, from_right = (
        unsigned(room.shape[1] - 1 - int(y)),
        unsigned(room.shape[2] - 1 - int(x)),
    )
    square = min(
        room[0, row, column],
        room[1, row, from_right],
        room[2, from_top, column],
        room[3, from_top, from_right],
    )
    limit = limit_m / layout.resolution_m
    if float(square) - 1.0 >= limit:
        return limit_m
    if square == 0:
        return 0.0
    nearest2 = limit * limit
    for step in (1, -1):
        other = int(y) + min(step, 0)
        gap_y = 0.0 if step > 0 else y - int(y)
        while gap_y * gap_y < nearest2:
            right = _end_of_run(room, RUN_RIGHT, other, int(x), 1)
            left = _end_of_run(room, RUN_LEFT, other, int(x), -1)
            gap_x = max(min(right - x, x - (left + 1)), 0.0)
            nearest2 = min(nearest2, gap_x * gap_x + gap_y * gap_y)
            other += step
            gap_y = other - y if step > 0 else y - (other + 1)
    return math.sqrt(nearest2) * layout.resolution_m if nearest2 < limit * limit else limit_m


@inlined
def _end_of_run(room: NDArray[np.uint8], plane: int, row: int, column: int, step: int) -> int:
    """The column of the first solid cell from `column` on."""
    while True:
        run = int(np.int64(room[plane, unsigned(row), unsigned(column)]))
        column += step * run
        if run < MAX_ROOM:
            return column


@kernel
def _fill_clearances(
    geometry: Geometry, xs_m: Floats, ys_m: Floats, limit_m: float, clearances_m: Floats
) -> None:
    """The clearance at every crossing of `ys_m`, the rows, and `xs_m`."""
    for row in range(len(ys_m)):
        for column in range(len(xs_m)):
            clearances_m[row, column] = clearance(geometry, xs_m[column], ys_m[row], limit_m)


def still_clearances(geometry: Geometry, xs_m: Floats, ys_m: Floats, limit_m: float) -> Floats:
    """The clearance from still obstacles at each crossing of `ys_m`, the rows, and `xs_m`."""

    def measure(part: Geometry, xs_m: Floats, ys_m: Floats) -> Floats:
        clearances_m = np.empty((len(ys_m), len(xs_m)))
        _fill_clearances(part, xs_m, ys_m, float(limit_m), clearances_m)
        return clearances_m

    # Each shape is measured only near itself, or the cost would be area times shapes.
    nearest_m = measure(_shapes_between(geometry, 0, 0), xs_m, ys_m)
    for row in range(geometry.layout.movers_end, geometry.layout.boxes_end):
        shape = geometry.shapes[row]
        reach_x_m = reach_y_m = shape[RADIUS]
        if row >= geometry.layout.circles_end:
            half_x_m, half_y_m, cos, sin = np.abs(shape[HALF_X:])
            reach_x_m, reach_y_m = cos * half_x_m + sin * half_y_m, sin * half_x_m + cos * half_y_m
        columns = np.abs(xs_m - shape[X]) <= reach_x_m + limit_m
        rows = np.abs(ys_m - shape[Y]) <= reach_y_m + limit_m
        own_m = measure(_shapes_between(geometry, row, row + 1), xs_m[columns], ys_m[rows])
        window = np.ix_(rows, columns)
        nearest_m[window] = np.minimum(nearest_m[window], own_m)
    return nearest_m
