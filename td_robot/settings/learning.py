"""The settings of how the agent learns and explores."""

from __future__ import annotations

import re
from typing import Any, Literal

from td_robot.base.errors import InputError
from td_robot.base.validation import Section, pydantic, setting

_BY_VISITS = re.compile(r"1/n(?:(?:\^|\*\*)(\d*\.?\d+))?")
_SCHEDULE = "a schedule {start, end, over, shape}"


class Schedule(Section):
    start: float = setting(..., "The value in the first episode.", ge=0, le=1e6)
    end: float = setting(..., "The value once the decay is over.", ge=0, le=1e6)
    over: float = setting(1.0, "The share of the run that the decay takes.", gt=0, le=1)
    shape: Literal["linear", "exponential", "inverse"] = setting(
        "linear", "`inverse` is start / t in episode t, and ignores `end` and `over`."
    )
    visit_power: float = setting(0.0, "For α: divide by the visit count to this power.", ge=0, le=1)

    def plain(self) -> float | dict[str, Any]:
        """The shortest way to write this schedule."""
        return self.start if self == _constant(self.start) else self.dict()


def _constant(value: float) -> Schedule:
    return Schedule.construct(start=value, end=value)


def _as_schedule(value: Any) -> Any:
    if isinstance(value, dict | Schedule):
        return value
    text = str(value).lower().replace(" ", "")
    if text == "1/t":
        return {"start": 1.0, "end": 0.0, "shape": "inverse"}
    if by_visits := _BY_VISITS.fullmatch(text):
        return {"start": 1.0, "end": 1.0, "visit_power": by_visits[1] or 1.0}
    if not 0.0 <= float(text) <= 1e6:
        raise ValueError
    return {"start": text, "end": text}


def _checked(schedule: Schedule, field: Any) -> Schedule:
    ends = (schedule.start, schedule.end)
    if schedule.visit_power and field.name != "alpha":
        raise InputError("cannot depend on visits; only learning.alpha can")
    if field.name == "temperature" and min(ends[: 1 + (schedule.shape != "inverse")]) < 1e-9:
        raise ValueError
    if field.name != "temperature" and max(ends) > 1.0:
        raise ValueError
    if field.name == "alpha" and schedule.start == 0.0:
        raise ValueError
    if schedule.shape == "exponential" and min(ends) == 0.0:
        raise InputError("cannot decay exponentially from or to 0; use shape: linear")
    return schedule


class Learning(Section):
    algorithm: Literal[
        "sarsa",
        "sarsa_lambda",
        "q_learning",
        "q_lambda",
        "expected_sarsa",
        "double_q",
        "true_online_sarsa",
    ] = setting("q_learning", "The update rule.")
    alpha: Schedule = setting(
        _constant(0.5),
        "The step size α, shared among the tilings.",
        expects=f"a number above 0 up to 1, {_SCHEDULE}, 1/t, or 1/n^p by visits",
    )
    gamma: float = setting(1.0, "The discount γ for each step.", ge=0, le=1)
    lambda_: float = setting(
        0.8, "The trace decay λ. One-step rules ignore it.", ge=0, le=1, alias="lambda"
    )
    trace: Literal["replacing", "accumulating"] = setting(
        "replacing", "What a visit does to a trace. `true_online_sarsa` has its own, dutch, trace."
    )
    trace_cutoff: float = setting(1e-4, "Traces that fade below this are dropped.", ge=0, le=0.5)
    planning_steps: int = setting(
        0,
        "Extra updates after each step: prioritized sweeping for a table, replay for tilings.",
        ge=0,
        le=100_000,
    )

    _read = pydantic.validator("alpha", pre=True, allow_reuse=True)(_as_schedule)
    _check = pydantic.validator("alpha", allow_reuse=True)(_checked)


class Exploration(Section):
    strategy: Literal["epsilon_greedy", "softmax"] = setting(
        "epsilon_greedy", "How actions are drawn from their values."
    )
    epsilon: Schedule = setting(
        Schedule.construct(start=0.1, end=0.0, over=0.8),
        "The chance ε of a random action.",
        expects=f"a number from 0 to 1, {_SCHEDULE}, or 1/t",
    )
    temperature: Schedule = setting(
        _constant(1.0),
        "The softmax temperature, in units of reward.",
        expects=f"a number above 0, {_SCHEDULE}, or 1/t",
    )
    initial_value: float = setting(
        0.0, "Every action's value before learning. A high one is optimistic.", ge=-1e9, le=1e9
    )
    bonus: float = setting(
        0.0, "The k of the exploration function Q + k / N, in choices and targets.", ge=0, le=1e9
    )

    _read = pydantic.validator("epsilon", "temperature", pre=True, allow_reuse=True)(_as_schedule)
    _check = pydantic.validator("epsilon", "temperature", allow_reuse=True)(_checked)
