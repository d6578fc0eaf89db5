"""From a scan's ranges to obstacle points, by REP 117 and by what drivers really send.

A range is valid from `range_min` to `range_max`. -inf is an obstacle too close to measure.
Everything else (0.0, NaN, +inf, a spike past the maximum) is no return.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from td_robot.base.jit import COMPILED, Floats, inlined, reduction
from td_robot.base.planar import bearing, length
from td_robot.sensing.reading import Lidar, Reading, into, out_of

FAR_M = 1e5  # where a beam without a return puts its point
# Points this near to the blind zone may be inside it by the next tick.
BLIND_APPROACH_M = 0.25
SPOT_DEPTH_M = 0.03


def _itself(array: Any) -> Any:
    return array


# An array for a loop over its items. Without numba, a memoryview's are twice as quick to use.
scalars: Callable[[Any], Any] = inlined(_itself) if COMPILED else memoryview


@inlined
def read_scan(reading: Reading) -> None:
    """Turn `reading.ranges` into points, and add those that have slipped out of sight."""
    sight = reading.sight
    if not sight.carried:
        _place_beams(reading)
        sight.remembered = _recall_hidden(reading)
    sight.nearest_m = math.sqrt(_smallest(scalars(reading.squares), sight.points))
    lidar = reading.lidar
    if sight.nearest_m < _watched_m(lidar) + abs(lidar.x_m) + abs(lidar.y_m) and not sight.carried:
        _memorise_near(reading)


@inlined
def is_touching(reading: Reading, radius_m: float) -> bool:
    """Whether the footprint holds two points. One alone may be a spike or noise."""
    inside = 0
    if reading.sight.nearest_m < radius_m:
        for point in range(reading.sight.points):
            inside += 1 if reading.squares[point] < radius_m * radius_m else 0
    return inside >= 2 or reading.motion.bumped


@inlined
def nearest_spot(reading: Reading) -> tuple[float, float]:
    """The middle of the points around the nearest, which jitters less than that point does."""
    xs, ys, squares = scalars(reading.xs), scalars(reading.ys), scalars(reading.squares)
    count, nearest, least = reading.sight.points, 0, FAR_M * FAR_M
    for point in range(count):
        if squares[point] < least:
            nearest, least = point, squares[point]
    nearest_m = math.sqrt(least)  # unlike `sight.nearest_m`, this counts the geofence
    limit = (nearest_m + SPOT_DEPTH_M) * (nearest_m + SPOT_DEPTH_M)
    near_x, near_y, x, y = xs[nearest], ys[nearest], 0.0, 0.0
    for point in range(count):
        # Another obstacle may be about as near, so only points within 45 degrees count.
        if squares[point] < limit and xs[point] * near_x + ys[point] * near_y > 0.7 * least:
            x += (limit - squares[point]) * xs[point]
            y += (limit - squares[point]) * ys[point]
    scale = nearest_m / max(length(x, y), 1e-100)
    return scale * x, scale * y


@reduction
def free_travel(reading: Reading, cos: float, sin: float, radius_m: float) -> float:
    """How far a disc around the base can go in a direction before it meets a point.

    A point that is already inside the disc blocks only the motion that nears it.
    """
    xs, ys, free_m = scalars(reading.xs), scalars(reading.ys), FAR_M
    for point in range(reading.sight.points):
        along = xs[point] * cos + ys[point] * sin
        aside = ys[point] * cos - xs[point] * sin
        overlap = radius_m * radius_m - aside * aside
        if overlap > 0.0 and along > 0.0:
            free_m = min(free_m, along - math.sqrt(overlap))
    return max(free_m, 0.0)


@inlined
def add_point(reading: Reading, x_m: float, y_m: float) -> None:
    point = reading.sight.points
    if point < len(reading.xs):
        reading.xs[point], reading.ys[point] = x_m, y_m
        reading.squares[point] = x_m * x_m + y_m * y_m
        reading.sight.points = point + 1


@inlined
def _place_beams(reading: Reading) -> None:
    lidar, ranges = reading.lidar, scalars(reading.ranges)
    xs, ys, squares = scalars(reading.xs), scalars(reading.ys), scalars(reading.squares)
    low_m, high_m = lidar.range_min_m, lidar.range_max_m
    own_square = lidar.own_body_m * lidar.own_body_m
    beam_cos, beam_sin = scalars(reading.beam_cos), scalars(reading.beam_sin)
    lidar_x, lidar_y, returns = lidar.x_m, lidar.y_m, 0
    for beam in range(lidar.beams):
        measured = ranges[beam]
        valid = (measured >= low_m) & (measured <= high_m)
        distance = measured if valid else low_m if measured == -math.inf else FAR_M
        x, y = lidar_x + distance * beam_cos[beam], lidar_y + distance * beam_sin[beam]
        square = x * x + y * y
        outside = square >= own_square
        returns += 1 if valid & outside else 0
        xs[beam], ys[beam] = x if outside else FAR_M, y
        squares[beam] = square if outside else FAR_M * FAR_M
    reading.sight.points, reading.sight.returns = lidar.beams, returns


@reduction
def _smallest(values: Floats, count: int) -> float:
    smallest = FAR_M * FAR_M
    for index in range(count):
        smallest = min(smallest, values[index])
    return smallest


@inlined
def _watched_m(lidar: Lidar) -> float:
    """Points within this range are remembered. Some drivers claim no blind zone, but have one."""
    return max(lidar.range_min_m, 0.12) + BLIND_APPROACH_M


@inlined
def _recall_hidden(reading: Reading) -> int:
    """Keep each remembered point until a beam has seen past it or the robot has left it behind."""
    lidar, memory = reading.lidar, scalars(reading.memory)
    kept, watched_m = 0, _watched_m(lidar)
    for old in range(reading.sight.remembered):
        x, y = into(reading.odom, memory[old, 0], memory[old, 1])
        range_m = length(x - lidar.x_m, y - lidar.y_m)
        if range_m < lidar.range_min_m or (
            range_m < watched_m and not _has_return(reading, x - lidar.x_m, y - lidar.y_m)
        ):
            memory[kept, 0], memory[kept, 1] = memory[old, 0], memory[old, 1]
            kept += 1
            add_point(reading, x, y)
    return kept


@inlined
def _has_return(reading: Reading, x_m: float, y_m: float) -> bool:
    """Whether the beam nearest to a direction from the lidar has a valid range."""
    lidar = reading.lidar
    if lidar.beams == 0:
        return False
    per_turn = math.tau / abs(lidar.step_rad)
    position = (bearing(x_m, y_m) - lidar.first_rad) / lidar.step_rad + 0.5
    beam = int(position - per_turn * math.floor(position / per_turn))
    return beam < lidar.beams and lidar.range_min_m <= reading.ranges[beam] <= lidar.range_max_m


@inlined
def _memorise_near(reading: Reading) -> None:
    lidar, memory, ranges = reading.lidar, scalars(reading.memory), scalars(reading.ranges)
    low_m, high_m = lidar.range_min_m, _watched_m(lidar)
    xs, ys, count = scalars(reading.xs), scalars(reading.ys), reading.sight.remembered
    for beam in range(lidar.beams):
        if low_m <= ranges[beam] < high_m and xs[beam] != FAR_M and count < len(memory):
            x, y = out_of(reading.odom, xs[beam], ys[beam])
            memory[count, 0], memory[count, 1] = x, y
            count += 1
    reading.sight.remembered = count
