"""`simulator_node`: a differential-drive robot with a lidar, on standard messages only.

In lockstep it advances one control period for each command or `initialpose` that echoes the
stamp of its latest reading. Anything else makes it publish that reading again, as does silence,
so either side may resend.
"""

from __future__ import annotations

import array
import math
import os
import time
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from td_robot.base.errors import InputError
from td_robot.base.planar import quaternion, rotated
from td_robot.control.scene import Scene, open_scene
from td_robot.nodes import shapes, tf
from td_robot.nodes.parameters import given_settings, show_settings
from td_robot.nodes.runtime import Inbox, run_node
from td_robot.nodes.wiring import LATCHED, RELIABLE, CommandIn, set_stamp
from td_robot.sensing.messages import stamp_ns
from td_robot.sensing.signature import Signature, sign
from td_robot.sim.robot import advance, command, place
from td_robot.sim.simulator import new_simulator, scan_layout, take_scan
from td_robot.worlds.geometry import mover_circles

MAP, ODOM, BASE, LIDAR = "map", "odom", "base_footprint", "base_scan"
ODOM_PERIOD_NS = 50_000_000
REPEAT_AFTER_S = 0.1
MAX_CATCH_UP_S = 0.2
MARKER_PERIOD_S = 0.1


class SimulatedRobot:
    done = False

    def __init__(self, node: Node, inbox: Inbox) -> None:
        self._scene = scene = open_scene(*given_settings(node))
        settings = scene.settings
        if settings.task.kind == "gym":
            raise InputError(f"{scene.scenario.name} has no robot to simulate")
        show_settings(node, scene.scenario)
        self._simulator = new_simulator(settings, scene.world, scene.start)
        self._base = self._simulator.base
        self._lockstep = settings.sim.clock == "lockstep"
        self._period_ns, self._scan_period_ns = (
            settings.period_ns,
            round(1e9 / settings.lidar.rate_hz),
        )
        self._odometry, self._scan = _blank_odometry(scene), _blank_scan(scene)
        self._scan_ranges = np.frombuffer(self._scan.ranges, np.float32)
        command(self._base, math.nan, 0.0)  # ignored, but compiled before it is needed
        advance(self._base, 0)
        self._sense()

        self._odom_out = node.create_publisher(Odometry, "odom", RELIABLE)
        self._scan_out = node.create_publisher(LaserScan, "scan", RELIABLE)
        self._clock_out = node.create_publisher(Clock, "/clock", RELIABLE)
        self._movers_out = node.create_publisher(MarkerArray, "obstacles", 1)
        node.create_publisher(OccupancyGrid, "map", LATCHED).publish(_map(scene))
        self._tf = tf.Broadcaster(node, _mounting(scene))
        inbox.subscribe(PoseWithCovarianceStamped, "initialpose", self._on_pose, RELIABLE)
        kind = settings.robot.cmd_vel_type if not self._lockstep else "auto"
        self._commands = CommandIn(node, inbox, "cmd_vel", kind, self._on_command, RELIABLE)
        node.create_service(Trigger, "~/reset", self._on_reset)
        self._placed_stamps: deque[int] = deque(maxlen=64)
        self._clock_is_heard = self._tf_is_heard = False
        self._now_ns = self._odom_due_ns = self._scan_due_ns = int(self._base.wheels.clock_ns)
        self._due_s = self._markers_due_s = time.monotonic()

    def attend(self, now_s: float) -> float:
        if now_s < self._due_s:
            return self._due_s
        if self._lockstep:
            self._repeat()
            return self._due_s
        self._advance(min(self._odom_due_ns, self._scan_due_ns) - self._now_ns)
        self._odom_due_ns = self._now_ns + ODOM_PERIOD_NS
        self._publish_odometry()
        if self._now_ns >= self._scan_due_ns:
            self._scan_due_ns += self._scan_period_ns
            self._sense()
            self._publish_scan()
        wait_s = (min(self._odom_due_ns, self._scan_due_ns) - self._now_ns) * 1e-9
        self._due_s = (
            max(self._due_s, now_s - MAX_CATCH_UP_S) + wait_s / self._scene.settings.sim.speed
        )
        return self._due_s

    def do_chores(self, now_s: float) -> None:
        self._commands.fit(now_s)
        self._clock_is_heard = bool(self._clock_out.get_subscription_count())
        self._tf_is_heard = self._tf.is_heard
        if now_s >= self._markers_due_s and self._movers_out.get_subscription_count():
            self._markers_due_s = now_s + MARKER_PERIOD_S
            circles = mover_circles(self._base.geometry).tolist()
            markers = [
                shapes.cylinder(MAP, "obstacles", number, x_m, y_m, radius_m, shapes.GREY)
                for number, (x_m, y_m, radius_m) in enumerate(circles)
            ]
            self._movers_out.publish(MarkerArray(markers=markers))

    def close(self) -> None:
        """A simulated robot needs no last word."""

    def _on_command(self, linear_m_s: float, angular_rad_s: float, echoed_ns: int) -> None:
        if self._lockstep and echoed_ns not in (0, self._now_ns):
            self._repeat()
        else:
            command(self._base, linear_m_s, angular_rad_s)
            self._step()

    def _on_pose(self, message: Any) -> None:
        echoed_ns, pose = stamp_ns(message), message.pose.pose
        at, turn = pose.position, pose.orientation
        repeated = echoed_ns in self._placed_stamps and echoed_ns not in (0, self._now_ns)
        if not repeated and abs(at.x) + abs(at.y) + abs(turn.z) + abs(turn.w) < 1e8:
            self._placed_stamps.append(echoed_ns)
            place(self._base, at.x, at.y, turn.z, turn.w)
            self._step()
        elif self._lockstep:
            self._repeat()

    def _on_reset(self, _: Any, response: Any) -> Any:
        start = self._scene.start
        place(self._base, start.x_m, start.y_m, *quaternion(start.yaw_rad))
        self._step()
        response.success, response.message = True, "the robot is at the start"
        return response

    def _step(self) -> None:
        if self._lockstep:
            self._advance(self._period_ns)
            self._publish_odometry()  # first, so that the learner reads it while rays are cast
            self._sense()
            self._publish_scan()

    def _repeat(self) -> None:
        self._publish_odometry()
        self._publish_scan()

    def _advance(self, duration_ns: int) -> None:
        advance(self._base, duration_ns)
        self._now_ns += duration_ns

    def _sense(self) -> None:
        take_scan(self._simulator)
        self._scan_ranges[:] = self._simulator.ranges

    def _publish_odometry(self) -> None:
        odom, wheels, message = self._base.odom, self._base.wheels, self._odometry
        set_stamp(message.header.stamp, self._now_ns)
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = float(odom.x_m), float(odom.y_m)
        pose.orientation.z, pose.orientation.w = float(odom.qz), float(odom.qw)
        twist.linear.x, twist.angular.z = float(wheels.linear_m_s), float(wheels.angular_rad_s)
        if self._clock_is_heard:
            self._clock_out.publish(Clock(clock=message.header.stamp))
        if self._tf_is_heard:
            self._tf.send(self._transforms())
        self._odom_out.publish(message)

    def _publish_scan(self) -> None:
        self._scan.header.stamp = self._odometry.header.stamp
        self._scan_out.publish(self._scan)
        if self._lockstep:
            self._due_s = time.monotonic() + REPEAT_AFTER_S

    def _transforms(self) -> list[Any]:
        """Odometry, and the correction that perfect localisation would publish."""
        odom, truth = self._base.odom, self._base.truth
        error_rad = truth.yaw_rad - odom.yaw_rad
        x_m, y_m = rotated(odom.x_m, odom.y_m, math.cos(error_rad), math.sin(error_rad))
        shift = truth.x_m - x_m, truth.y_m - y_m
        return [
            tf.transform(MAP, ODOM, self._now_ns, shift, (0, 0, *quaternion(error_rad))),
            tf.transform(ODOM, BASE, self._now_ns, (odom.x_m, odom.y_m), (0, 0, odom.qz, odom.qw)),
        ]


