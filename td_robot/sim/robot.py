"""A simulated differential-drive base: limits, delay, time-out, slip, drift and collisions."""

from __future__ import annotations

import math
from typing import NamedTuple

from td_robot.base.jit import inlined
from td_robot.base.planar import clamp, heading, length, quaternion, rotated, wrapped
from td_robot.base.records import Record
from td_robot.base.streams import Stream, between, stir, uniform
from td_robot.worlds.geometry import Geometry, clearance, move_obstacles

LOOK_AHEAD_M = 1.0
MOVER_CYCLE_S = 10_000.0
PHASE_TRIES = 100


class Build(Record):
    radius_m: float
    max_linear_m_s: float
    max_angular_rad_s: float
    linear_accel_m_s2: float
    angular_accel_rad_s2: float
    command_timeout_s: float  # 0 for a base that keeps its last command for ever
    start_clearance_m: float
    mover_m_s: float


class Flaws(Record):
    """Imperfections, as bounds in `Base.worst` and as this episode's draw in `Base.flaws`."""

    dropout: float
    linear_drift: float
    angular_drift: float
    linear_slip: float
    angular_slip: float
    delay_s: float


class Track(Record):
    """A pose. The heading is also kept as the quaternion that a message would carry."""

    x_m: float
    y_m: float
    yaw_rad: float
    qz: float
    qw: float


class Wheels(Record):
    clock_ns: int
    mover_time_s: float
    linear_m_s: float
    angular_rad_s: float
    wanted_linear_m_s: float
    wanted_angular_rad_s: float
    next_linear_m_s: float  # a command on its way
    next_angular_rad_s: float
    next_due_s: float  # negative when there is none
    command_age_s: float
    slack_m: float  # nothing can be touched before this much motion
    touching: bool
    last_placement: int
    repeats: int


class Base(NamedTuple):
    build: Build
    worst: Flaws
    flaws: Flaws
    wheels: Wheels
    truth: Track
    odom: Track
    geometry: Geometry
    seed: Stream
    stream: Stream


@inlined
def command(base: Base, linear_m_s: float, angular_rad_s: float) -> None:
    """Send a velocity. One that is not finite is ignored, as diff_drive_controller does."""
    wheels, build = base.wheels, base.build
    if not math.isfinite(linear_m_s + angular_rad_s):
        return
    wheels.next_linear_m_s = clamp(linear_m_s, -build.max_linear_m_s, build.max_linear_m_s)
    wheels.next_angular_rad_s = clamp(
        angular_rad_s, -build.max_angular_rad_s, build.max_angular_rad_s
    )
    wheels.command_age_s = 0.0
    if wheels.next_due_s < 0.0:
        wheels.next_due_s = base.flaws.delay_s


@inlined
def place(base: Base, x_m: float, y_m: float, qz: float, qw: float) -> None:
    """Put the robot at rest at a pose, and draw a new episode's flaws and obstacle phase.

    The draws depend on the seed and the pose alone, not on what the simulator did before. So a
    learner that resumes, or that joins late, meets the same episodes.
    """
    wheels, stream, worst, flaws = base.wheels, base.stream, base.worst, base.flaws
    cos, sin = heading(0.0, 0.0, qz, qw)
    yaw_rad = math.atan2(sin, cos)
    placement = int(abs(x_m + math.e * y_m + yaw_rad) * 1e9)
    wheels.repeats = wheels.repeats + 1 if placement == wheels.last_placement else 0
    wheels.last_placement = placement
    stream[0] = base.seed[0]
    stir(stream, placement + wheels.repeats)
    _set_pose(base.truth, x_m, y_m, yaw_rad)
    _set_pose(base.odom, x_m, y_m, yaw_rad)
    wheels.linear_m_s = wheels.angular_rad_s = 0.0
    wheels.wanted_linear_m_s = wheels.wanted_angular_rad_s = 0.0
    wheels.next_due_s, wheels.slack_m, wheels.touching = -1.0, 0.0, False
    flaws.dropout = worst.dropout * uniform(stream)
    flaws.linear_drift = between(stream, -worst.linear_drift, worst.linear_drift)
    flaws.angular_drift = between(stream, -worst.angular_drift, worst.angular_drift)
    flaws.linear_slip = worst.linear_slip * uniform(stream)
    flaws.angular_slip = worst.angular_slip * uniform(stream)
    flaws.delay_s = worst.delay_s * uniform(stream)
    wanted_m = base.build.start_clearance_m
    for _ in range(PHASE_TRIES if base.build.mover_m_s > 0.0 else 0):
        wheels.mover_time_s = MOVER_CYCLE_S * uniform(stream)
        move_obstacles(base.geometry, wheels.mover_time_s)
        if clearance(base.geometry, x_m, y_m, wanted_m) >= wanted_m - 1e-9:
            break


