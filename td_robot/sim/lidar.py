"""A simulated lidar, which reports by REP 117 and in float32, as `LaserScan` does."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, spliced
from td_robot.base.planar import rotated
from td_robot.base.records import Record
from td_robot.base.streams import below, uniform
from td_robot.sim.rays import Rays, cast_rays, new_rays
from td_robot.sim.robot import Base

NOISE_PATTERNS = 8_192


class Optics(Record):
    beams: int
    x_m: float
    y_m: float
    range_min_m: float
    range_max_m: float
    noise_m: float


class Scanner(NamedTuple):
    optics: Optics
    rays: Rays
    noise: Floats  # a scan reads this from a random offset, which is far cheaper than drawing


def new_scanner(optics: Optics, first_rad: float, step_rad: float) -> Scanner:
    """Beam angles are in the base frame."""
    angles = first_rad + step_rad * np.arange(optics.beams)
    return Scanner(optics, new_rays(angles), _standard_noise(NOISE_PATTERNS + optics.beams))


@functools.cache
def _standard_noise(count: int) -> Floats:
    return np.random.RandomState(0).standard_normal(count)  # numpy never changes this stream


@spliced
def scan(scanner: Scanner, base: Base, ranges: Floats) -> None:
    """Fill `ranges`, which has one place for each beam."""
    optics, truth = scanner.optics, base.truth
    cos, sin = truth.qw * truth.qw - truth.qz * truth.qz, 2.0 * truth.qw * truth.qz
    dx, dy = rotated(optics.x_m, optics.y_m, cos, sin)
    low_m, high_m, noise_m = optics.range_min_m, optics.range_max_m, optics.noise_m
    cast_rays(base.geometry, scanner.rays, truth.x_m + dx, truth.y_m + dy, cos, sin, high_m, ranges)
    noise = scanner.noise[below(base.stream, NOISE_PATTERNS) :]
    for beam in range(optics.beams):
        measured = np.float64(np.float32(ranges[beam] + noise_m * noise[beam]))
        ranges[beam] = (
            -math.inf if measured < low_m else math.inf if measured > high_m else measured
        )
    if base.flaws.dropout > 0.0:
        for beam in range(optics.beams):
            if uniform(base.stream) < base.flaws.dropout:
                ranges[beam] = math.nan
