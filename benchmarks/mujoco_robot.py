"""A robot like the TurtleBot3 Burger in MuJoCo. It shares no code with td_robot.

Only the friction of two wheels moves it. Its odometry comes from their encoders and a gyro, and
its scans from rangefinders.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

STEP_S = 0.005
WHEEL_RADIUS_M, TRACK_M = 0.033, 0.16
MAX_WHEEL_RAD_S = 6.4  # 0.211 m/s at each wheel, so a fast arc comes out slower and wider
ENCODER_STEP_RAD = math.tau / 4096
GYRO_NOISE_RAD_S, GYRO_BIAS_RAD_S = 0.002, 0.0002
LIDAR_X_M, LIDAR_Z_M = -0.032, 0.18
RANGE_MIN_M, RANGE_MAX_M, RANGE_NOISE_M = 0.12, 3.5, 0.01

_SCENE = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="{step}" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <default>
    <default class="wheel">
      <joint axis="0 1 0" armature="0.002"/>
      <geom type="ellipsoid" size="{radius} 0.009 {radius}" mass="0.03" friction="1"/>
      <velocity kv="0.2" forcerange="-0.15 0.15"/>
    </default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="obstacles">{obstacles}</body>
    <body name="base" pos="{x} {y} 0" euler="0 0 {yaw}">
      <freejoint/>
      <inertial pos="-0.025 0 0.06" mass="0.94" diaginertia="0.003 0.003 0.003"/>
      <geom type="cylinder" pos="-0.032 0 0.08" size="0.075 0.065"/>
      <geom name="caster" size="0.005" pos="-0.081 0 0.005" friction="0.05" priority="1"/>
      <body pos="0 {half_track} {radius}" childclass="wheel"><joint name="left"/><geom/></body>
      <body pos="0 -{half_track} {radius}" childclass="wheel"><joint name="right"/><geom/></body>
      {sites}
    </body>
  </worldbody>
  <actuator>
    <velocity joint="left" class="wheel"/>
    <velocity joint="right" class="wheel"/>
  </actuator>
  <sensor>{rangefinders}</sensor>
</mujoco>
"""


class Pose(NamedTuple):
    x_m: float
    y_m: float
    yaw_rad: float

    def then(self, inner: Pose) -> Pose:
        """`inner`, which is given relative to this pose, in this pose's own frame of reference."""
        cos, sin = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        return Pose(
            self.x_m + cos * inner.x_m - sin * inner.y_m,
            self.y_m + sin * inner.x_m + cos * inner.y_m,
            self.yaw_rad + inner.yaw_rad,
        )

    def inverse(self) -> Pose:
        return Pose(0.0, 0.0, -self.yaw_rad).then(Pose(-self.x_m, -self.y_m, 0.0))


class Room(NamedTuple):
    """A square around the origin, with round pillars given as x, y and radius."""

    half_side_m: float
    pillars_m: Sequence[tuple[float, float, float]] = ()

    def clearance_m(self, x_m: float, y_m: float) -> float:
        to_pillars = (math.hypot(x_m - x, y_m - y) - radius for x, y, radius in self.pillars_m)
        return min([self.half_side_m - max(abs(x_m), abs(y_m)), *to_pillars])

    def xml(self) -> str:
        out = self.half_side_m + 0.05
        walls = [(side, 0, 0.05, out) for side in (-out, out)]
        walls += [(0, side, out, 0.05) for side in (-out, out)]
        box = '<geom type="box" pos="{} {} 0.25" size="{} {} 0.25"/>'
        pillar = '<geom type="cylinder" pos="{} {} 0.25" size="{} 0.25"/>'
        return "".join(
            [*(box.format(*w) for w in walls), *(pillar.format(*p) for p in self.pillars_m)]
        )


