"""`td-robot watch`."""

from __future__ import annotations

import argparse
from typing import Any

from td_robot.cli.options import add_scenario, add_set, overrides_of
from td_robot.control.scene import open_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("bag", metavar="BAG", help="a recording of odom, scan and cmd_vel")
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from td_robot.training.replay import learn_from

    scene = open_scene(arguments.scenario, overrides_of(arguments) | {"run.mode": "watch"})
    result = learn_from(scene, arguments.bag)
    print(f"Learned from {result['steps']:,} steps and {result['episodes']:,} whole episodes")
    print(f"Policy: {result['policy']}")
    return result
