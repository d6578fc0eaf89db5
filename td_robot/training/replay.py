"""Recordings through the tick: to see what a policy would do, or to learn from the driver."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from td_robot.base.errors import InputError
from td_robot.control.checkpoint import controller_parts
from td_robot.control.pilot import Pilot
from td_robot.control.real_time import RealTime
from td_robot.control.scene import Scene
from td_robot.control.session import Session
from td_robot.learning.agent import NO_ACTION
from td_robot.safety import reasons
from td_robot.sensing.reading import out_of
from td_robot.tasks import lidar
from td_robot.training.bags import read_bag

STAND_IN_GOAL_M = 1.0
_OPTIONAL = ("goal_pose", "estop", "tf", "tf_static")


def replay(scene: Scene, bag: str) -> dict[str, Any]:
    """What the policy would have commanded at each tick. The recorded motion goes on regardless.

    `stops` counts the times that a fault or the filter began to hold the robot still. Without
    goals in the bag, the goal is always a metre ahead.
    """
    pilot = Pilot(scene)
    task, agent, verdict = (
        pilot.controller.task,
        pilot.controller.learner.agent,
        pilot.controller.safety.verdict,
    )
    counts: Counter[str] = Counter()
    stops: Counter[str] = Counter()
    actions = [0] * agent.q.shape[1]
    held, ticks, steps = reasons.CLEAR, 0, -1
    for role in played(pilot, bag, ("odom", "scan")):
        counts[role] += 1
        reason = pilot.reason
        stopped = reasons.is_fault(reason) or (reason and verdict.blocked == 1.0)
        if stopped and reason != held and pilot.ticks:
            stops[reasons.NAMES[reason]] += 1
        held = reason if stopped else reasons.CLEAR
        decided = agent.memory.last_action != NO_ACTION and (
            isinstance(task, lidar.LidarTask) or pilot.controller.learner.tally.steps != steps
        )
        if pilot.ticks > ticks and decided:
            steps = int(pilot.controller.learner.tally.steps)
            actions[agent.memory.last_action] += 1
            counts["unseen"] += not agent.visits[task.features].any(axis=1).all()
            counts["slowed"] += bool(verdict.blocked)
        ticks = pilot.ticks
        pilot.start()  # as an operator would, after a jump or an estop
        if isinstance(task, lidar.LidarTask) and not (task.brief.wanders or counts["goal_pose"]):
            lidar.give_goal(task, *out_of(pilot.controller.reading.pose, STAND_IN_GOAL_M, 0.0))
    return {
        "scans": counts["scan"],
        "ticks": ticks,
        "decisions": sum(actions),
        "stops": stops.total(),
        "stop_reasons": dict(stops),
        "slowed": counts["slowed"],
        "unseen_share": counts["unseen"] / max(sum(actions), 1),
        "actions": actions,
        "goals": counts["goal_pose"],
        "lidar_mounting": "tf" if pilot.bearings.mount_is_from_tf else "profile",
    }


def learn_from(scene: Scene, bag: str) -> dict[str, Any]:
    """Q-learning on what the recorded driver did, saved as a run."""
    pilot = Pilot(scene)
    learner = pilot.controller.learner
    needed = ("odom", "scan", "cmd_vel") if scene.settings.uses_lidar else ("odom", "scan")
    session = Session(scene, learner, lambda: controller_parts(pilot.controller))
    with contextlib.closing(session):
        for _ in played(pilot, bag, needed):
            pilot.start()
            if learner.tally.logged:
                session.collect()
        if not learner.tally.steps:
            raise InputError(
                f"{bag} teaches nothing: the robot makes no move of this task; for a goal task "
                "record goal_pose too or set task.goal, and for a grid check world.cell_size_m"
            )
        session.save().result()
        return session.status() | {"ticks": pilot.ticks, "policy": session.policy_path}


def played(pilot: Pilot, bag: str, needed: tuple[str, ...]) -> Iterator[str]:
    """Give the pilot each message as a node would, and yield its role."""
    clock = RealTime(pilot)
    pilot.start()
    for role, now_s, message in read_bag(bag, pilot.scene.settings.robot, needed, _OPTIONAL):
        if role in ("odom", "scan") and clock.watch_over(now_s):
            yield "silence"
        if role == "odom":
            clock.on_odometry(message, now_s)
        elif role == "scan":
            clock.on_scan(message, now_s)
            pilot.plan()
        elif role == "cmd_vel":
            twist = getattr(message, "twist", message)
            pilot.seen_command = twist.linear.x, twist.angular.z
        elif role == "goal_pose":
            pilot.give_goal(message)
        elif role == "estop":
            pilot.set_estop(message.data)
        else:
            pilot.bearings.trees[0].add(message.transforms)
        yield role