@inlined
def advance(base: Base, duration_ns: int) -> None:
    """Let time pass, in pieces within which the command holds and no wall can be jumped."""
    wheels, build = base.wheels, base.build
    wheels.clock_ns += duration_ns
    wheels.touching = False
    left_s = duration_ns * 1e-9
    longest_s = 0.5 * build.radius_m / build.max_linear_m_s
    while left_s > 1e-12:
        if wheels.next_due_s == 0.0:
            wheels.wanted_linear_m_s = wheels.next_linear_m_s
            wheels.wanted_angular_rad_s = wheels.next_angular_rad_s
            wheels.next_due_s = -1.0
        piece_s = min(left_s, longest_s)
        if build.command_timeout_s > 0.0:
            valid_s = build.command_timeout_s - wheels.command_age_s
            if valid_s > 1e-12:
                piece_s = min(piece_s, valid_s)
            else:
                wheels.wanted_linear_m_s = wheels.wanted_angular_rad_s = 0.0
        if wheels.next_due_s > 0.0:
            piece_s = min(piece_s, wheels.next_due_s)
            wheels.next_due_s -= piece_s
        _roll(base, piece_s)
        wheels.command_age_s += piece_s
        left_s -= piece_s


@inlined
def _ramp(speed: float, wanted: float, accel: float, duration_s: float) -> tuple[float, float]:
    """The speed after a limited acceleration, and the distance covered meanwhile."""
    change = clamp(wanted - speed, -accel * duration_s, accel * duration_s)
    return speed + change, (speed + change) * duration_s - 0.5 * change * abs(change) / accel


@inlined
def _roll(base: Base, duration_s: float) -> None:
    wheels, build, flaws, truth, odom = base.wheels, base.build, base.flaws, base.truth, base.odom
    wheels.linear_m_s, distance_m = _ramp(
        wheels.linear_m_s, wheels.wanted_linear_m_s, build.linear_accel_m_s2, duration_s
    )
    wheels.angular_rad_s, turn_rad = _ramp(
        wheels.angular_rad_s, wheels.wanted_angular_rad_s, build.angular_accel_rad_s2, duration_s
    )
    wheels.mover_time_s += duration_s
    move_obstacles(base.geometry, wheels.mover_time_s)
    true_turn_rad = turn_rad * (1.0 - flaws.angular_slip)
    dx, dy = _turn(truth, distance_m * (1.0 - flaws.linear_slip), true_turn_rad)
    if not _is_free(base, dx, dy, duration_s):
        dx, dy, distance_m, wheels.linear_m_s = 0.0, 0.0, 0.0, 0.0
    truth.x_m, truth.y_m = truth.x_m + dx, truth.y_m + dy
    if flaws.linear_drift == flaws.angular_drift == flaws.linear_slip == flaws.angular_slip == 0.0:
        odom.x_m, odom.y_m, odom.yaw_rad = truth.x_m, truth.y_m, truth.yaw_rad
        odom.qz, odom.qw = truth.qz, truth.qw
    else:
        turn_rad += flaws.angular_drift * distance_m
        dx, dy = _turn(odom, distance_m * (1.0 + flaws.linear_drift), turn_rad)
        odom.x_m, odom.y_m = odom.x_m + dx, odom.y_m + dy


@inlined
def _turn(track: Track, distance_m: float, turn_rad: float) -> tuple[float, float]:
    """Turn through an arc, and return the displacement that goes with it."""
    old_qz, old_qw, yaw_rad = track.qz, track.qw, track.yaw_rad + turn_rad
    if turn_rad != 0.0:
        _set_pose(track, track.x_m, track.y_m, yaw_rad)
    square = 0.25 * turn_rad * turn_rad  # the series is sin(x) / x at half the turn
    chord_m = distance_m * (1.0 - square * (1 / 6 - square * (1 / 120 - square * (1 / 5040))))
    # The two quaternions hold half of each heading, so their product points along the chord.
    # Each wrap of the heading flips its quaternion's sign.
    if int(abs(yaw_rad - track.yaw_rad) / math.tau + 0.5) % 2:
        chord_m = -chord_m
    return rotated(chord_m * old_qw, chord_m * old_qz, track.qw, track.qz)


@inlined
def _is_free(base: Base, dx: float, dy: float, duration_s: float) -> bool:
    """Whether the robot may shift. Once in contact, it may only back off."""
    wheels, build, truth = base.wheels, base.build, base.truth
    wheels.slack_m -= length(dx, dy) + build.mover_m_s * duration_s
    if wheels.slack_m > 0.0:
        return True
    limit_m = build.radius_m + LOOK_AHEAD_M
    after_m = clearance(base.geometry, truth.x_m + dx, truth.y_m + dy, limit_m)
    wheels.slack_m = after_m - build.radius_m
    if wheels.slack_m >= 0.0:
        return True
    wheels.touching = True
    return after_m > clearance(base.geometry, truth.x_m, truth.y_m, limit_m)


@inlined
def _set_pose(track: Track, x_m: float, y_m: float, yaw_rad: float) -> None:
    track.x_m, track.y_m, track.yaw_rad = x_m, y_m, wrapped(yaw_rad)
    track.qz, track.qw = quaternion(track.yaw_rad)
