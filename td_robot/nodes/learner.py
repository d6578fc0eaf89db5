"""`learner_node`: learns, drives or watches, knowing only what the sensor topics say."""

from __future__ import annotations

import contextlib
import gc
import json
import math
import os
import sys
import time
from concurrent.futures import Future
from typing import Any

import rclpy.task
from geometry_msgs.msg import PoseStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

from td_robot.control.checkpoint import controller_parts
from td_robot.control.pilot import Pilot
from td_robot.control.scene import open_scene
from td_robot.control.session import Session
from td_robot.control.view import view_of
from td_robot.learning.learner import is_finished
from td_robot.nodes.links import LockstepLink, RealTimeLink
from td_robot.nodes.markers import Markers
from td_robot.nodes.parameters import given_settings, show_settings
from td_robot.nodes.processes import STATUS_VARIABLE
from td_robot.nodes.runtime import Inbox, run_node
from td_robot.nodes.telemetry import Telemetry
from td_robot.nodes.wiring import RELIABLE, Estop
from td_robot.safety import reasons

LOCKSTEP_DRIVE_EPISODES = 10
STATUS_PERIOD_S = 0.1
EPISODE_END_WAIT_S = 1.0


class LearnerProgram:
    def __init__(self, node: Node, inbox: Inbox) -> None:
        scene = open_scene(*given_settings(node))
        show_settings(node, scene.scenario)
        self._node, self._inbox = node, inbox
        self._pilot = pilot = Pilot(scene)
        self._learner = learner = pilot.controller.learner
        pilot.warm_up()
        self._lockstep = scene.settings.sim.clock == "lockstep" and not pilot.watches
        run = scene.settings.run
        if self._lockstep and run.mode == "drive" and not (run.steps or run.episodes):
            learner.limits.episodes = LOCKSTEP_DRIVE_EPISODES
        self._session = Session(scene, learner, lambda: controller_parts(pilot.controller))
        self.done = is_finished(learner)

        # estop is served first, so that it wins over a reading that arrives with it.
        self._estop = Estop(node, inbox, pilot.set_estop)
        inbox.subscribe(PoseStamped, "goal_pose", pilot.give_goal, RELIABLE)
        link = LockstepLink if self._lockstep else RealTimeLink
        self._link = link(node, inbox, pilot, self._after_tick)
        self._telemetry, self._markers = Telemetry(node), Markers(node, pilot)
        node.create_service(Trigger, "~/start", self._on_start)
        node.create_service(Trigger, "~/stop", self._on_stop)
        node.create_service(
            Trigger, "~/save", self._on_save, callback_group=ReentrantCallbackGroup()
        )
        self._saves: list[tuple[Future[None], rclpy.task.Future]] = []
        self._saved_steps = int(learner.tally.steps)
        self._status_fd = int(os.environ.get(STATUS_VARIABLE, -1))
        self._status_due_s, self._first_tick_s, self._last_tick_s = 0.0, math.inf, 0.0
        gc.freeze()  # a full collection of numba's objects would hold up a tick for 50 ms

    def attend(self, now_s: float) -> float:
        return self._link.attend(now_s)

    def do_chores(self, now_s: float) -> None:
        self._estop.fit()
        self._link.do_chores(now_s)
        self._markers.publish(now_s)
        reason, warning = self._link.reason, self._warning()
        if self._lockstep and reason < reasons.NO_GOAL:
            reason = reasons.CLEAR  # the filter steps in hundreds of times a second
        if self._telemetry.is_due(now_s, reason, warning):
            source = "tf" if self._pilot.bearings.mount_is_from_tf else "profile"
            values = self._session.status() | {"ticks": self._pilot.ticks, "lidar_mounting": source}
            self._telemetry.diagnose(now_s, reason, warning, values)
        for write, answer in [save for save in self._saves if save[0].done()]:
            self._saves.remove((write, answer))
            answer.set_result(None)
        # In lockstep, a checkpoint between episodes resumes exactly, so one is waited for.
        if self._session.checkpoint_is_due(2.0 if self._lockstep else 1.0):
            self._checkpoint()
        if now_s >= self._status_due_s:
            self._status_due_s = now_s + STATUS_PERIOD_S
            self._report()

    def close(self) -> None:
        with contextlib.closing(self._session):
            try:
                self._reach_episode_end()
            finally:
                self._link.close()
            if self._pilot.ticks or self._session.restored:
                self._session.save().result()
            self._report(policy=self._session.policy_path, finished=is_finished(self._learner))
            if self._pilot.ticks and self._session.folder:
                self._node.get_logger().info(f"saved {self._session.policy_path}")

    def _reach_episode_end(self) -> None:
        course, deadline_s = (
            self._pilot.controller.task.course,
            time.monotonic() + EPISODE_END_WAIT_S,
        )
        waits = self._lockstep and course.teleports and self._pilot.scene.settings.uses_lidar
        while waits and not (self.done or course.placing) and sys.exc_info()[0] is None:
            self._inbox.serve(0.01)
            self._link.attend(now_s := time.monotonic())
            waits = now_s < deadline_s

    def _after_tick(self) -> None:
        self._last_tick_s = time.monotonic()
        self._first_tick_s = min(self._first_tick_s, self._last_tick_s)
        learner = self._learner
        self._pilot.plan()
        if learner.tally.logged or learner.agent.memory.diverged:
            self._telemetry.episodes(self._session.collect(), self._session.status())
            if self._session.checkpoint_is_due():
                self._checkpoint()
        if is_finished(learner):
            self.done, self._pilot.started = True, False

    def _checkpoint(self) -> None:
        if self._learner.tally.steps != self._saved_steps or self._session.failure():
            self._saved_steps = int(self._learner.tally.steps)
            self._session.save()

    def _warning(self) -> str:
        if failure := self._session.failure():
            return str(failure)
        return self._pilot.goal_refusal and f"the goal is refused: {self._pilot.goal_refusal}"

    def _report(self, **final: Any) -> None:
        """Tell `td-robot run`, if it started this node, how the run goes."""
        if self._status_fd >= 0:
            learn_s = max(self._last_tick_s - self._first_tick_s, 0.0)
            status = self._session.status() | {"ticks": self._pilot.ticks, "learn_s": learn_s}
            line = json.dumps(status | (final or view_of(self._pilot.controller))) + "\n"
            with contextlib.suppress(BrokenPipeError):
                os.write(self._status_fd, line.encode())

    def _on_start(self, _: Any, response: Any) -> Any:
        response.success = self._pilot.start()
        response.message = "started" if response.success else "estop is engaged; release it first"
        return response

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._pilot.stop(reasons.ESTOP if self._pilot.estop else reasons.STOPPED)
        response.success, response.message = True, "stopped"
        return response

    async def _on_save(self, _: Any, response: Any) -> Any:
        if self._session.folder is None:
            response.message = "nothing is being learned, and run.out is not set"
            return response
        write = self._session.save()
        answer: Any = rclpy.task.Future()
        self._saves.append((write, answer))
        await answer
        response.success = write.exception() is None
        response.message = str(write.exception() or self._session.policy_path)
        return response


def main(argv: list[str] | None = None) -> int:
    return run_node("learner", LearnerProgram, argv)
