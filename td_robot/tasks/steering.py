"""Closed-loop driving to a point: turn on the spot, then go straight."""

from __future__ import annotations

import math

from td_robot.base.jit import inlined
from td_robot.base.planar import bearing, length, stoppable_speed
from td_robot.base.records import Record

ALIGNED_WITHIN_RAD = 0.15


class Steering(Record):
    max_linear_m_s: float
    max_angular_rad_s: float
    linear_accel_m_s2: float
    angular_accel_rad_s2: float
    delay_s: float


@inlined
def steer(steering: Steering, ahead_m: float, left_m: float) -> tuple[float, float]:
    """The linear and angular velocity towards a point of the base frame."""
    error_rad = bearing(ahead_m, left_m)
    turn = stoppable_speed(abs(error_rad), steering.angular_accel_rad_s2, steering.delay_s)
    angular = math.copysign(min(turn, steering.max_angular_rad_s), error_rad)
    if abs(error_rad) > ALIGNED_WITHIN_RAD:
        return 0.0, angular
    speed = stoppable_speed(length(ahead_m, left_m), steering.linear_accel_m_s2, steering.delay_s)
    return min(speed, steering.max_linear_m_s), angular
