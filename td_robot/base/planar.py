"""Poses in the plane, by REP 103: metres and radians, x forward, y left."""

from __future__ import annotations

import math
from typing import NamedTuple

from td_robot.base.jit import inlined


class Pose(NamedTuple):
    x_m: float
    y_m: float
    yaw_rad: float


@inlined
def wrapped(angle_rad: float) -> float:
    """The same direction, from -pi up to pi."""
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def rotated(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * x - sin * y, sin * x + cos * y
