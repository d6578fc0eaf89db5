"""The controller as nodes and bags use it: messages in, a command out, and whether it may move.

Stopping always wins. A pause for sensors ends when they return. `estop`, `stop` and a jump in
odometry hold until the next `start`.
"""

from __future__ import annotations

import math
from typing import Any

from td_robot.control.assembly import new_controller
from td_robot.control.bearings import Bearings
from td_robot.control.scene import Scene
from td_robot.control.setting_off import carry_on, centre_fence, configure, is_lost, pause
from td_robot.control.tick import begin_afresh, resident_tick
from td_robot.control.watching import watch
from td_robot.learning.learner import abandon_episode, reflect
from td_robot.safety import reasons
from td_robot.sensing.messages import ScanLoader, load_odometry
from td_robot.sensing.reading import Frame, compose, inverse, out_of
from td_robot.sensing.signature import signature_of
from td_robot.tasks import lidar


class Pilot:
    def __init__(self, scene: Scene) -> None:
        self._real_time = scene.settings.sim.clock == "realtime"
        self.scene, self.controller = scene, new_controller(scene, real_time=self._real_time)
        self.bearings = Bearings(scene, self.controller.reading)
        self.watches = scene.settings.run.mode == "watch"
        self.started = scene.settings.run.autostart or self.watches
        self.estop = False
        self.simulated: bool | None = None  # known from the first tick on
        self.ticks = 0
        self.goal_refusal = ""
        self.seen_command: tuple[float, float] | None = None  # of the driver who is watched
        self._tick = resident_tick(self.controller)
        self._scans = ScanLoader(self.controller.reading)
        self._held = reasons.CLEAR if self.started else reasons.NOT_STARTED
        self._anchored = self._under_way = False
        self._goal: Any = None

    @property
    def reason(self) -> int:
        """Why the robot is not moving as the agent asks, or CLEAR."""
        task = self.controller.task
        reason = self._held or self.controller.safety.verdict.reason
        if reason == reasons.CLEAR and self._under_way and isinstance(task, lidar.LidarTask):
            waits = not (task.errand.has_goal or task.brief.draws_goals)
            return reasons.NO_GOAL if waits else reasons.CLEAR
        return int(reason)

    @property
    def command(self) -> tuple[float, float]:
        verdict = self.controller.safety.verdict
        return float(verdict.linear_m_s), float(verdict.angular_rad_s)

    def warm_up(self) -> None:
        """Compile or load each kernel that a moving robot may need, lest a stop wait for one."""
        reading, _, learner, (_, verdict, _) = self.controller
        self._tick.resume()  # a reading without beams is inert
        self.plan()
        pause(self.controller)
        abandon_episode(learner)
        compose(reading.placement, inverse(reading.odom), Frame())
        out_of(reading.odom, 0.0, 0.0)
        verdict.has_history, verdict.reason = False, reasons.CLEAR

    def start(self) -> bool:
        if not self.estop and not self.started:
            self.started, self._held = True, reasons.CLEAR
        return self.started

    def stop(self, reason: int = reasons.STOPPED) -> None:
        self.started, self._held, self._under_way = False, reason, False
        pause(self.controller)

    def set_estop(self, engaged: bool) -> None:
        if engaged:
            self.stop(reasons.ESTOP)
        elif self.estop:
            self._held = reasons.ESTOP_RELEASED
        self.estop = engaged

    def hold(self, reason: int) -> None:
        """Stand still until the next tick."""
        if self.started:
            self._held = reason
            self._scans.forget()
            pause(self.controller)

    def give_goal(self, goal: Any) -> None:
        """Take a `PoseStamped`, which counts from the next tick on."""
        self._goal = goal

    def tick(self, odometry: Any, scan: Any) -> None:
        """Act on a pair of messages. Call `plan` once the command is out."""
        controller = self.controller
        self.bearings.note_frames(odometry)
        if self.scene.settings.robot.pose_frame and not self.bearings.place_odometry():
            return self.hold(reasons.NO_TRANSFORM)
        load_odometry(controller.reading, odometry)
        simulated = signature_of(odometry) is not None
        if not self._under_way and (reason := self._set_off(simulated)):
            return self.hold(reason)
        if simulated != self.simulated:
            return self.stop(reasons.RIVAL_ODOMETRY)
        if self._goal is not None:
            self.goal_refusal, self._goal = self._take_goal(self._goal), None
        self._scans.load(scan, self.bearings.mount(scan.header.frame_id))
        self._held = reasons.CLEAR
        self.ticks += 1
        if self.watches:
            return watch(controller, self.seen_command)
        self._tick.resume()
        if controller.safety.verdict.reason == reasons.ODOMETRY_JUMP:
            self._lose_place()
        return None

    def plan(self) -> None:
        if self.scene.settings.learning.planning_steps:
            reflect(self.controller.learner)

    def _lose_place(self) -> None:
        if not self._real_time:
            begin_afresh(self.controller)  # the simulator was reset or restarted
        else:
            self._anchored = False
            self.stop(reasons.ODOMETRY_JUMP)

    def _set_off(self, simulated: bool) -> int:
        controller, pose = self.controller, self.controller.reading.pose
        if not math.isfinite(pose.x_m + pose.y_m + pose.cos):
            return reasons.BAD_ODOMETRY
        if simulated != self.simulated:
            self.simulated, self._anchored = simulated, False
            configure(controller, self.scene, simulated)
        if not simulated and (not self._anchored or is_lost(controller)):
            if self._anchored:
                self._anchored = False
                self.stop(reasons.LOST)
                return reasons.LOST
            self.bearings.anchor_here()
            if isinstance(controller.task, lidar.LidarTask):
                centre_fence(controller, pose.x_m, pose.y_m)
                controller.task.errand.goal_given = False
            if is_lost(controller):
                return reasons.LOST
        self._anchored = self._under_way = True
        self._scans.forget()
        carry_on(controller)
        return reasons.CLEAR

    def _take_goal(self, goal: Any) -> str:
        """Head for the goal, or say why not."""
        task, envelope = self.controller.task, self.controller.safety.envelope
        if not isinstance(task, lidar.LidarTask) or task.brief.wanders:
            return f"task.kind {self.scene.settings.task.kind} takes no goals"
        point = self.bearings.in_odom(goal, bool(self.simulated))
        if isinstance(point, str):
            return point
        point = out_of(self.controller.reading.placement, *point)
        away_m = math.dist(point, (envelope.fence_x_m, envelope.fence_y_m))
        if 0.0 < envelope.fence_m < away_m:
            return (
                f"it is {away_m:.1f} m from the start, outside the geofence of "
                f"{envelope.fence_m:g} m; raise safety.geofence_m if the floor is safe"
            )
        abandon_episode(self.controller.learner)
        lidar.give_goal(task, *point)
        return ""
