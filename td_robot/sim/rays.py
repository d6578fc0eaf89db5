"""Exact ray casting: all the beams of one scan, against shapes or cells.

Loops run over beams innermost and without branches, so that they vectorise or overlap.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.base.jit import Floats, Ints, kernel, reduction, spliced, unsigned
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

# Rows of `Rays.beams`. A beam's direction in the lidar's frame, in the world, and inverted:
_OWN_X, _OWN_Y, _X, _Y, _PER_X, _PER_Y = range(6)
# Among cells, in the mirrored frame of its quadrant: its start and slopes, the quadrant's plane,
# the cell it is in, and the side of the free square from there.
_FROM_X, _FROM_Y, _X_PER_Y, _Y_PER_X, _PLANE, _COLUMN, _ROW, _SIDE = range(6, 14)


class Rays(NamedTuple):
    """A lidar's beams, one a column. Casting writes here, so each thread needs its own."""

    beams: Floats
    indices: Ints


def new_rays(angles_rad: Floats) -> Rays:
    beams = np.zeros((_SIDE + 1, len(angles_rad)))
    beams[_OWN_X] = [math.cos(angle) for angle in angles_rad]
    beams[_OWN_Y] = [math.sin(angle) for angle in angles_rad]
    return Rays(beams, np.zeros(len(angles_rad), np.int64))


@spliced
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
    if to_boundary(layout, x_m, y_m) == 0.0 or math.isnan(cos_yaw + sin_yaw):
        for beam in range(len(ranges)):
            ranges[beam] = 0.0
        return
    _aim(beams, cos_yaw, sin_yaw)
    if layout.resolution_m > 0.0:
        _cast_on_cells(layout, geometry.room, rays, x_m, y_m, max_range_m, ranges)
    else:
        _cast_on_boundary(layout, beams, x_m, y_m, ranges)
        _cast_on_circles(layout, geometry.shapes, beams, x_m, y_m, max_range_m, ranges)
        _cast_on_boxes(layout, geometry.shapes, beams, x_m, y_m, max_range_m, ranges)
    for beam in range(len(ranges)):
        ranges[beam] = ranges[beam] if ranges[beam] <= max_range_m else math.inf


@reduction
def _nonzero(part: float) -> float:
    """Part of a direction, which has an inverse.

    A beam within a nanoradian of an axis is put on it. Beside a cell's edge, rounding would
    otherwise decide where it crosses, and be wrong by many cells.
    """
    return part if abs(part) > 1e-9 else 1e-100


@reduction
def _aim(beams: Floats, cos: float, sin: float) -> None:
    for beam in range(beams.shape[1]):
        x, y = rotated(beams[_OWN_X, beam], beams[_OWN_Y, beam], cos, sin)
        x, y = _nonzero(x), _nonzero(y)
        beams[_X, beam], beams[_Y, beam] = x, y
        beams[_PER_X, beam], beams[_PER_Y, beam] = 1.0 / x, 1.0 / y


@reduction
def _cast_on_boundary(
    layout: Layout, beams: Floats, x_m: float, y_m: float, ranges: Floats
) -> None:
    left, right = layout.left_m - x_m, layout.right_m - x_m
    bottom, top = layout.bottom_m - y_m, layout.top_m - y_m
    for beam in range(len(ranges)):
        per_x, per_y = beams[_PER_X, beam], beams[_PER_Y, beam]
        ranges[beam] = min(max(left * per_x, right * per_x), max(bottom * per_y, top * per_y))


@reduction
def _cast_on_circles(
    layout: Layout,
    shapes: Floats,
    beams: Floats,
    x_m: float,
    y_m: float,
    max_m: float,
    ranges: Floats,
) -> None:
    for circle in range(layout.circles_end):
        east, north = shapes[circle, X] - x_m, shapes[circle, Y] - y_m
        radius, centre2 = shapes[circle, RADIUS], east * east + north * north
        if centre2 > (max_m + radius) * (max_m + radius):
            continue
        tangent2 = centre2 - radius * radius
        for beam in range(len(ranges)):
            along = east * beams[_X, beam] + north * beams[_Y, beam]
            half_chord2 = along * along - tangent2
            half_chord = math.sqrt(max(half_chord2, 0.0))
            hits = (half_chord2 >= 0.0) & (along + half_chord >= 0.0)
            ranges[beam] = min(ranges[beam], max(along - half_chord, 0.0) if hits else math.inf)


@reduction
def _cast_on_boxes(
    layout: Layout,
    shapes: Floats,
    beams: Floats,
    x_m: float,
    y_m: float,
    max_m: float,
    ranges: Floats,
) -> None:
    for box in range(layout.circles_end, layout.boxes_end):
        x, y = in_box_frame(shapes, box, x_m, y_m)
        if squared_gap_to_box(shapes, box, x, y) > max_m * max_m:
            continue
        half_x, half_y = shapes[box, HALF_X], shapes[box, HALF_Y]
        sides = -half_x - x, half_x - x, -half_y - y, half_y - y
        cos, sin = shapes[box, COS], shapes[box, SIN]
        if sin == 0.0:  # spares two divisions a beam
            for beam in range(len(ranges)):
                entry = _entry(sides, beams[_PER_X, beam], beams[_PER_Y, beam])
                ranges[beam] = min(ranges[beam], entry)
        else:
            for beam in range(len(ranges)):
                along, across = rotated(beams[_X, beam], beams[_Y, beam], cos, -sin)
                entry = _entry(sides, 1.0 / _nonzero(along), 1.0 / _nonzero(across))
                ranges[beam] = min(ranges[beam], entry)


