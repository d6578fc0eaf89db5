"""Keeps the nodes off Fast DDS's shared memory, through which one process can hold up others.

A queue there has one lock for all its senders. A learner that is frozen or killed while holding it
blocks the base's receiving thread for a second or more, and the guard's zero waits behind that.
"""

from __future__ import annotations

import os
from importlib.metadata import version

from td_robot.base.shipped import config_folder

_PROFILE_UP_TO_JAZZY = "FASTRTPS_DEFAULT_PROFILES_FILE"  # later, setting it prints a warning
_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"
_JAZZY_RCLPY = 7


def prefer_udp() -> None:
    """Call this before `rclpy.init`. The user's own choice of transports or profile stands."""
    if any(map(os.environ.get, ("FASTDDS_BUILTIN_TRANSPORTS", _PROFILE, _PROFILE_UP_TO_JAZZY))):
        return
    os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"
    # With discovery confined to one computer, ROS ignores that and adds shared memory itself.
    # The profile then leaves a node without a queue of its own there.
    is_later = int(version("rclpy").partition(".")[0]) > _JAZZY_RCLPY
    os.environ[_PROFILE if is_later else _PROFILE_UP_TO_JAZZY] = str(
        config_folder() / "fastdds.xml"
    )
