"""`td-robot replay`."""

from __future__ import annotations

import argparse
from typing import Any

from td_robot.cli.options import add_set, overrides_of
from td_robot.control.policy import read_policy
from td_robot.control.scene import policy_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", metavar="BAG", help="a ROS 2 bag (mcap or db3), or a ROS 1 .bag")
    parser.add_argument("--policy", required=True, help="a policy.npz or a run folder")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from td_robot.training.replay import replay

    # The recorded driver did not keep to our geofence, and nothing moves here.
    defaults = {"safety.geofence_m": 0, "task.goals": "topic"}
    overrides = defaults | overrides_of(arguments) | {"run.mode": "drive", "run.teleport": False}
    result = replay(policy_scene(read_policy(arguments.policy), overrides), arguments.bag)
    reasons = ", ".join(f"{count} for {name}" for name, count in result["stop_reasons"].items())
    print(f"{result['scans']:,} scans gave {result['decisions']:,} decisions")
    print(f"{result['stops']:,} stops{reasons and ': '}{reasons}; {result['slowed']:,} slowed")
    print(f"{result['unseen_share']:.1%} of decisions had a feature that training never saw")
    print(f"Times that each action was chosen: {result['actions']}")
    print(f"The lidar's mounting came from {result['lidar_mounting']}")
    return result
