"""Exact ray casting: all the beams of one scan, against shapes or cells."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.base.jit import Floats, Ints, inlined, kernel, reduction, unsigned
from td_robot.base.planar import rotated
from td_robot.worlds.geometry import (
    COS,
    HALF_X,
    HALF_Y,
    RADIUS,
    SIN,
    Geometry,
    Layout,
    X,
    Y,
    in_box_frame,
    in_cells,
    squared_gap_to_box,
    to_boundary,
)

# Rows of `Rays.beams`: the direction in the lidar's frame, then scratch space.
_OWN_X, _OWN_Y, _X, _Y, _PER_X, _PER_Y, _AT_X, _AT_Y = range(8)
_TINY = 1e-100


class Rays(NamedTuple):
    """A lidar's beams. Casting writes here, so each thread needs its own."""

    beams: Floats
    live: Ints


def new_rays(angles_rad: Floats) -> Rays:
    beams = np.zeros((8, len(angles_rad)))
    beams[_OWN_X] = [math.cos(angle) for angle in angles_rad]
    beams[_OWN_Y] = [math.sin(angle) for angle in angles_rad]
    return Rays(beams, np.zeros(len(angles_rad), np.int64))


@inlined
def cast_rays(
    geometry: Geometry,
    rays: Rays,
    x_m: float,
    y_m: float,
    cos_yaw: float,
    sin_yaw: float,
    max_range_m: float,
    ranges: Floats,
) -> None:
    """Each beam's distance to the first solid: inf beyond `max_range_m`, and 0 from inside one."""
    layout, beams = geometry.layout, rays.beams
    if to_boundary(layout, x_m, y_m) == 0.0:
        for beam in range(len(ranges)):
            ranges[beam] = 0.0
        return
    _aim(beams, cos_yaw, sin_yaw)
    if layout.resolution_m > 0.0:
        _cast_on_cells(layout, geometry.room, rays, x_m, y_m, max_range_m, ranges)
    else:
        _cast_on_shapes(layout, geometry.shapes, beams, x_m, y_m, max_range_m, ranges)
    for beam in range(len(ranges)):
        ranges[beam] = ranges[beam] if ranges[beam] <= max_range_m else math.inf


@reduction
def _nonzero(value: float) -> float:
    return value if abs(value) > _TINY else _TINY


@reduction
def _aim(beams: Floats, cos: float, sin: float) -> None:
    for beam in range(beams.shape[1]):
        x, y = rotated(beams[_OWN_X, beam], beams[_OWN_Y, beam], cos, sin)
        x, y = _nonzero(x), _nonzero(y)
        beams[_X, beam], beams[_Y, beam] = x, y
        beams[_PER_X, beam], beams[_PER_Y, beam] = 1.0 / x, 1.0 / y


@reduction
def _into_box(
    x: float, y: float, half_x: float, half_y: float, per_x: float, per_y: float
) -> float:
    x0, x1 = (-half_x - x) * per_x, (half_x - x) * per_x
    y0, y1 = (-half_y - y) * per_y, (half_y - y) * per_y
    enters, leaves = max(min(x0, x1), min(y0, y1), 0.0), min(max(x0, x1), max(y0, y1))
    return enters if enters <= leaves else math.inf


@reduction
def _cast_on_shapes(
    layout: Layout,
    shapes: Floats,
    beams: Floats,
    x_m: float,
    y_m: float,
    max_m: float,
    ranges: Floats,
) -> None:
    count = len(ranges)
    left, right, bottom, top = (
        layout.left_m - x_m,
        layout.right_m - x_m,
        layout.bottom_m - y_m,
        layout.top_m - y_m,
    )
    for beam in range(count):
        per_x, per_y = beams[_PER_X, beam], beams[_PER_Y, beam]
        ranges[beam] = min(max(left * per_x, right * per_x), max(bottom * per_y, top * per_y))
    for circle in range(layout.circles_end):
        east, north, radius = (
            shapes[circle, X] - x_m,
            shapes[circle, Y] - y_m,
            shapes[circle, RADIUS],
        )
        tangent2 = east * east + north * north - radius * radius
        for beam in range(count):
            along = east * beams[_X, beam] + north * beams[_Y, beam]
            chord2 = along * along - tangent2
            half = math.sqrt(max(chord2, 0.0))
            hit = max(along - half, 0.0) if (chord2 >= 0.0) & (along + half >= 0.0) else math.inf
            ranges[beam] = min(ranges[beam], hit)
    for box in range(layout.circles_end, layout.boxes_end):
        x, y = in_box_frame(shapes, box, x_m, y_m)
        if squared_gap_to_box(shapes, box, x, y) > max_m * max_m:
            continue
        half_x, half_y, cos, sin = (
            shapes[box, HALF_X],
            shapes[box, HALF_Y],
            shapes[box, COS],
            shapes[box, SIN],
        )
        for beam in range(count):
            dx, dy = rotated(beams[_X, beam], beams[_Y, beam], cos, -sin)
            hit = _into_box(x, y, half_x, half_y, 1.0 / _nonzero(dx), 1.0 / _nonzero(dy))
            ranges[beam] = min(ranges[beam], hit)


@kernel
def _cast_on_cells(
    layout: Layout,
    room: NDArray[np.uint8],
    rays: Rays,
    x_m: float,
    y_m: float,
    max_m: float,
    ranges: Floats,
) -> None:
    beams = rays.beams
    x, y = in_cells(layout, x_m, y_m)
    for beam in range(len(ranges)):
        dx, dy = beams[_X, beam], beams[_Y, beam]
        plane = int(dx < 0) + 2 * int(dy < 0)
        column, row, travelled = int(x), int(y), 0.0
        while travelled * layout.resolution_m <= max_m:
            side = int(float(room[plane, unsigned(row), unsigned(column)]))
            if side == 0:
                break
            far_x = column + side if dx > 0 else column - side
            far_y = row + side if dy > 0 else row - side
            to_x = (far_x + int(dx < 0) - x) * beams[_PER_X, beam]
            to_y = (far_y + int(dy < 0) - y) * beams[_PER_Y, beam]
            travelled = min(to_x, to_y)
            if to_x < to_y:
                column, row = (
                    far_x,
                    min(max(int(y + travelled * dy), min(row, far_y)), max(row, far_y)),
                )
            else:
                row, column = (
                    far_y,
                    min(max(int(x + travelled * dx), min(column, far_x)), max(column, far_x)),
                )
        ranges[beam] = travelled * layout.resolution_m
