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


@inlined
def bearing(x: float, y: float) -> float:
    """`atan2(y, x)` to 2e-5 rad, several times faster (Abramowitz and Stegun 4.4.47)."""
    across, along = abs(y), abs(x)
    ratio = min(across, along) / max(across, along, 1e-300)
    square = ratio * ratio
    series = 0.1801410 + square * (-0.0851330 + square * 0.0208351)
    angle = ratio * (0.9998660 + square * (-0.3302995 + square * series))
    angle = math.pi / 2 - angle if across > along else angle
    angle = math.pi - angle if x < 0.0 else angle
    return -angle if y < 0.0 else angle


@inlined
def heading(qx: float, qy: float, qz: float, qw: float) -> tuple[float, float]:
    """The cosine and sine of a quaternion's yaw. A quaternion of all zeros counts as level."""
    cos, sin = qw * qw + qx * qx - qy * qy - qz * qz, 2.0 * (qw * qz + qx * qy)
    norm = length(cos, sin)
    return (1.0, 0.0) if norm == 0.0 else (cos / norm, sin / norm)


@inlined
def quaternion(yaw_rad: float) -> tuple[float, float]:
    """The z and w of a rotation about the vertical."""
    return math.sin(0.5 * yaw_rad), math.cos(0.5 * yaw_rad)


@inlined
def stoppable_speed(distance: float, deceleration: float, delay_s: float) -> float:
    """The speed that, held for `delay_s` and then braked, ends after `distance`."""
    return deceleration * (math.sqrt(delay_s * delay_s + 2.0 * distance / deceleration) - delay_s)
