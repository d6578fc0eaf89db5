"""Step sizes and exploration rates that change over a run."""

from __future__ import annotations

from td_robot.base.jit import inlined
from td_robot.base.records import Record

LINEAR, EXPONENTIAL, INVERSE = range(3)


class Schedule(Record):
    """Goes from `start` to `end` in the first share `over` of a run, or is `start` / episode."""

    curve: int
    start: float
    end: float
    over: float


def constant(value: float) -> Schedule:
    return Schedule(curve=LINEAR, start=value, end=value, over=1.0)


@inlined
def scheduled(schedule: Schedule, progress: float, episodes_done: int) -> float:
    """The value when the share `progress` of the run lies behind."""
    if schedule.curve == INVERSE:
        return schedule.start / (episodes_done + 1)
    if progress >= schedule.over:
        return schedule.end
    share = progress / schedule.over
    if schedule.curve == EXPONENTIAL:
        return schedule.start * (schedule.end / schedule.start) ** share
    return schedule.start + (schedule.end - schedule.start) * share
