"""A learner stepped from Python, one decision at a time."""

from __future__ import annotations

from collections.abc import Iterator

from td_robot.base.jit import Floats, Ints, kernel
from td_robot.base.resident import Resident, pinned
from td_robot.learning.learner import Learner, decide, may_go_on
from td_robot.learning.planning import plan


class Stepper(Resident):
    def __init__(self, learner: Learner) -> None:
        super().__init__(_decisions, learner, 3)

    def decide(self, state: int, reward: float, outcome: int) -> tuple[int, bool]:
        """The next action, as `learner.decide` gives it, and whether the learner may go on."""
        inputs = self.inputs
        inputs[0], inputs[1], inputs[2] = state, reward, outcome
        return self.resume()


@kernel
def _decisions(pin: Ints, copy: Learner, inputs: Floats) -> Iterator[tuple[int, bool]]:
    while True:
        learner = pinned(pin, copy)
        action = decide(learner, (int(inputs[0]),), float(inputs[1]), int(inputs[2]))
        plan(learner.planner, learner.agent)
        yield action, may_go_on(learner)
