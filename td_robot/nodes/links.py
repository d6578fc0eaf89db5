"""The learner's two ways of talking to a robot: in lockstep, and in real time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from td_robot.base.planar import quaternion
from td_robot.control.pilot import Pilot
from td_robot.control.real_time import RealTime
from td_robot.nodes import tf
from td_robot.nodes.runtime import Inbox
from td_robot.nodes.wiring import COMMANDS, SENSORS, CommandIn, CommandOut, set_stamp
from td_robot.safety import reasons
from td_robot.sensing.messages import stamp_ns
from td_robot.sensing.signature import signature_of

RESEND_AFTER_S = 0.02
RIVAL_MEMORY_S = 2.0
OLD_STAMP_NS = 1  # a command with this stamp stops a real base, and cannot advance the simulator
SETTLE_S = 0.5
HEARTBEAT_S = 0.25  # the guard takes longer silence for death
ZEROS_FOR_S = 1.0  # after a stop; then the learner leaves the base to other drivers


class _Link:
    """`after_tick` is called once a tick's command is out."""

    def __init__(self, node: Node, pilot: Pilot, after_tick: Callable[[], None]) -> None:
        self._node, self._pilot, self._after_tick = node, pilot, after_tick
        self._course = pilot.controller.task.course
        self._requests: Any = None

    def _offer_requests(self) -> None:
        """Only a simulation does this: on hardware, initialpose would move AMCL."""
        kind = PoseWithCovarianceStamped
        self._requests = self._requests or self._node.create_publisher(
            kind, "initialpose", COMMANDS
        )

    def _request_placement(self, echoed_ns: int) -> None:
        self._offer_requests()
        message = PoseWithCovarianceStamped()
        message.header.frame_id = "map"
        set_stamp(message.header.stamp, echoed_ns)
        pose = message.pose.pose
        pose.position.x, pose.position.y = float(self._course.x_m), float(self._course.y_m)
        pose.orientation.z, pose.orientation.w = quaternion(self._course.yaw_rad)
        self._requests.publish(message)


class LockstepLink(_Link):
    """Answers each reading once, with a command or a reset request, and repeats it into silence.

    A repeated reading gets no answer of its own: with both sides answering duplicates, one
    delay would double the traffic for the rest of the run.
    """

    def __init__(
        self, node: Node, inbox: Inbox, pilot: Pilot, after_tick: Callable[[], None]
    ) -> None:
        super().__init__(node, pilot, after_tick)
        self._out = CommandOut(node, "cmd_vel", "twist_stamped")
        self._offer_requests()
        inbox.subscribe(Odometry, "odom", self._on_odometry, SENSORS)
        inbox.subscribe(LaserScan, "scan", self._on_scan, SENSORS)
        if pilot.scene.settings.robot.pose_frame:
            tf.listen(node, inbox, pilot.bearings.trees[:1], moving=True)
        self._sources: set[int] = set()
        self._source = -1
        self._period_s = pilot.scene.settings.period_s
        self._odometry: Any = None
        self._scan: Any = None
        self._odometry_ns = self._scan_ns = self._answered_ns = 0
        self._resend_s = math.inf
        self._barred, self._barred_until_s = reasons.NO_SIMULATOR, 0.0
        self._was_moving = False

    @property
    def reason(self) -> int:
        return (self._pilot.started and self._barred) or self._pilot.reason

    def attend(self, now_s: float) -> float:
        if self._barred or not self._pilot.started:
            if self._was_moving:
                self._was_moving = False
                self._out.send(0.0, 0.0, OLD_STAMP_NS)
            return math.inf
        if now_s >= self._resend_s:
            self._answer()
        return self._resend_s

    def do_chores(self, now_s: float) -> None:
        """Lockstep's one command type needs no fitting."""

    def close(self) -> None:
        if self._pilot.ticks:
            self._out.send(0.0, 0.0, OLD_STAMP_NS)

    def _on_odometry(self, message: Any) -> None:
        signature = signature_of(message)
        if signature is None:
            self._barred = (
                reasons.NO_SIMULATOR if self._odometry is None else reasons.RIVAL_ODOMETRY
            )
            self._barred_until_s = time.monotonic() + RIVAL_MEMORY_S
        elif abs(signature.step_s - self._period_s) > 1e-6:
            self._barred = reasons.WRONG_CLOCK
        elif signature.instance != self._source and self._is_rival(signature.instance):
            self._barred = reasons.RIVAL_ODOMETRY
            self._barred_until_s = time.monotonic() + RIVAL_MEMORY_S
        else:
            if self._barred and time.monotonic() >= self._barred_until_s:
                self._barred = reasons.CLEAR
            self._odometry, self._odometry_ns = message, stamp_ns(message)
            self._tick_on_a_pair()

    def _is_rival(self, instance: int) -> bool:
        """A new simulator is a restart. One that was heard before runs beside the other."""
        returns = instance in self._sources
        self._sources.add(instance)
        self._source, self._answered_ns, self._resend_s = instance, 0, math.inf
        return returns

    def _on_scan(self, message: Any) -> None:
        self._scan, self._scan_ns = message, stamp_ns(message)
        self._tick_on_a_pair()

    def _tick_on_a_pair(self) -> None:
        if self._barred or not self._pilot.started:
            return
        if self._scan_ns == self._odometry_ns > self._answered_ns:
            self._answered_ns = self._scan_ns
            self._pilot.tick(self._odometry, self._scan)
            self._answer()
            self._after_tick()

    def _answer(self) -> None:
        if self._course.placing:
            self._request_placement(self._answered_ns)
        else:
            self._out.send(*self._pilot.command, self._answered_ns, self._pilot.bearings.base_frame)
        self._was_moving, self._resend_s = True, time.monotonic() + RESEND_AFTER_S


