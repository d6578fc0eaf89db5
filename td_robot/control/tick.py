"""The tick: one reading in, one command out. Every driver calls this and nothing else.

sense   the reading becomes features, a reward and an outcome
step    the agent learns, and chooses an action
act     the action becomes a velocity, and the safety filter has the last word
plan    extra updates, which the driver asks for once the command is out
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from td_robot.base.jit import Floats, Ints, by_type, kernel, spliced
from td_robot.base.resident import Resident, pinned
from td_robot.learning.learner import Learner, abandon_episode, decide
from td_robot.learning.rules import forget
from td_robot.safety import reasons
from td_robot.safety.filter import Filter, halt, inspect, limit, show_fence
from td_robot.sensing.reading import Reading
from td_robot.sensing.scan import read_scan
from td_robot.tasks import grid, lidar

Task = grid.GridTask | lidar.LidarTask

sense = by_type({grid.GridTask: grid.sense, lidar.LidarTask: lidar.sense})
begin = by_type({grid.GridTask: grid.begin, lidar.LidarTask: lidar.begin})
act = by_type({grid.GridTask: grid.act, lidar.LidarTask: lidar.act})
restart = by_type({grid.GridTask: grid.restart, lidar.LidarTask: lidar.restart})


class Controller(NamedTuple):
    """All that a tick reads and writes.

    The driver fills `reading` beforehand. Afterwards it sends the reset request of
    `task.course` if `placing` is set, and otherwise the velocity in `safety.verdict`.
    """

    reading: Reading
    task: Task
    learner: Learner
    safety: Filter


@spliced
def tick(controller: Controller) -> None:
    reading, task, learner, safety = controller
    usable, interrupted = take_in(reading, task, safety)
    if interrupted:
        forget(learner.agent)
    if usable:
        due, reward, outcome = sense(task, reading, safety.verdict.blocked)
        if due:
            begin(task, decide(learner, task.features, reward, outcome), reading)
        respond(reading, task, safety)


@spliced
def take_in(reading: Reading, task: Task, safety: Filter) -> tuple[bool, bool]:
    """Whether the reading can be acted on, and whether a break lies between it and the last."""
    read_scan(reading)
    reason, follows = inspect(safety, reading, task.course.placing)
    if reason != reasons.CLEAR:
        halt(safety, reason)
    elif safety.envelope.fence_m > 0.0 and not reading.sight.carried:
        show_fence(safety.envelope, reading)
    return reason == reasons.CLEAR, not (follows or task.course.placing)


@spliced
def respond(reading: Reading, task: Task, safety: Filter) -> None:
    """Turn the action under way into a safe command, or stand still to be placed."""
    if task.course.placing:
        task.course.requested = True
        reading.sight.remembered = 0
        halt(safety, reasons.CLEAR)
    else:
        linear_m_s, angular_rad_s = act(task, reading)
        limit(safety, reading, linear_m_s, angular_rad_s)


def resident_tick(controller: Controller) -> Resident:
    """For drivers in Python: each `resume()` is one tick, without handing over the controller."""
    return Resident(_ticks, controller, 0)


@kernel
def _ticks(pin: Ints, copy: Controller, _: Floats) -> Iterator[int]:
    while True:
        tick(pinned(pin, copy))
        yield 0


def begin_afresh(controller: Controller) -> None:
    """Drop the episode under way and prepare another."""
    abandon_episode(controller.learner)
    restart(controller.task, controller.reading)
