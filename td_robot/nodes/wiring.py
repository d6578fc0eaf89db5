"""Topics that fit by themselves: the type of `cmd_vel`, and QoS that matches any publisher."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool

from td_robot.nodes.runtime import Inbox

# A best-effort subscription matches any publisher, and a reliable publisher any subscription.
SENSORS = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=10)
COMMANDS = QoSProfile(depth=1)  # a mended link must not deliver a backlog of old commands
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

COMMAND_TYPES = {"twist": Twist, "twist_stamped": TwistStamped}
TYPE_NAMES = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
LOOK_PERIOD_S = 0.1
LAST_ZEROS = 3  # a best-effort base may miss one
_ONLOOKERS = ("_ros2cli", "rosbag2_recorder")


def set_stamp(stamp: Any, stamp_ns: int) -> None:
    stamp.sec, stamp.nanosec = divmod(stamp_ns, 10**9)


def is_onlooker(endpoint: Any) -> bool:
    """Whether an endpoint belongs to a tool, such as `ros2 topic echo`, and not to a robot."""
    return bool(endpoint.node_name.startswith(_ONLOOKERS))


def command_types(endpoints: Iterable[Any]) -> list[type]:
    """The command types among some endpoints. Tools that only look on count last."""
    known = [point for point in endpoints if point.topic_type in TYPE_NAMES]
    proper = [point for point in known if not is_onlooker(point)]
    return [TYPE_NAMES[point.topic_type] for point in proper or known]


class Estop:
    """Hears `estop` from any publisher.

    No one QoS matches best effort, has a lost message sent again, and gets a latched one. So
    stricter subscriptions join the first as publishers appear that offer them.
    """

    def __init__(self, node: Node, inbox: Inbox, callback: Callable[[bool], None]) -> None:
        self._node, self._inbox, self._callback = node, inbox, callback
        self._full_name = node.resolve_topic_name("estop")
        self._unused = [RELIABLE, LATCHED]
        self._subscribe(SENSORS)

    def fit(self) -> None:
        if not (self._unused and self._node.count_publishers(self._full_name)):
            return
        for point in self._node.get_publishers_info_by_topic(self._full_name):
            offer = point.qos_profile
            qos = LATCHED if offer.durability == DurabilityPolicy.TRANSIENT_LOCAL else RELIABLE
            if offer.reliability == ReliabilityPolicy.RELIABLE and qos in self._unused:
                self._unused.remove(qos)
                self._subscribe(qos)

    def _subscribe(self, qos: QoSProfile) -> None:
        self._inbox.subscribe(Bool, "estop", lambda message: self._callback(message.data), qos)


class _Fitting:
    """One end of a command topic. With `auto` it takes the type of the other end."""

    def __init__(self, node: Node, topic: str, setting: str) -> None:
        self._node, self._topic, self._adapts = node, topic, setting == "auto"
        self._kind = COMMAND_TYPES.get(setting, TwistStamped)
        self._full_name = node.resolve_topic_name(topic)
        self._look_s = 0.0

    def _must_change(self, now_s: float, other_ends: Callable[..., Any]) -> bool:
        if not self._adapts or now_s < self._look_s:
            return False
        self._look_s = now_s + LOOK_PERIOD_S
        kinds = command_types(other_ends(self._full_name))
        if not kinds or self._kind in kinds:
            return False
        self._kind = kinds[0]
        return True


class CommandOut(_Fitting):
    def __init__(self, node: Node, topic: str, setting: str) -> None:
        super().__init__(node, topic, setting)
        self._publisher = node.create_publisher(self._kind, topic, COMMANDS)
        self._stamped = TwistStamped()

    @property
    def listeners(self) -> int:
        return int(self._publisher.get_subscription_count())

    def fit(self, now_s: float) -> None:
        if self._must_change(now_s, self._node.get_subscriptions_info_by_topic):
            self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(self._kind, self._topic, COMMANDS)

    def send(self, linear_m_s: float, angular_rad_s: float, stamp_ns: int, frame: str = "") -> None:
        message = self._stamped
        message.twist.linear.x, message.twist.angular.z = linear_m_s, angular_rad_s
        message.header.frame_id = frame
        set_stamp(message.header.stamp, stamp_ns)
        self._publisher.publish(message if self._kind is TwistStamped else message.twist)

    def send_last_zero(self, clock_ns: Callable[[], int]) -> None:
        """Send zero, and stay until it has been received or a short time has passed."""
        for _ in range(LAST_ZEROS):
            self.send(0.0, 0.0, clock_ns())
            time.sleep(0.01)
        self._publisher.wait_for_all_acked(Duration(seconds=0.3))


class CommandIn(_Fitting):
    """Calls back with the linear and angular velocity, and the stamp (0 for a `Twist`)."""

    def __init__(
        self,
        node: Node,
        inbox: Inbox,
        topic: str,
        setting: str,
        callback: Callable[[float, float, int], None],
        qos: QoSProfile = SENSORS,
    ) -> None:
        super().__init__(node, topic, setting)
        self._inbox, self._callback, self._qos = inbox, callback, qos
        self._subscription = inbox.subscribe(self._kind, topic, self._receive, qos)

    def fit(self, now_s: float) -> None:
        if self._must_change(now_s, self._node.get_publishers_info_by_topic):
            self._inbox.unsubscribe(self._subscription)
            self._subscription = self._inbox.subscribe(
                self._kind, self._topic, self._receive, self._qos
            )

    def _receive(self, message: Any) -> None:
        stamp_ns = 0
        if self._kind is TwistStamped:
            stamp_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            message = message.twist
        self._callback(message.linear.x, message.angular.z, stamp_ns)
