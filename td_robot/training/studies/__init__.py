"""The textbook's experiments, run on the kernels that drive the robot.

Each is a module with `run(seeds) -> Study`.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from td_robot.base.errors import InputError
from td_robot.base.validation import suggestion

if TYPE_CHECKING:
    from td_robot.training.studies.results import Study

NAMES = ("cliff", "random_walk", "traces", "credit", "forward_view", "exploration")
MAX_SEEDS = 10_000


def checked_name(name: str, seeds: int) -> str:
    known = name.strip().lower().replace("-", "_")
    if known not in NAMES:
        raise InputError(f"there is no study {name}; {suggestion(known, NAMES)}")
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"--seeds is {seeds}; expected a number from 1 to {MAX_SEEDS:,}")
    return known


def run_study(name: str, seeds: int = 100) -> Study:
    return importlib.import_module(f"{__name__}.{checked_name(name, seeds)}").run(seeds)
