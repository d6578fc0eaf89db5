"""The settings of what is to be learned: world, task, rewards, features and actions."""

from __future__ import annotations

import itertools
from typing import Any, Literal

from td_robot.base.errors import InputError
from td_robot.base.validation import Section, pydantic, setting

MAX_EDGES = 1_000
MAX_REWARD = 10**9
_POINT = "a point [x, y] in metres, or auto"


def _reward(default: float, help_text: str) -> Any:
    return setting(default, help_text, ge=-MAX_REWARD, le=MAX_REWARD)


class World(Section):
    file: str = setting(
        "cliff", "A text grid, a shape world, a Nav2 map's YAML, or a shipped world's name."
    )
    cell_size_m: float | None = setting(
        None, "The side of a grid cell. Auto is the least that fits the robot.", ge=0.1, le=100
    )


class Task(Section):
    kind: Literal["grid", "goal", "wander", "gym"] = setting(
        "grid", "Move between cells, reach goals by lidar, keep moving, or a Gymnasium task."
    )
    max_steps: int | None = setting(
        None,
        "An episode's time limit. Auto is 300 by lidar, and 10 for each cell (at least 1,000).",
        ge=1,
        le=10**12,
    )
    slip: float = setting(0.0, "On a grid, the chance that a move goes sideways.", ge=0, le=1)
    start: tuple[float, float] | None = setting(
        None, "Start here, on a map or among shapes. Auto leaves it to the task.", expects=_POINT
    )
    goal: tuple[float, float] | None = setting(
        None, "The goal, on a map or among shapes. Auto leaves it to the task.", expects=_POINT
    )
    goals: Literal["auto", "drawn", "topic"] = setting(
        "auto",
        "Draw goals, or wait for `goal_pose`. Auto waits only when driving or watching hardware.",
    )
    goal_tolerance_m: float = setting(0.2, "A goal is reached from this near.", gt=0, le=100)
    min_goal_distance_m: float = setting(0.5, "Drawn goals are at least this far.", ge=0, le=1000)
    max_goal_path_m: float | None = setting(
        None, "Drawn goals are this near by path; 0 for anywhere. Auto is 3 on a map.", ge=0, le=50
    )
    start_clearance_m: float = setting(0.3, "Drawn starts are this clear.", ge=0, le=100)
    collision_radius_m: float = setting(
        0.0, "Count a collision at this distance, if it exceeds the robot's radius.", ge=0, le=5
    )
    environment: str = setting("", "The Gymnasium ID, which `gym:ID` sets.")
    plugin: str = setting("", "A Python file with your reward and feature functions.")

    @pydantic.validator("start", "goal")
    def _on_earth(cls, point: Any) -> Any:
        if point is not None and max(map(abs, point)) > 1e7:
            raise ValueError
        return point


class Reward(Section):
    step: float = _reward(-1.0, "For each step that earns none of goal, cliff and collision.")
    goal: float = _reward(0.0, "For reaching the goal.")
    cliff: float = _reward(-100.0, "For entering a cliff cell.")
    collision: float = _reward(-100.0, "For a contact, which ends the episode.")
    progress: float = _reward(0.0, "For each metre towards the goal, or onwards when wandering.")
    proximity: float = _reward(0.0, "At contact distance, fading to 0 at `proximity_m`.")
    proximity_m: float = setting(0.4, "Where the proximity reward begins.", ge=0, le=100)
    blocked: float = _reward(0.0, "For an action whose speed the safety filter took away.")
    swerve: float = _reward(0.0, "For each rad/s by which an action changes the turn rate.")
    function: str = setting("", "A function of `task.plugin` that has the last word on rewards.")


class Feature(Section):
    kind: Literal[
        "sector",
        "nearest",
        "nearest_bearing",
        "closing_speed",
        "goal_bearing",
        "goal_distance",
        "goal_clearance",
        "x",
        "y",
        "heading",
        "linear_velocity",
        "angular_velocity",
        "last_action",
        "plugin",
    ] = setting(..., "What is measured.")
    edges: list[float] = setting(
        [], "Bin edges, in metres, degrees, m/s or rad/s.", expects="a list of rising numbers"
    )
    from_deg: float | None = setting(
        None, "A sector runs anticlockwise from here.", ge=-360, le=360
    )
    to_deg: float | None = setting(None, "A sector ends here.", ge=-360, le=360)
    function: str = setting("", "For kind `plugin`, the function of `task.plugin` to call.")

    @pydantic.root_validator(skip_on_failure=True)
    def _is_complete(cls, values: dict[str, Any]) -> dict[str, Any]:
        kind, edges, span = values["kind"], values["edges"], (values["from_deg"], values["to_deg"])
        if not (edges or kind == "last_action") or len(edges) > MAX_EDGES:
            raise InputError(f"needs from 1 to {MAX_EDGES:,} edges, such as edges: [0.3, 0.6]")
        if any(low >= high for low, high in itertools.pairwise(edges)):
            raise InputError("needs edges that rise from left to right")
        if kind != "sector" and span != (None, None):
            raise InputError("has from_deg or to_deg, which only a sector takes; remove them")
        if kind == "sector" and (None in span or not 1 <= span[1] - span[0] <= 360):
            raise InputError(
                "needs from_deg and a to_deg 1 to 360 above it, such as -30 and 30 for ahead "
                "or 150 and 210 for behind"
            )
        if (kind == "plugin") != bool(values["function"]):
            raise InputError("needs both kind: plugin and function: NAME, or neither")
        return values
