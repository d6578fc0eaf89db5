"""`td-robot check`."""

from __future__ import annotations

import argparse
import re
from typing import Any

from td_robot.base.errors import InputError
from td_robot.cli.options import add_set, overrides_of
from td_robot.control.scene import open_scene

MAX_LISTEN_S = 600.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", nargs="?", metavar="SCENARIO", help="to take the robot from")
    parser.add_argument("--namespace", default="", help="the robot's namespace")
    parser.add_argument(
        "--seconds", type=float, default=6.0, help="the longest wait for topics (default 6)"
    )
    add_set(parser)
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="for ROS; last")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from td_robot.nodes.preflight import preflight

    settings = open_scene(arguments.scenario, overrides_of(arguments)).settings
    if not 0.0 < arguments.seconds <= MAX_LISTEN_S:
        raise InputError(
            f"--seconds is {arguments.seconds}; expected above 0, up to {MAX_LISTEN_S:g}"
        )
    namespace = arguments.namespace.strip("/")
    if not re.fullmatch(r"([A-Za-z_]\w*/)*", namespace and f"{namespace}/", re.ASCII):
        raise InputError(f"--namespace {namespace} is no ROS name; use letters, digits and _")
    remap = ["-r", f"__ns:=/{namespace}"] if namespace else []
    result = preflight(settings, arguments.seconds, [*remap, *arguments.ros_args])
    for note in result["notes"]:
        print(f"found    {note}")
    for problem in result["problems"]:
        print(f"PROBLEM  {problem}")
    print("Ready to drive." if result["ok"] else "Not ready to drive.")
    return result