class RealTimeLink(_Link):
    """Acts on the newest reading, and stamps commands in the robot's clock."""

    def __init__(
        self, node: Node, inbox: Inbox, pilot: Pilot, after_tick: Callable[[], None]
    ) -> None:
        super().__init__(node, pilot, after_tick)
        settings = pilot.scene.settings
        self._clock = RealTime(pilot, SETTLE_S)
        self._out: CommandOut | None = None
        self._fitting: CommandOut | CommandIn
        if pilot.watches:
            self._fitting = CommandIn(
                node, inbox, "cmd_vel", settings.robot.cmd_vel_type, self._on_seen
            )
        else:
            self._fitting = self._out = CommandOut(node, "cmd_vel", settings.robot.cmd_vel_type)
        newest = not pilot.watches
        inbox.subscribe(Odometry, "odom", self._on_odometry, SENSORS, newest)
        inbox.subscribe(LaserScan, "scan", self._on_scan, SENSORS, newest)
        needs_map = bool(settings.robot.pose_frame) or settings.task.kind == "goal"
        tf.listen(node, inbox, pilot.bearings.trees, moving=needs_map)
        self._heartbeat_s, self._speaks_until_s = 0.0, -math.inf
        self._has_base = self._was_started = False

    @property
    def reason(self) -> int:
        return self._pilot.reason

    def attend(self, now_s: float) -> float:
        started = self._pilot.started
        if started:
            self._speaks_until_s = now_s + ZEROS_FOR_S
        urgent = self._clock.watch_over(now_s) or started != self._was_started
        self._was_started = started
        if urgent or self._heartbeat_s <= now_s < self._speaks_until_s:
            self._send(now_s)
        return math.inf

    def do_chores(self, now_s: float) -> None:
        self._fitting.fit(now_s)
        self._has_base = self._out is None or self._out.listeners > 0

    def close(self) -> None:
        self._pilot.stop()
        if self._out:
            self._out.send_last_zero(lambda: self._clock.pacer.robot_time_ns(time.monotonic()))

    def _on_seen(self, linear_m_s: float, angular_rad_s: float, _: int) -> None:
        if math.isfinite(linear_m_s + angular_rad_s):
            self._pilot.seen_command = linear_m_s, angular_rad_s

    def _on_odometry(self, message: Any) -> None:
        self._clock.on_odometry(message, time.monotonic())

    def _on_scan(self, message: Any) -> None:
        now_s = time.monotonic()
        if self._clock.on_scan(
            message, now_s, reasons.CLEAR if self._has_base else reasons.NO_BASE
        ):
            self._send(now_s)
            if self._course.placing and self._pilot.reason == reasons.CLEAR:
                self._request_placement(stamp_ns(message))
            self._after_tick()

    def _send(self, now_s: float) -> None:
        self._heartbeat_s = now_s + HEARTBEAT_S
        if self._out:
            robot_ns = self._clock.pacer.robot_time_ns(now_s)
            self._out.send(*self._pilot.command, robot_ns, self._pilot.bearings.base_frame)
