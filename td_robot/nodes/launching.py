"""What the two launch files share. Only they import this module."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from td_robot.base.errors import InputError
from td_robot.base.files import read_yaml
from td_robot.base.shipped import config_folder
from td_robot.nodes.parameters import settings_from
from td_robot.nodes.processes import assignments
from td_robot.settings.scenario import dotted

ARGUMENTS = {
    "scenario": "A shipped scenario or a YAML file. The default is the policy's, or the cliff.",
    "policy": "A policy.npz or run folder to drive. Add set:=run.mode=learn to fine-tune it.",
    "params_file": "A ROS parameter file with settings for the nodes.",
    "set": "More settings, such as 'run.seed=3 learning.alpha=0.2'.",
}


def common_arguments(namespace: str) -> list[DeclareLaunchArgument]:
    return [
        *(
            DeclareLaunchArgument(name, default_value="", description=text)
            for name, text in ARGUMENTS.items()
        ),
        DeclareLaunchArgument("namespace", default_value=namespace, description="Of every node."),
        DeclareLaunchArgument("rviz", default_value="false", description="Whether to start RViz."),
    ]


def is_on(arguments: dict[str, str], name: str) -> bool:
    if (word := arguments[name].lower()) not in ("true", "1", "false", "0"):
        raise InputError(f"{name}:={arguments[name]} is neither true nor false")
    return word in ("true", "1")


def parameters(
    arguments: dict[str, str], defaults: dict[str, Any], fixed: dict[str, Any] | None = None
) -> list[Any]:
    """Later entries win: `defaults`, the parameter file, the arguments, and then `fixed`."""
    arguments = {**arguments, "set": f"{arguments['set']} {shlex.join(assignments(fixed or {}))}"}
    given = {key: ParameterValue(value, value_type=str) for key, value in _given(arguments).items()}
    return [part for part in (defaults, *map(str, _params_files(arguments)), given) if part]


def learner_settings(arguments: dict[str, str]) -> tuple[str | None, dict[str, Any]]:
    """The scenario and overrides that the learner will be given."""
    values: dict[str, Any] = {}
    for path in _params_files(arguments):
        values |= _learner_entries(read_yaml(path), "")
    return settings_from(values | _given(arguments))


def end_with_node(event: Any, context: Any) -> Shutdown | None:
    """For `on_exit`: end the launch, and fail it if the node failed."""
    if context.is_shutdown:
        return None
    if event.returncode != 0:
        raise RuntimeError(f"{event.process_name} ended with code {event.returncode}")
    return Shutdown(reason=f"{event.process_name} has finished")


def rviz(arguments: dict[str, str], **options: Any) -> list[Node]:
    """RViz, if asked for, in the nodes' namespace, where its relative topic names resolve."""
    if not is_on(arguments, "rviz"):
        return []
    config = ["-d", str(config_folder() / "td_robot.rviz")]
    namespace = arguments["namespace"] or None
    return [
        Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=config, **options)
    ]


def _given(arguments: dict[str, str]) -> dict[str, Any]:
    given = {
        "scenario": arguments["scenario"],
        "run.policy": arguments["policy"],
        "set": arguments["set"].strip(),
    }
    return {key: value for key, value in given.items() if value}


def _params_files(arguments: dict[str, str]) -> list[Path]:
    """launch_ros would pass over a missing file with a warning, and drive on without it."""
    if not arguments["params_file"]:
        return []
    path = Path(arguments["params_file"]).expanduser()
    if "ros__parameters" not in str(read_yaml(path)):
        raise InputError(f"{path} has no ros__parameters; give a scenario file as scenario:=")
    return [path]


def _learner_entries(content: dict[Any, Any], node: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in content.items():
        if key == "ros__parameters" and node.endswith(("learner", "*")):
            entries |= dotted(value or {})
        elif isinstance(value, dict) and key != "ros__parameters":
            entries |= _learner_entries(value, f"{node}/{key}")
    return entries
