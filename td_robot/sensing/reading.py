"""A reading: the robot's pose and the obstacles around it, in the base frame (REP 103).

Nodes, bags and the trainer all fill a reading from the fields of `Odometry` and `LaserScan`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, inlined
from td_robot.base.planar import Pose, heading, rotated, wrapped
from td_robot.base.records import Record

MAX_BEAMS = 16_384
MAX_REMEMBERED = 2_048
MAX_VIRTUAL = 256
# A lidar must see this far to both sides of a direction for the robot to drive that way.
SIDE_VIEW_RAD = math.radians(25.0)


class Mount(NamedTuple):
    """Where the lidar sits in the base frame."""

    x_m: float = 0.0
    y_m: float = 0.0
    yaw_rad: float = 0.0
    upside_down: bool = False


class ScanLayout(NamedTuple):
    """The fields of a `LaserScan` that give its ranges meaning."""

    beams: int
    angle_min_rad: float
    angle_increment_rad: float
    range_min_m: float
    range_max_m: float


class Frame(Record):
    """The pose of one frame in another."""

    x_m: float
    y_m: float
    cos: float
    sin: float


class Motion(Record):
    stamp_ns: int  # of the scan, which paces the ticks
    odom_stamp_ns: int
    linear_m_s: float
    angular_rad_s: float
    bumped: bool  # contact and arrival as ground truth has them, which only evaluation sets
    arrived: bool


class Lidar(Record):
    beams: int
    x_m: float
    y_m: float
    first_rad: float  # the direction of beam 0 in the base frame
    step_rad: float
    range_min_m: float
    range_max_m: float
    own_body_m: float  # returns nearer to the base than this are the robot itself
    sees_ahead: bool
    sees_behind: bool


class Sight(Record):
    points: int
    returns: int  # beams with a valid range
    remembered: int
    nearest_m: float
    carried: bool  # the scan was cut short, so the points of the one before stand in


class Reading(NamedTuple):
    motion: Motion
    odom: Frame  # the base in the odometry frame
    placement: Frame  # the odometry frame in the task's world
    pose: Frame  # the base in the task's world
    lidar: Lidar
    sight: Sight
    ranges: Floats
    beam_cos: Floats
    beam_sin: Floats
    xs: Floats  # obstacle points in the base frame, one for each beam and then others
    ys: Floats
    squares: Floats  # their squared distances
    memory: Floats  # near points, as rows of x and y in the odometry frame


def new_reading(own_body_m: float = 0.0) -> Reading:
    points = MAX_BEAMS + MAX_REMEMBERED + MAX_VIRTUAL
    return Reading(
        Motion(),
        Frame(cos=1.0),
        Frame(cos=1.0),
        Frame(cos=1.0),
        Lidar(own_body_m=own_body_m),
        Sight(),
        np.zeros(MAX_BEAMS),
        np.zeros(MAX_BEAMS),
        np.zeros(MAX_BEAMS),
        np.zeros(points),
        np.zeros(points),
        np.zeros(points),
        np.zeros((MAX_REMEMBERED, 2)),
    )


def set_layout(reading: Reading, layout: ScanLayout, mount: Mount) -> None:
    """Say how the ranges that follow are laid out. A layout that makes no sense has no beams."""
    lidar = reading.lidar
    turn = -1.0 if mount.upside_down else 1.0
    first = mount.yaw_rad + turn * layout.angle_min_rad
    step = turn * layout.angle_increment_rad
    sound = layout.beams <= MAX_BEAMS and math.isfinite(first) and 0.0 < abs(step) < math.pi
    lidar.beams = beams = layout.beams if sound else 0
    lidar.x_m, lidar.y_m, lidar.first_rad, lidar.step_rad = mount.x_m, mount.y_m, first, step
    # Drivers that claim a minimum of 0 still mean "no return" by 0.0.
    lidar.range_min_m = max(1e-3, layout.range_min_m)
    lidar.range_max_m = min(layout.range_max_m, 1e4)
    angles = [first + step * beam for beam in range(beams)]
    reading.beam_cos[:beams] = [math.cos(angle) for angle in angles]
    reading.beam_sin[:beams] = [math.sin(angle) for angle in angles]
    lidar.sees_ahead = sound and _sees(first, step, beams, 0.0)
    lidar.sees_behind = sound and _sees(first, step, beams, math.pi)


def _sees(first_rad: float, step_rad: float, beams: int, direction_rad: float) -> bool:
    half_span = abs(step_rad) * beams / 2
    off_centre = abs(wrapped(direction_rad - first_rad - step_rad * (beams - 1) / 2))
    return half_span > 0.95 * math.pi or off_centre + SIDE_VIEW_RAD <= half_span


@inlined
def set_odometry(
    reading: Reading,
    stamp_ns: int,
    position_m: tuple[float, float],
    orientation: tuple[float, float, float, float],
    velocity: tuple[float, float],
) -> None:
    odom, motion = reading.odom, reading.motion
    motion.odom_stamp_ns = stamp_ns
    motion.linear_m_s, motion.angular_rad_s = velocity
    odom.x_m, odom.y_m = position_m
    odom.cos, odom.sin = heading(*orientation)
    compose(reading.placement, odom, reading.pose)


@inlined
def compose(outer: Frame, inner: Frame, result: Frame) -> None:
    result.x_m, result.y_m = out_of(outer, inner.x_m, inner.y_m)
    result.cos, result.sin = rotated(inner.cos, inner.sin, outer.cos, outer.sin)


@inlined
def out_of(frame: Frame, x_m: float, y_m: float) -> tuple[float, float]:
    """A point of `frame`, in the frame around it."""
    x, y = rotated(x_m, y_m, frame.cos, frame.sin)
    return frame.x_m + x, frame.y_m + y


@inlined
def into(frame: Frame, x_m: float, y_m: float) -> tuple[float, float]:
    """A point of the surrounding frame, as `frame` sees it."""
    return rotated(x_m - frame.x_m, y_m - frame.y_m, frame.cos, -frame.sin)


def frame_at(pose: Pose) -> Frame:
    return Frame(x_m=pose.x_m, y_m=pose.y_m, cos=math.cos(pose.yaw_rad), sin=math.sin(pose.yaw_rad))


def pose_of(frame: Frame) -> Pose:
    return Pose(float(frame.x_m), float(frame.y_m), math.atan2(frame.sin, frame.cos))


def inverse(frame: Frame) -> Frame:
    x_m, y_m = into(frame, 0.0, 0.0)
    return Frame(x_m=x_m, y_m=y_m, cos=frame.cos, sin=-frame.sin)
