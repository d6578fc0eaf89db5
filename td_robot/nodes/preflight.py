"""A look at the live ROS graph before the first drive. It publishes nothing."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Iterator, Sequence
from typing import Any

import rclpy
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, LivelinessPolicy, QoSProfile
from sensor_msgs.msg import LaserScan

from td_robot.control.assembly import profile_mount
from td_robot.nodes import tf
from td_robot.nodes.runtime import Inbox
from td_robot.nodes.wiring import COMMAND_TYPES, SENSORS, TYPE_NAMES, is_onlooker
from td_robot.sensing.messages import ScanLoader, stamp_ns
from td_robot.sensing.reading import new_reading
from td_robot.sensing.scan import read_scan
from td_robot.sensing.signature import signature_of
from td_robot.sensing.transforms import Transforms
from td_robot.settings.schema import Settings

MAX_SKEW_S = 0.5  # what diff_drive_controller allows a command
SAMPLE_S = 2.0  # once both sensors are heard
_FOR_EVER_NS = 10**18  # middlewares differ in how they write infinity
_SENSOR_TYPES = {"odom": "nav_msgs/msg/Odometry", "scan": "sensor_msgs/msg/LaserScan"}


def preflight(settings: Settings, listen_s: float, ros_args: Sequence[str]) -> dict[str, Any]:
    """`problems` each name a fix. `notes` say what was found."""
    rclpy.init(args=["--ros-args", *ros_args])
    node = Node("td_robot_check", start_parameter_services=False)
    try:
        check = _Check(node, settings)
        check.listen(listen_s)
        problems = [
            *check.sensor("odom"),
            *check.sensor("scan"),
            *check.lidar(),
            *check.transforms(),
            *check.base(),
        ]
        return {"ok": not problems, "problems": problems, "notes": check.notes}
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def _unmet_demand(qos: QoSProfile) -> str:
    """What a subscription asks for that our reliable, volatile commands do not offer."""
    if qos.durability == DurabilityPolicy.TRANSIENT_LOCAL:
        return "transient-local durability"
    if 0 < qos.deadline.nanoseconds < _FOR_EVER_NS:
        return "a deadline"
    leased = 0 < qos.liveliness_lease_duration.nanoseconds < _FOR_EVER_NS
    return "liveliness" if leased or qos.liveliness == LivelinessPolicy.MANUAL_BY_TOPIC else ""


class _Check:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings, self._inbox = node, settings, Inbox(node)
        robot = settings.robot
        names = {"odom": robot.odom_topic, "scan": robot.scan_topic, "cmd_vel": robot.cmd_vel_topic}
        self._topics = {key: node.resolve_topic_name(name) for key, name in names.items()}
        self._heard: dict[str, list[tuple[float, Any]]] = {"odom": [], "scan": []}
        self._trees = (Transforms(), Transforms())
        self._mount = profile_mount(settings)
        self.notes: list[str] = []

    def listen(self, listen_s: float) -> None:
        def keep(key: str) -> Any:
            return lambda message: self._heard[key].append((time.time(), message))

        self._inbox.subscribe(Odometry, self._topics["odom"], keep("odom"), SENSORS)
        self._inbox.subscribe(LaserScan, self._topics["scan"], keep("scan"), SENSORS)
        tf.listen(self._node, self._inbox, self._trees, moving=True)
        end_s = time.monotonic() + listen_s
        while (now_s := time.monotonic()) < end_s:
            self._inbox.serve(0.05)
            if all(self._heard.values()):
                end_s = min(end_s, now_s + SAMPLE_S)

    def sensor(self, key: str) -> Iterator[str]:
        topic, wanted, heard = self._topics[key], _SENSOR_TYPES[key], self._heard[key]
        types = [point.topic_type for point in self._node.get_publishers_info_by_topic(topic)]
        if not types:
            yield f"{topic} is missing: nothing publishes it; {self._find(key, [wanted])}"
        elif wanted not in types:
            yield f"{topic} has type {types[0]}, not {wanted}; {self._find(key, [wanted])}"
        elif len(heard) < 2:
            yield f"{topic} has a publisher but is silent; restart its driver, and check its cable"
        else:
            if len(types) > 1:
                yield f"{topic} has {len(types)} publishers; give each robot a namespace"
            yield from self._timing(topic, heard)

    def _timing(self, topic: str, heard: list[tuple[float, Any]]) -> Iterator[str]:
        gap_s = (heard[-1][0] - heard[0][0]) / (len(heard) - 1)
        self.notes.append(f"{topic} comes at {1 / max(gap_s, 1e-6):.1f} Hz")
        if gap_s > self._settings.sensor_timeout_s:
            yield f"{topic} is too slow at {1 / gap_s:.1f} Hz; speed it up, or set lidar.rate_hz"
        skew_s = statistics.median(stamp_ns(message) * 1e-9 - at_s for at_s, message in heard)
        if stamp_ns(heard[0][1]) == stamp_ns(heard[-1][1]):
            yield f"{topic} has stamps that stand still; have its driver stamp each message"
        elif abs(skew_s) > MAX_SKEW_S and not self._is_simulated:
            yield (
                f"clock skew: {topic} is stamped {abs(skew_s):.2f} s "
                f"{'ahead of' if skew_s > 0 else 'behind'} this computer; the learner allows for "
                "that, but RViz and Nav2 do not, so synchronise the clocks with chrony"
            )

    def lidar(self) -> Iterator[str]:
        if not self._heard["scan"]:
            return
        yield from self._mounting()
        topic, reading = self._topics["scan"], new_reading(self._settings.lidar.own_body_m)
        loader, nearest_m, ahead = ScanLoader(reading), [], False
        for _, scan in self._heard["scan"][-20:]:
            loader.load(scan, self._mount)
            read_scan(reading)
            ahead |= bool(reading.lidar.sees_ahead)
            nearest_m += [float(reading.sight.nearest_m)] if reading.sight.returns else []
        if not nearest_m and not self._is_simulated:
            yield f"dead lidar: {topic} has no valid return; check that it spins and is uncovered"
        elif not ahead:
            yield f"{topic} does not cover the way ahead; check the lidar's mounting and angles"
        elif nearest_m and statistics.median(nearest_m) < self._settings.robot.radius_m:
            yield (
                f"{topic} shows something {statistics.median(nearest_m):.2f} m from the base, "
                "inside the robot; move it, or set lidar.own_body_m if it is part of the robot"
            )

    def _mounting(self) -> Iterator[str]:
        if tf.TFMessage is None:
            self.notes.append("tf2_msgs is not installed, so the profile's lidar mounting is used")
        elif self._heard["odom"]:
            base = self._heard["odom"][-1][1].child_frame_id or "base_link"
            lidar = self._heard["scan"][-1][1].header.frame_id
            mount = next(filter(None, (tree.mount(base, lidar) for tree in self._trees)), None)
            if mount is None:
                yield (
                    f"missing transform from {base} to {lidar}, so the profile's lidar mounting "
                    "would be used; start robot_state_publisher"
                )
            else:
                self._mount = mount
                self.notes.append(
                    f"the lidar is at x {mount.x_m:.3f} m, y {mount.y_m:.3f} m and yaw "
                    f"{math.degrees(mount.yaw_rad):.0f} degrees"
                    + ", upside down"
                    * mount.upside_down
                )

    def transforms(self) -> Iterator[str]:
        if (frame := self._settings.robot.pose_frame) and self._heard["odom"]:
            odom = self._heard["odom"][-1][1].header.frame_id
            if all(tree.frame(frame, odom) is None for tree in self._trees):
                yield (
                    f"missing transform from {frame} to {odom}; start localisation, "
                    "or clear robot.pose_frame"
                )

    def base(self) -> Iterator[str]:
        topic, chosen = self._topics["cmd_vel"], self._settings.robot.cmd_vel_type
        listeners = [
            p for p in self._node.get_subscriptions_info_by_topic(topic) if not is_onlooker(p)
        ]
        bases = [point for point in listeners if point.topic_type in TYPE_NAMES]
        if not listeners:
            fix = self._find("cmd_vel", list(TYPE_NAMES))
            yield f"{topic} is missing: no base subscribes; {fix}"
        elif not bases:
            yield f"{topic} has type {listeners[0].topic_type}; set robot.cmd_vel_topic"
        elif chosen != "auto" and all(
            TYPE_NAMES[p.topic_type] is not COMMAND_TYPES[chosen] for p in bases
        ):
            yield (
                f"type mismatch: the base takes {bases[0].topic_type} on {topic}, but "
                f"robot.cmd_vel_type is {chosen}; set it to auto"
            )
        for point in bases:
            self.notes.append(f"{point.node_name} takes {point.topic_type} on {topic}")
            if demand := _unmet_demand(point.qos_profile):
                yield (
                    f"QoS mismatch: {point.node_name} demands {demand} on {topic}; "
                    "make its subscription volatile, with default deadline and liveliness"
                )
        for point in self._node.get_publishers_info_by_topic(topic):
            if point.node_name != "guard":
                yield (
                    f"rival publisher: {point.node_name} also publishes {topic}; stop it, or "
                    "put twist_mux between both and the base"
                )

    @property
    def _is_simulated(self) -> bool:
        return any(signature_of(message) for _, message in self._heard["odom"][-1:])

    def _find(self, key: str, types: list[str]) -> str:
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(types) and name != self._topics[key]
        ]
        if others:
            return f"set robot.{key}_topic or --namespace to reach {' or '.join(others[:3])}"
        return f"start the robot's driver, and check ROS_DOMAIN_ID and robot.{key}_topic"
