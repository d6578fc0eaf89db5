"""The newest transform of each TF frame, and the chain between any two.

Messages are read by field name, so they may come from rclpy or from a bag.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from td_robot.base.jit import Floats
from td_robot.sensing.reading import Frame, Mount

MAX_CHAIN = 100


class Transforms:
    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Any]] = {}

    def add(self, transforms: Iterable[Any]) -> None:
        """Take `TransformStamped` messages."""
        for stamped in transforms:
            parent = frame_name(stamped.header.frame_id)
            self._parents[frame_name(stamped.child_frame_id)] = (parent, stamped.transform)

    def frame(self, outer: str, inner: str) -> Frame | None:
        """The planar pose of `inner` in `outer`, or None if no chain joins them."""
        if (matrix := self._between(outer, inner)) is None:
            return None
        yaw_rad = math.atan2(matrix[1, 0], matrix[0, 0])
        return Frame(
            x_m=matrix[0, 3], y_m=matrix[1, 3], cos=math.cos(yaw_rad), sin=math.sin(yaw_rad)
        )

    def mount(self, base: str, lidar: str) -> Mount | None:
        if (matrix := self._between(base, lidar)) is None:
            return None
        yaw_rad = math.atan2(matrix[1, 0], matrix[0, 0])
        return Mount(float(matrix[0, 3]), float(matrix[1, 3]), yaw_rad, bool(matrix[2, 2] < 0))

    def _between(self, outer: str, inner: str) -> Floats | None:
        ups, downs = self._chain(frame_name(outer)), self._chain(frame_name(inner))
        shared = next((frame for frame in downs if frame in ups), None)
        if shared is None:
            return None
        matrix = np.eye(4)
        for frame in downs[: downs.index(shared)]:
            matrix = _matrix(self._parents[frame][1]) @ matrix
        for frame in reversed(ups[: ups.index(shared)]):
            link = _matrix(self._parents[frame][1])
            matrix[:3, 3] -= link[:3, 3]
            matrix[:3] = link[:3, :3].T @ matrix[:3]
        return matrix if np.isfinite(matrix).all() else None

    def _chain(self, frame: str) -> list[str]:
        chain = [frame]
        while chain[-1] in self._parents and len(chain) < MAX_CHAIN:
            chain.append(self._parents[chain[-1]][0])
        return chain


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote frames with a leading slash."""
    return frame_id.lstrip("/")


def _matrix(transform: Any) -> Floats:
    shift, turn = transform.translation, transform.rotation
    norm = math.hypot(turn.x, turn.y, turn.z, turn.w) or 1.0
    x, y, z, w = turn.x / norm, turn.y / norm, turn.z / norm, turn.w / norm
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), shift.x],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), shift.y],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), shift.z],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )
