"""A recording of any length: a robot circles in a square room."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
from measuring import new_folder
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

LINEAR_M_S, ANGULAR_RAD_S, HALF_SIDE_M = 0.2, 0.75, 1.5
ODOMETRY_HZ, ODOMETRIES_PER_SCAN = 20, 4
ANGLES_RAD = np.linspace(0.0, math.tau, 360, endpoint=False)
TOPICS = {
    "/odom": "nav_msgs/msg/Odometry",
    "/scan": "sensor_msgs/msg/LaserScan",
    "/cmd_vel": "geometry_msgs/msg/Twist",
}
_STORE = get_typestore(Stores.LATEST)


def write_bag(seconds: float) -> Path:
    path = new_folder() / "bag"
    velocity = _new(
        "Twist", _new("Vector3", LINEAR_M_S, 0, 0), _new("Vector3", 0, 0, ANGULAR_RAD_S)
    )
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        connections = {t: bag.add_connection(t, TOPICS[t], typestore=_STORE) for t in TOPICS}
        for count in range(1, round(seconds * ODOMETRY_HZ) + 1):
            time_ns, yaw_rad = count * 10**9 // ODOMETRY_HZ, ANGULAR_RAD_S * count / ODOMETRY_HZ
            place_m = np.array([math.sin(yaw_rad), -math.cos(yaw_rad)]) * LINEAR_M_S / ANGULAR_RAD_S
            messages = {"/odom": _odometry(time_ns, place_m, yaw_rad, velocity)}
            if count % ODOMETRIES_PER_SCAN == 0:
                messages |= {"/scan": _scan(time_ns, place_m, yaw_rad), "/cmd_vel": velocity}
            for topic, message in messages.items():
                bag.write(connections[topic], time_ns, _STORE.serialize_cdr(message, TOPICS[topic]))
    return path


def _odometry(time_ns: int, place_m: Any, yaw_rad: float, velocity: Any) -> Any:
    turn = _new("Quaternion", 0, 0, math.sin(yaw_rad / 2), math.cos(yaw_rad / 2))
    pose = _new("PoseWithCovariance", _new("Pose", _new("Point", *place_m, 0), turn), np.zeros(36))
    twist = _new("TwistWithCovariance", velocity, np.zeros(36))
    return _STORE.types[TOPICS["/odom"]](_header(time_ns, "odom"), "base_link", pose, twist)


def _scan(time_ns: int, place_m: Any, yaw_rad: float) -> Any:
    ways = np.array([np.cos(ANGLES_RAD + yaw_rad), np.sin(ANGLES_RAD + yaw_rad)]).T
    ranges_m = ((np.copysign(HALF_SIDE_M, ways) - place_m) / ways).min(axis=1)
    return _STORE.types[TOPICS["/scan"]](
        header=_header(time_ns, "base_link"),
        angle_min=0.0,
        angle_max=ANGLES_RAD[-1],
        angle_increment=ANGLES_RAD[1],
        time_increment=0.0,
        scan_time=ODOMETRIES_PER_SCAN / ODOMETRY_HZ,
        range_min=0.12,
        range_max=3.5,
        ranges=ranges_m.astype(np.float32),
        intensities=np.zeros(0, np.float32),
    )


def _header(time_ns: int, frame: str) -> Any:
    stamp = _STORE.types["builtin_interfaces/msg/Time"](*divmod(time_ns, 10**9))
    return _STORE.types["std_msgs/msg/Header"](stamp, frame)


def _new(name: str, *fields: Any) -> Any:
    return _STORE.types[f"geometry_msgs/msg/{name}"](*fields)
