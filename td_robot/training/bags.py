"""A recording's messages, by the part that each plays. Reads mcap, db3 and ROS 1 bags."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from td_robot.base.errors import InputError
from td_robot.base.files import read_yaml
from td_robot.settings.robot import Robot

_TYPES = {
    "odom": ("nav_msgs/msg/Odometry",),
    "scan": ("sensor_msgs/msg/LaserScan",),
    "cmd_vel": ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"),
    "goal_pose": ("geometry_msgs/msg/PoseStamped",),
    "estop": ("std_msgs/msg/Bool",),
    "tf": ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"),
    "tf_static": ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"),
}


def read_bag(
    source: str, robot: Robot, needed: tuple[str, ...], optional: tuple[str, ...] = ()
) -> Iterator[tuple[str, float, Any]]:
    """Each message with its role and its time of recording. Static transforms come first.

    `tf` is read only if it has a use: for `robot.pose_frame`, or to place goals.
    """
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"there is no bag {path}; give a ROS 2 bag's folder, or a .bag file")
    if path.suffix != ".bag" and path.is_file() and (path.parent / "metadata.yaml").exists():
        path = path.parent
    if (path / "metadata.yaml").is_file():
        read_yaml(path / "metadata.yaml")  # for its limits on size and nesting
    with _readable(path), AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as bag:
        topics = {
            role: _topic(bag, path, robot, role, role in needed) for role in (*needed, *optional)
        }
        if not (robot.pose_frame or topics.get("goal_pose")):
            topics.pop("tf", None)
        roles = {topic: role for role, topic in topics.items() if topic}
        wanted = [
            c for c in bag.connections if c.topic in roles and c.msgtype in _TYPES[roles[c.topic]]
        ]
        for static in (True, False):
            connections = [c for c in wanted if (roles[c.topic] == "tf_static") == static]
            for connection, time_ns, data in bag.messages(connections) if connections else ():
                yield (
                    roles[connection.topic],
                    time_ns * 1e-9,
                    bag.deserialize(data, connection.msgtype),
                )


def _topic(bag: Any, path: Path, robot: Robot, role: str, needed: bool) -> str | None:
    """The topic of that name, in whichever namespace; else the only one of the type, if needed."""
    name = "/" + getattr(robot, f"{role}_topic", role).lstrip("/")
    typed = sorted({c.topic for c in bag.connections if c.msgtype in _TYPES[role]})
    named = [topic for topic in typed if "/" + topic.lstrip("/") == name]
    found = named or [topic for topic in typed if topic.endswith(name)] or (typed * needed)
    if needed and not found:
        raise InputError(f"{path} has no {_TYPES[role][0]} topic; record {name} too")
    if needed and len(found) > 1:
        raise InputError(f"{path} has {' and '.join(found)}; choose one with robot.{role}_topic")
    return found[0] if len(found) == 1 else None


@contextlib.contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each storage format and decompressor has errors of its own
        raise InputError(
            f"{path} is damaged or not a bag ({error}); try `ros2 bag reindex`"
        ) from None
