"""The safety filter. It has the last word on every command, in training too.

It stops on readings that cannot be trusted, and otherwise keeps speed and acceleration within
limits and slows the robot so that it can halt short of any obstacle and of the geofence. The
footprint is a disc, so turning on the spot is always allowed.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from td_robot.base.jit import inlined
from td_robot.base.planar import bearing, clamp, length, rotated, stoppable_speed
from td_robot.base.records import Record
from td_robot.safety import reasons
from td_robot.sensing.reading import Frame, Reading, into
from td_robot.sensing.scan import add_point, free_travel

CRAWL_M_S = 0.005  # slower than this counts as stopped
JUMP_SLACK_M = 0.15
JUMP_SLACK_RAD = 0.5
FENCE_POINTS = 60
FENCE_POINT_SPACING_M = 0.05
LOST_BEYOND_FENCE_M = 0.5


class Envelope(Record):
    """What the robot may do."""

    avoids_obstacles: bool
    trusts_empty_scans: bool
    may_reverse: bool
    keep_clear_m: float  # footprint radius plus margin
    max_linear_m_s: float
    max_angular_rad_s: float
    linear_accel_m_s2: float
    angular_accel_rad_s2: float
    period_s: float
    delay_s: float  # from a reading until the next command takes hold
    max_gap_ns: int
    fence_m: float  # 0 for none
    fence_x_m: float
    fence_y_m: float


class Verdict(Record):
    """The command that was let through, and the reading that it answers."""

    linear_m_s: float
    angular_rad_s: float
    reason: int
    blocked: float  # the share of the wanted speed that was taken away
    has_history: bool
    stamp_ns: int
    odom_stamp_ns: int


class Filter(NamedTuple):
    envelope: Envelope
    verdict: Verdict
    last_odom: Frame


@inlined
def inspect(safety: Filter, reading: Reading, jump_expected: bool) -> tuple[int, bool]:
    """Why the reading cannot be acted on (or CLEAR), and whether it follows on from the last."""
    envelope, verdict, odom, motion = safety.envelope, safety.verdict, reading.odom, reading.motion
    total = odom.x_m + odom.y_m + odom.cos + motion.linear_m_s + motion.angular_rad_s
    if not math.isfinite(total):
        return reasons.BAD_ODOMETRY, False
    jumped = verdict.has_history and not jump_expected and _has_jumped(safety, reading)
    follows = verdict.has_history and 0 < motion.stamp_ns - verdict.stamp_ns <= envelope.max_gap_ns
    verdict.has_history = True
    verdict.stamp_ns, verdict.odom_stamp_ns = motion.stamp_ns, motion.odom_stamp_ns
    last = safety.last_odom
    last.x_m, last.y_m, last.cos, last.sin = odom.x_m, odom.y_m, odom.cos, odom.sin
    if jumped:
        return reasons.ODOMETRY_JUMP, False
    if not reading.lidar.sees_ahead or not (reading.sight.returns or envelope.trusts_empty_scans):
        return reasons.UNUSABLE_SCAN, False
    return reasons.CLEAR, follows


@inlined
def halt(safety: Filter, reason: int) -> None:
    verdict = safety.verdict
    verdict.linear_m_s, verdict.angular_rad_s, verdict.blocked = 0.0, 0.0, 0.0
    verdict.reason = reason


@inlined
def limit(safety: Filter, reading: Reading, linear_m_s: float, angular_rad_s: float) -> None:
    """Put the nearest safe command in `safety.verdict`. Braking for safety is not rate-limited."""
    envelope, verdict = safety.envelope, safety.verdict
    linear = _within(
        linear_m_s,
        envelope.max_linear_m_s,
        verdict.linear_m_s,
        envelope.linear_accel_m_s2 * envelope.period_s,
    )
    angular = _within(
        angular_rad_s,
        envelope.max_angular_rad_s,
        verdict.angular_rad_s,
        envelope.angular_accel_rad_s2 * envelope.period_s,
    )
    reason, blocked = reasons.CLEAR, 0.0
    if linear != 0.0:
        speed = abs(linear)
        needed_m = speed * (envelope.delay_s + 0.5 * speed / envelope.linear_accel_m_s2)
        room_m, cause = _room(safety, reading, math.copysign(1.0, linear), angular, needed_m)
        if room_m < needed_m:
            allowed = stoppable_speed(room_m, envelope.linear_accel_m_s2, envelope.delay_s)
            allowed = allowed if allowed >= CRAWL_M_S else 0.0
            linear, reason, blocked = math.copysign(allowed, linear), cause, 1.0 - allowed / speed
    verdict.linear_m_s, verdict.angular_rad_s = linear, angular
    verdict.reason, verdict.blocked = reason, blocked


@inlined
def show_fence(envelope: Envelope, reading: Reading) -> None:
    """Add the nearest part of the geofence to the points, so that a policy sees it as a wall."""
    centre_x, centre_y = into(reading.pose, envelope.fence_x_m, envelope.fence_y_m)
    radius_m = envelope.fence_m + envelope.keep_clear_m + FENCE_POINT_SPACING_M
    if length(centre_x, centre_y) > envelope.fence_m + FENCE_POINT_SPACING_M:
        return  # a wall here would keep the robot out
    outwards = math.atan2(-centre_y, -centre_x)
    for point in range(-FENCE_POINTS, FENCE_POINTS + 1):
        angle = outwards + point * FENCE_POINT_SPACING_M / radius_m
        x, y = centre_x + radius_m * math.cos(angle), centre_y + radius_m * math.sin(angle)
        add_point(reading, x, y)


@inlined
def _within(wanted: float, maximum: float, last: float, max_change: float) -> float:
    return clamp(clamp(wanted, -maximum, maximum), last - max_change, last + max_change)


@inlined
def _has_jumped(safety: Filter, reading: Reading) -> bool:
    envelope, last, odom = safety.envelope, safety.last_odom, reading.odom
    elapsed_s = max(reading.motion.odom_stamp_ns - safety.verdict.odom_stamp_ns, 0) * 1e-9
    # However long a dropout lasts, the robot is halted soon after it begins.
    elapsed_s = min(elapsed_s, 2e-9 * envelope.max_gap_ns)
    speed = max(envelope.max_linear_m_s, abs(reading.motion.linear_m_s))
    if length(odom.x_m - last.x_m, odom.y_m - last.y_m) > JUMP_SLACK_M + 1.5 * speed * elapsed_s:
        return True
    cos, sin = rotated(odom.cos, odom.sin, last.cos, -last.sin)
    return abs(bearing(cos, sin)) > JUMP_SLACK_RAD + 1.5 * envelope.max_angular_rad_s * elapsed_s


@inlined
def _room(
    safety: Filter, reading: Reading, way: float, angular_rad_s: float, needed_m: float
) -> tuple[float, int]:
    """How far the robot can go forwards (`way` is 1) or backwards (-1), and what is there."""
    envelope = safety.envelope
    if way < 0.0 and not (envelope.may_reverse and reading.lidar.sees_behind):
        return 0.0, reasons.NO_REVERSE
    room_m, cause = math.inf, reasons.CLEAR
    if envelope.fence_m > 0.0:
        room_m, cause = _room_in_fence(envelope, reading.pose, way), reasons.GEOFENCE
    reach_m = envelope.keep_clear_m + needed_m
    if envelope.avoids_obstacles and reading.sight.nearest_m < reach_m:
        # The path curves, and the base lags behind a change of turn rate. It stays between
        # the chords of the sharpest left and right turns in play, so both must be free.
        half_s, before = 0.5 * envelope.delay_s, safety.verdict.angular_rad_s
        for turn in (min(0.0, before, angular_rad_s), max(0.0, before, angular_rad_s)):
            cos, sin = way * math.cos(turn * half_s), way * math.sin(turn * half_s)
            free_m = free_travel(reading, cos, sin, envelope.keep_clear_m)
            if free_m < room_m:
                room_m, cause = free_m, reasons.OBSTACLE
    return room_m, cause


@inlined
def _room_in_fence(envelope: Envelope, pose: Frame, way: float) -> float:
    ahead, aside = into(pose, envelope.fence_x_m, envelope.fence_y_m)
    outside_m = length(ahead, aside) - envelope.fence_m
    if outside_m > LOST_BEYOND_FENCE_M:
        return 0.0
    if outside_m > 0.0:
        return max(way * ahead, 0.0)
    return way * ahead + math.sqrt(max(envelope.fence_m * envelope.fence_m - aside * aside, 0.0))
