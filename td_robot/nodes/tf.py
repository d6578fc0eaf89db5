"""TF, where `tf2_msgs` is installed. Every ROS install has it, but the wheels do not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from td_robot.nodes.runtime import Inbox
from td_robot.nodes.wiring import LATCHED, set_stamp
from td_robot.sensing.transforms import Transforms

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


def listen(node: Node, inbox: Inbox, trees: Sequence[Transforms], moving: bool) -> None:
    """Fill the first tree from the namespace's `tf`, and the second from `/tf` if that differs."""
    topics = {"tf_static": _STATIC} | ({"tf": _MOVING} if moving else {})
    for topic, qos in topics.items() if TFMessage else ():
        names = dict.fromkeys(node.resolve_topic_name(name) for name in (topic, f"/{topic}"))
        for name, tree in zip(names, trees, strict=False):
            inbox.subscribe(TFMessage, name, lambda m, tree=tree: tree.add(m.transforms), qos)  # type: ignore[misc]


class Broadcaster:
    """Publishes on the relative names `tf` and `tf_static`, so TF stays in the namespace."""

    def __init__(self, node: Node, static: list[TransformStamped]) -> None:
        self._publisher: Any = None
        if TFMessage:
            self._publisher = node.create_publisher(TFMessage, "tf", 100)
            node.create_publisher(TFMessage, "tf_static", LATCHED).publish(
                TFMessage(transforms=static)
            )

    @property
    def is_heard(self) -> bool:
        return bool(self._publisher and self._publisher.get_subscription_count())

    def send(self, transforms: list[TransformStamped]) -> None:
        self._publisher.publish(TFMessage(transforms=transforms))


def transform(
    parent: str,
    child: str,
    stamp_ns: int,
    position_m: tuple[float, float],
    orientation: tuple[float, float, float, float],
) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    set_stamp(message.header.stamp, stamp_ns)
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y = map(float, position_m)
    turn.x, turn.y, turn.z, turn.w = map(float, orientation)
    return message
