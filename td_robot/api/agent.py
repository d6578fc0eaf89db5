"""An agent for any environment with numbered states and actions."""

from __future__ import annotations

import math
import operator

from td_robot.api.runs import Settings, plain_settings
from td_robot.base.errors import InputError, RunError
from td_robot.base.jit import Floats
from td_robot.base.outcomes import ENDED, RUNNING, TIMEOUT
from td_robot.control.assembly import scene_learner
from td_robot.control.scene import open_scene
from td_robot.learning.agent import NO_ACTION
from td_robot.learning.learner import abandon_episode
from td_robot.settings.schema import MAX_WEIGHTS
from td_robot.training.stepping import Stepper


class Agent:
    """Call `begin` with an episode's first state, then `step` with what each action led to.

    `settings` takes the keys `learning.*` and `exploration.*`, on top of the defaults of `gym:ID`.
    Schedules run over `run.steps` or `run.episodes`, and then keep their last value.
    """

    def __init__(
        self,
        states: int,
        actions: int,
        settings: Settings | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        self._states, actions = operator.index(states), operator.index(actions)
        if min(self._states, actions) < 1 or self._states * actions > MAX_WEIGHTS:
            raise InputError(
                f"{states} states and {actions} actions must give from 1 to {MAX_WEIGHTS:,} weights"
            )
        scene = open_scene("gym:agent", plain_settings(settings, seed=seed))
        self._learner = scene_learner(scene, self._states, actions)
        self._decide = Stepper(self._learner).decide
        self._is_acting = False

    @property
    def q(self) -> Floats:
        """The action values, states x actions. This is the live table, not a copy."""
        return self._learner.agent.q

    def begin(self, state: int) -> int:
        """The first action of an episode. An episode that was under way is dropped."""
        if self._is_acting:
            abandon_episode(self._learner)
        return self._arrive(state, 0.0, RUNNING)

    def step(
        self, state: int, reward: float, terminated: bool = False, truncated: bool = False
    ) -> int | None:
        """Learn from the last action. Returns the next, or None if the episode is over."""
        if not self._is_acting:
            raise InputError("no episode is under way; call begin with its first state")
        if not math.isfinite(reward):
            raise InputError(f"the reward is {reward}; expected a finite number")
        action = self._arrive(
            state, reward, ENDED if terminated else TIMEOUT if truncated else RUNNING
        )
        return action if self._is_acting else None

    def best_action(self, state: int) -> int:
        """The greedy action, without learning or exploring."""
        return int(self.q[checked_state(state, self._states)].argmax())

    def _arrive(self, state: int, reward: float, outcome: int) -> int:
        action, goes_on = self._decide(checked_state(state, self._states), reward, outcome)
        self._is_acting = action != NO_ACTION
        if not goes_on and self._learner.agent.memory.diverged:
            raise RunError("the values diverged; lower learning.alpha, .lambda or .gamma")
        return action


def checked_state(state: int, states: int) -> int:
    """Kernels do not check their indices."""
    if not 0 <= operator.index(state) < states:
        raise InputError(f"the state is {state}; expected a number from 0 to {states - 1}")
    return state
