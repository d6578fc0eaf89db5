"""Where things are: the lidar on the base, odometry in the task's world, and goals in both."""

from __future__ import annotations

import math
from typing import Any

from td_robot.control.assembly import profile_mount
from td_robot.control.scene import Scene
from td_robot.sensing.reading import Frame, Mount, Reading, compose, frame_at, inverse, out_of
from td_robot.sensing.transforms import Transforms, frame_name


class Bearings:
    """Holds two TF trees: the namespace's own, which is asked first, and the global one."""

    def __init__(self, scene: Scene, reading: Reading) -> None:
        self.trees = (Transforms(), Transforms())
        self.odom_frame, self.base_frame = "odom", "base_link"
        self.mount_is_from_tf = False
        self._scene, self._reading = scene, reading
        self._mount = profile_mount(scene.settings)
        self._anchor = Frame(cos=1.0)  # the pose frame in the task's world

    def note_frames(self, odometry: Any) -> None:
        self.odom_frame = frame_name(odometry.header.frame_id) or "odom"
        self.base_frame = frame_name(odometry.child_frame_id) or "base_link"

    def mount(self, lidar_frame: str) -> Mount:
        """From TF as soon as it is known there, and until then from the robot profile."""
        if not self.mount_is_from_tf:
            for tree in self.trees:
                if (mount := tree.mount(self.base_frame, lidar_frame)) is not None:
                    self._mount, self.mount_is_from_tf = mount, True
                    break
        return self._mount

    def place_odometry(self) -> bool:
        """Update `reading.placement`. False if `robot.pose_frame` has no transform."""
        odom: Frame | None = Frame(cos=1.0)
        if pose_frame := self._scene.settings.robot.pose_frame:
            odom = self._frame(pose_frame, self.odom_frame)
        if odom is not None:
            compose(self._anchor, odom, self._reading.placement)
            compose(self._reading.placement, self._reading.odom, self._reading.pose)
        return odom is not None

    def anchor_here(self) -> None:
        """Take the robot's present pose as the world's start, unless it is localised in a map."""
        self._anchor = Frame(cos=1.0)
        self.place_odometry()
        if not (self._scene.settings.robot.pose_frame and self._scene.world.kind == "map"):
            compose(frame_at(self._scene.start), inverse(self._reading.pose), self._anchor)
            self.place_odometry()

    def in_odom(self, goal: Any, simulated: bool) -> tuple[float, float] | str:
        """A `PoseStamped`'s position in the odometry frame, or why it cannot be had."""
        name, at = frame_name(goal.header.frame_id), goal.pose.position
        frame = self._frame(self.odom_frame, name)
        if frame is None and name == self.base_frame:
            frame = self._reading.odom
        elif frame is None and simulated and name == "map":
            frame = Frame(cos=1.0)  # the simulator's odometry starts out as its map
        if frame is None:
            return (
                f"there is no transform from its frame '{name}' to '{self.odom_frame}'; "
                f"start localisation, or send the goal in '{self.odom_frame}'"
            )
        return out_of(frame, at.x, at.y) if math.isfinite(at.x + at.y) else "it is not finite"

    def _frame(self, outer: str, inner: str) -> Frame | None:
        frames = (tree.frame(outer, inner) for tree in self.trees)
        return next((frame for frame in frames if frame is not None), None)