@reduction
def _entry(sides: tuple[float, float, float, float], per_x: float, per_y: float) -> float:
    """Where a beam from the origin enters a box, by the slab method (Kay and Kajiya 1986)."""
    left, right, bottom, top = (
        sides[0] * per_x,
        sides[1] * per_x,
        sides[2] * per_y,
        sides[3] * per_y,
    )
    enters = max(min(left, right), min(bottom, top), 0.0)
    return enters if enters <= min(max(left, right), max(bottom, top)) else math.inf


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
    """Each beam hops from free square to free square, until it is in a solid cell.

    While many beams travel, all hop together in vectors. The last few hop from a list.
    """
    beams, indices = rays
    _, rows, columns = room.shape
    x, y = in_cells(layout, x_m, y_m)
    _start_hops(beams, x, y, columns, rows)
    reach = max_m / layout.resolution_m + 1.0
    while 4 * _look_ahead_of_all(room, beams, indices, reach) > len(ranges):
        for beam in range(len(ranges)):
            _hop(beams, beam)
    travelling = 0
    for beam in range(len(ranges)):
        indices[unsigned(travelling)] = beam
        travelling += int(beams[_SIDE, beam] > 0.0)
    while travelling:
        travelling = _hop_listed(room, beams, indices, travelling, reach)
    for beam in range(len(ranges)):
        ranges[beam] = _travelled(beams, beam) * layout.resolution_m


@reduction
def _start_hops(beams: Floats, x: float, y: float, columns: int, rows: int) -> None:
    for beam in range(beams.shape[1]):
        to_left, to_bottom = beams[_X, beam] < 0.0, beams[_Y, beam] < 0.0
        beams[_FROM_X, beam] = columns - x if to_left else x
        beams[_FROM_Y, beam] = rows - y if to_bottom else y
        beams[_PLANE, beam] = (1.0 if to_left else 0.0) + (2.0 if to_bottom else 0.0)
    for beam in range(beams.shape[1]):
        beams[_X_PER_Y, beam] = abs(beams[_X, beam] * beams[_PER_Y, beam])
        beams[_Y_PER_X, beam] = abs(beams[_Y, beam] * beams[_PER_X, beam])
    for beam in range(beams.shape[1]):
        beams[_COLUMN, beam] = np.floor(beams[_FROM_X, beam])
        beams[_ROW, beam] = np.floor(beams[_FROM_Y, beam])


@reduction
def _look_ahead_of_all(room: NDArray[np.uint8], beams: Floats, indices: Ints, reach: float) -> int:
    """Read the free square ahead of each beam, and count the beams that have one."""
    for beam in range(len(indices)):
        indices[beam] = _index_in(room, beams, beam, reach)
    travelling = 0
    for beam in range(len(indices)):
        side = room.flat[unsigned(indices[beam])]
        beams[_SIDE, beam] = side
        travelling += int(side > 0)
    return travelling


@reduction
def _hop_listed(
    room: NDArray[np.uint8], beams: Floats, listed: Ints, count: int, reach: float
) -> int:
    """Hop the first `count` listed beams, then list and count those that travel on."""
    for place in range(count):
        _hop(beams, unsigned(listed[place]))
    travelling = 0
    for place in range(count):
        beam = unsigned(listed[place])
        side = room.flat[unsigned(_index_in(room, beams, beam, reach))]
        beams[_SIDE, beam] = side
        listed[unsigned(travelling)] = beam
        travelling += int(side > 0)
    return travelling


@reduction
def _index_in(room: NDArray[np.uint8], beams: Floats, beam: int, reach: float) -> int:
    """The flat index of a beam's cell. Past `reach` it is 0, a solid cell, which stops the beam."""
    _, rows, columns = room.shape
    index = int((beams[_PLANE, beam] * rows + beams[_ROW, beam]) * columns + beams[_COLUMN, beam])
    return index * int(_travelled(beams, beam) <= reach)


@reduction
def _hop(beams: Floats, beam: int) -> None:
    """Cross the free square to the cell behind it. A side of 0 leaves the beam where it is.

    A beam leaves by the top or the right, never by the corner, so diagonal walls are tight.
    """
    column, row, side = beams[_COLUMN, beam], beams[_ROW, beam], beams[_SIDE, beam]
    right, top = column + side, row + side
    x, y = beams[_FROM_X, beam], beams[_FROM_Y, beam]
    column_at_top = np.floor(x + (top - y) * beams[_X_PER_Y, beam])
    row_at_right = np.floor(y + (right - x) * beams[_Y_PER_X, beam])
    by_top = min(max(right - column_at_top, 0.0), 1.0)  # 1 or 0, without a branch
    beams[_COLUMN, beam] = max(column, min(column_at_top, right))
    beams[_ROW, beam] = max(row, min(row_at_right + by_top * side, top - 1.0) + by_top)


@reduction
def _travelled(beams: Floats, beam: int) -> float:
    """The distance, in cells, at which a beam entered the cell that it is in."""
    by_left = (beams[_COLUMN, beam] - beams[_FROM_X, beam]) * abs(beams[_PER_X, beam])
    by_bottom = (beams[_ROW, beam] - beams[_FROM_Y, beam]) * abs(beams[_PER_Y, beam])
    return max(by_left, by_bottom, 0.0)
