"""Policies from our simulator, driven in independent physics."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

from live_nodes import private_ros
from measuring import Row, row, scaled, train
from mujoco_trials import LOCALISED, reach_goals, walk_cliff

GOALS, CLIFF_EPISODES = 200, 20


def mujoco() -> Iterator[Row]:
    """The learner and guard nodes drive a MuJoCo robot, scored on its true pose.

    The policies are trained with the defaults. A goal counts within 0.2 m and 300 steps. Goals
    come in `map`, and localisation is exact; the learner follows either that or plain odometry.
    """
    policy, count = train("tb3_stage2", {}).result["policy"], scaled(GOALS)
    for name, settings in (("By odometry", {}), ("By `robot.pose_frame: map`", LOCALISED)):
        with private_ros() as ros:
            goals = reach_goals(ros, policy, count, settings)
        yield row(f"{name}: % of {count} goals", 100 * len(goals.steps) / count, at_least=95)
        yield row(f"{name}: mean steps to a goal", statistics.mean(goals.steps))
        if goals.missed_by_m:
            yield row(f"{name}: median m from a missed goal", statistics.median(goals.missed_by_m))
        yield row(f"{name}: contacts", goals.robot.contacts, at_most=0)
        least_m = goals.robot.least_clearance_m
        yield row(f"{name}: least m from centre to obstacle", least_m, at_least=0.15)

    policy, count = train("cliff", {}).result["policy"], scaled(CLIFF_EPISODES)
    with private_ros() as ros:
        walks = walk_cliff(ros, policy, count)
    yield row("Cliff: goals, each with its drive home", len(walks.falls), at_least=count)
    yield row("Cliff: falls, each with its drive home", sum(walks.falls))
    agreed = sum(
        true == told for true, told in zip(walks.falls, walks.reported_falls, strict=False)
    )
    yield row("Cliff: episodes whose falls the learner counted right", agreed, at_least=count)
    yield row("Cliff: contacts", walks.robot.contacts, at_most=0)
