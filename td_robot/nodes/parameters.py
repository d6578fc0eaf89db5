"""ROS parameters to settings, and back.

The parameters are `scenario`, every setting by its dotted key, and `set`, which holds `key=value`
texts as a list or separated by spaces. ROS has no nested lists, so any value may also be
given as YAML text.
"""

from __future__ import annotations

import json
import shlex
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from td_robot.base.errors import InputError
from td_robot.base.validation import declared_fields
from td_robot.settings.scenario import Scenario, parse_assignments, parse_value
from td_robot.settings.schema import Settings

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def given_settings(node: Node) -> tuple[str | None, dict[str, Any]]:
    """The scenario's name, if there is one, and the overrides."""
    return settings_from(
        {name: one.value for name, one in node.get_parameters_by_prefix("").items()}
    )


def settings_from(parameters: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    given = dict(parameters)
    scenario, assignments = given.pop("scenario", None), given.pop("set", None) or []
    if "run.steps" in given and "run.episodes" in given:
        raise InputError("the parameters run.steps and run.episodes are both given; keep one")
    overrides = {
        key.lower(): parse_value(key.lower(), value) if isinstance(value, str) else _plain(value)
        for key, value in sorted(given.items())
        if not key.startswith(_ROS_OWN)
    }
    for key, value in parse_assignments(_words(assignments)).items():
        overrides.pop(key, None)
        overrides[key] = value
    return str(scenario) if scenario else None, overrides


def show_settings(node: Node, scenario: Scenario) -> None:
    """Declare every setting with its resolved value, for `ros2 param`, and refuse changes."""
    values = scenario.settings.plain()
    entries = [("scenario", scenario.name, "A shipped scenario or a YAML file.")]
    for key, field in declared_fields(Settings).items():
        section, _, name = key.partition(".")
        value = values[section][name] if name else values[section]
        value = json.dumps(value) if isinstance(value, list | dict) else value
        entries.append((key, "auto" if value is None else value, field.field_info.description))
    node.declare_parameters(
        "",
        [
            (key, value, ParameterDescriptor(description=text, read_only=True))
            for key, value, text in entries
            if not node.has_parameter(key)
        ],
    )
    refusal = SetParametersResult(successful=False, reason="settings are read at start-up")
    node.add_on_set_parameters_callback(lambda _: refusal)


def _plain(value: Any) -> Any:
    return value if isinstance(value, bool | int | float) or value is None else list(value)


def _words(assignments: Any) -> list[str]:
    try:
        return (
            shlex.split(assignments) if isinstance(assignments, str) else [*map(str, assignments)]
        )
    except (ValueError, TypeError) as error:
        raise InputError(
            f"the parameter set is {assignments}, not key=value texts: {error}"
        ) from None
