"""Plain objects with the fields of `Odometry` and `LaserScan`, as a bag reader gives them."""

import math
from types import SimpleNamespace as Fields

import numpy as np


def header(time_s, frame):
    seconds, nanoseconds = divmod(round(time_s * 1e9), 10**9)
    return Fields(stamp=Fields(sec=seconds, nanosec=nanoseconds), frame_id=frame)


def odometry(time_s, x=0.0, y=0.0, yaw=0.0):
    turn = Fields(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    still = Fields(linear=Fields(x=0.0), angular=Fields(z=0.0))
    return Fields(
        header=header(time_s, "odom"),
        child_frame_id="base_link",
        pose=Fields(pose=Fields(position=Fields(x=x, y=y), orientation=turn)),
        twist=Fields(twist=still, covariance=np.zeros(36)),
    )


def scan(time_s, ranges, beams=360, first=0.0, span=math.tau, range_min=0.12, keep=None):
    """`ranges` is a function of a beam's angle, from -pi to pi."""
    step = span / beams
    values = [ranges(math.remainder(first + beam * step, math.tau)) for beam in range(beams)]
    return Fields(
        header=header(time_s, "laser"),
        angle_min=first,
        angle_max=first + span - step,
        angle_increment=step,
        range_min=range_min,
        range_max=8.0,
        ranges=np.array(values[:keep], np.float32),
    )