def _blank_odometry(scene: Scene) -> Odometry:
    settings, message = scene.settings, Odometry(child_frame_id=BASE)
    message.header.frame_id = ODOM
    step_s = settings.period_s if settings.sim.clock == "lockstep" else 0.0
    sign(message, Signature(step_s, settings.sim.speed, os.getpid()))
    return message


def _blank_scan(scene: Scene) -> LaserScan:
    beams, first_rad, step_rad, range_min_m, range_max_m = scan_layout(scene.settings)
    message = LaserScan(
        angle_min=first_rad,
        angle_max=first_rad + step_rad * (beams - 1),
        angle_increment=step_rad,
        scan_time=1.0 / scene.settings.lidar.rate_hz,
        range_min=range_min_m,
        range_max=range_max_m,
        ranges=array.array("f", bytes(4 * beams)),
    )
    message.header.frame_id = LIDAR
    return message


def _map(scene: Scene) -> OccupancyGrid:
    occupancy = scene.world.occupancy
    message = OccupancyGrid(data=array.array("b", occupancy.cells.tobytes()))
    message.header.frame_id = MAP
    info = message.info
    info.resolution = float(occupancy.resolution_m)
    info.height, info.width = occupancy.cells.shape
    info.origin.position.x, info.origin.position.y = map(float, occupancy.origin[:2])
    return message


def _mounting(scene: Scene) -> list[Any]:
    lidar = scene.settings.lidar
    sin, cos = quaternion(math.radians(lidar.yaw_deg))
    orientation = (cos, sin, 0.0, 0.0) if lidar.upside_down else (0.0, 0.0, sin, cos)
    return [
        tf.transform(BASE, "base_link", 0, (0.0, 0.0), (0.0, 0.0, 0.0, 1.0)),
        tf.transform("base_link", LIDAR, 0, (lidar.x_m, lidar.y_m), orientation),
    ]


def main(argv: list[str] | None = None) -> int:
    return run_node("simulator", SimulatedRobot, argv)