class Burger:
    """Like the real one, it keeps its last command for ever."""

    def __init__(self, room: Room, start: Pose, seed: int, beams: int = 360) -> None:
        self.room, self._random = room, np.random.default_rng(seed)
        self._model = mujoco.MjModel.from_xml_string(_scene(room, start, beams))
        self._model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
        self._data = mujoco.MjData(self._model)
        self._is_obstacle = self._model.geom_bodyid == self._model.body("obstacles").id
        self._encoders = 0.0, 0.0
        self._gyro_bias_rad_s = self._random.normal(0.0, GYRO_BIAS_RAD_S)
        self.odometry = Pose(
            *self._random.uniform(-20, 20, 2).tolist(), self._random.uniform(-3, 3)
        )
        self.velocity = 0.0, 0.0  # linear and angular, as odometry has them
        self.contacts = 0  # physics steps in which it touched an obstacle
        self.least_clearance_m = math.inf  # of the point between its wheels
        mujoco.mj_forward(self._model, self._data)

    @property
    def truth(self) -> Pose:
        x_m, y_m, _, w, x, y, z = self._data.qpos[:7].tolist()
        return Pose(x_m, y_m, math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))

    def command(self, linear_m_s: float, angular_rad_s: float) -> None:
        linear_m_s, angular_rad_s = (math.trunc(100 * v) / 100 for v in (linear_m_s, angular_rad_s))
        wheels_m_s = linear_m_s + np.array([-0.5, 0.5]) * TRACK_M * angular_rad_s
        self._data.ctrl[:] = np.clip(wheels_m_s / WHEEL_RADIUS_M, -MAX_WHEEL_RAD_S, MAX_WHEEL_RAD_S)

    def advance(self, seconds: float) -> None:
        """Run the physics, and then update odometry."""
        data, turned_rad = self._data, 0.0
        for _ in range(round(seconds / STEP_S)):
            mujoco.mj_step(self._model, data)
            turned_rad += float(data.qvel[5]) * STEP_S  # a free joint's is in the body's frame
            self.contacts += bool(self._is_obstacle[data.contact.geom].any())
        turned_rad += self._random.normal(self._gyro_bias_rad_s, GYRO_NOISE_RAD_S) * seconds
        before, self._encoders = self._encoders, np.floor(data.qpos[7:] / ENCODER_STEP_RAD)
        moved_m = float(np.mean(self._encoders - before)) * ENCODER_STEP_RAD * WHEEL_RADIUS_M
        half_turn = Pose(0.0, 0.0, turned_rad / 2)
        self.odometry = self.odometry.then(half_turn).then(Pose(moved_m, 0.0, turned_rad / 2))
        self.velocity = moved_m / seconds, turned_rad / seconds
        self.least_clearance_m = min(self.least_clearance_m, self.room.clearance_m(*self.truth[:2]))

    def scan(self) -> NDArray[np.float32]:
        """Anticlockwise from ahead. As on the LDS-01, a beam without a return reads 0."""
        # Rangefinders cost far more than a physics step, so they are on only for a scan.
        self._model.opt.disableflags ^= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
        mujoco.mj_forward(self._model, self._data)
        self._model.opt.disableflags ^= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
        ranges_m = self._data.sensordata + self._random.normal(
            0.0, RANGE_NOISE_M, self._model.nsensor
        )
        ranges_m[(ranges_m < RANGE_MIN_M) | (ranges_m > RANGE_MAX_M)] = 0.0
        return ranges_m.astype(np.float32)


def _scene(room: Room, start: Pose, beams: int) -> str:
    site = '<site name="beam{}" pos="{} 0 {}" zaxis="{:.9f} {:.9f} 0"/>'
    angles = enumerate(np.linspace(0.0, math.tau, beams, endpoint=False))
    return _SCENE.format(
        step=STEP_S,
        radius=WHEEL_RADIUS_M,
        half_track=TRACK_M / 2,
        x=start.x_m,
        y=start.y_m,
        yaw=start.yaw_rad,
        obstacles=room.xml(),
        sites="".join(
            site.format(n, LIDAR_X_M, LIDAR_Z_M, math.cos(a), math.sin(a)) for n, a in angles
        ),
        rangefinders="".join(f'<rangefinder site="beam{n}"/>' for n in range(beams)),
    )
