"""A simulated robot with its lidar, built from settings."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, spliced
from td_robot.base.planar import Pose, quaternion
from td_robot.base.streams import new_stream
from td_robot.settings.schema import Settings
from td_robot.sim.lidar import Optics, Scanner, new_scanner, scan
from td_robot.sim.robot import Base, Build, Flaws, Track, Wheels, place
from td_robot.worlds.geometry import fastest_mover_m_s, private_copy
from td_robot.worlds.world import World

START_NS = 10**9  # a stamp of zero means "now" to many nodes


class Simulator(NamedTuple):
    base: Base
    scanner: Scanner
    ranges: Floats  # of the latest scan


def scan_layout(settings: Settings) -> tuple[int, float, float, float, float]:
    """Beams, first angle, increment and range limits, exactly as a `LaserScan` carries them."""
    lidar, fov_rad = settings.lidar, math.radians(settings.lidar.fov_deg)
    if lidar.fov_deg == 360:
        first_rad, step_rad = 0.0, fov_rad / lidar.beams
    else:
        first_rad, step_rad = -fov_rad / 2, fov_rad / (lidar.beams - 1)
    fields = np.array([first_rad, step_rad, lidar.range_min_m, lidar.range_max_m], np.float32)
    first_rad, step_rad, range_min_m, range_max_m = fields.tolist()
    return lidar.beams, first_rad, step_rad, range_min_m, range_max_m


def new_simulator(settings: Settings, world: World, start: Pose, use: str = "") -> Simulator:
    """A robot at rest at `start`. `use` tells apart the random streams of one seed."""
    robot, lidar, sim = settings.robot, settings.lidar, settings.sim
    build = Build(
        radius_m=settings.radius_m,
        max_linear_m_s=robot.max_linear_m_s,
        max_angular_rad_s=robot.max_angular_rad_s,
        linear_accel_m_s2=robot.linear_accel_m_s2,
        angular_accel_rad_s2=robot.angular_accel_rad_s2,
        command_timeout_s=sim.command_timeout_s and max(sim.command_timeout_s, settings.period_s),
        start_clearance_m=settings.task.start_clearance_m,
        mover_m_s=fastest_mover_m_s(world.geometry),
    )
    worst = Flaws(
        dropout=sim.dropout,
        linear_drift=sim.odom_drift,
        angular_drift=sim.odom_drift,
        linear_slip=sim.wheel_slip,
        angular_slip=sim.wheel_slip,
        delay_s=sim.command_delay_s,
    )
    seed = new_stream(settings.run.seed, f"{use}simulator")
    wheels, geometry = Wheels(clock_ns=START_NS), private_copy(world.geometry)
    base = Base(build, worst, Flaws(), wheels, Track(), Track(), geometry, seed, seed.copy())
    place(base, start.x_m, start.y_m, *quaternion(start.yaw_rad))
    beams, first_rad, step_rad, range_min_m, range_max_m = scan_layout(settings)
    optics = Optics(
        beams=beams,
        x_m=lidar.x_m,
        y_m=lidar.y_m,
        range_min_m=range_min_m,
        range_max_m=range_max_m,
        noise_m=sim.range_noise_m,
    )
    turn = -1.0 if lidar.upside_down else 1.0
    scanner = new_scanner(optics, math.radians(lidar.yaw_deg) + turn * first_rad, turn * step_rad)
    return Simulator(base, scanner, np.zeros(beams))


@spliced
def take_scan(simulator: Simulator) -> None:
    scan(simulator.scanner, simulator.base, simulator.ranges)
