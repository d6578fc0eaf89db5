"""Temporal-difference learning for differential-drive robots, in simulation and over ROS 2.

The names below are imported on first use, so that `import td_robot` costs next to nothing.
"""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from td_robot.api.agent import Agent
    from td_robot.api.policy import Command, Policy, Scan, load_policy
    from td_robot.api.runs import estimate_values, evaluate, train
    from td_robot.base.errors import InputError, RunError
    from td_robot.training.registration import register_environments

__all__ = [
    "Agent",
    "Command",
    "InputError",
    "Policy",
    "RunError",
    "Scan",
    "estimate_values",
    "evaluate",
    "load_policy",
    "register_environments",
    "train",
]

_HOMES = {
    "api.agent": ("Agent",),
    "api.policy": ("Command", "Policy", "Scan", "load_policy"),
    "api.runs": ("estimate_values", "evaluate", "train"),
    "base.errors": ("InputError", "RunError"),
    "training.registration": ("register_environments",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


# This is what makes `gymnasium.make("td_robot:td_robot/cliff-v0")` work.
if "gymnasium" in sys.modules:
    __getattr__("register_environments")()
