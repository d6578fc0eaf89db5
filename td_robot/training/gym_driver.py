"""Learning on a Gymnasium environment whose observations and actions are discrete."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from td_robot.base.errors import InputError, RunError
from td_robot.base.outcomes import ENDED, GOAL, RUNNING, TIMEOUT
from td_robot.base.records import Record
from td_robot.base.streams import new_stream
from td_robot.control.assembly import scene_learner
from td_robot.control.checkpoint import Parts, learner_parts
from td_robot.control.scene import Scene
from td_robot.learning.agent import NO_ACTION
from td_robot.learning.learner import may_go_on
from td_robot.settings.schema import MAX_WEIGHTS
from td_robot.training.registration import register_environments
from td_robot.training.stepping import Stepper

USUAL_EPISODE_STEPS = 1_000  # where neither the environment nor task.max_steps sets a limit
MAX_EPISODE_STEPS = 10_000_000


class Place(Record):
    """Where the run is: environments cannot be saved, so a resume repeats the episode's moves."""

    resets: int
    moves: int


class GymDriver:
    def __init__(self, scene: Scene, use: str = "") -> None:
        settings, self._name = scene.settings, f"gym:{scene.settings.task.environment}"
        self._env, limit = _make(settings.task.environment, settings.task.max_steps)
        states, self._number = numbering(self._env.observation_space, self._name)
        actions = self._env.action_space
        if not isinstance(actions, spaces.Discrete):
            raise InputError(
                f"{self._name} has {type(actions).__name__} actions; they must be Discrete"
            )
        if states * int(actions.n) > MAX_WEIGHTS:
            raise InputError(
                f"{self._name} has {states:,} states and {actions.n} actions, past the limit of "
                f"{MAX_WEIGHTS:,} weights; choose a smaller environment"
            )
        self.learner = scene_learner(scene, states, int(actions.n), use=use)
        self._states, self._first_action = states, int(actions.start)
        self._first_seed = int(new_stream(settings.run.seed, f"{use}task")[0]) >> 1
        self._stepper = Stepper(self.learner)
        self._place, self._moves = Place(), np.zeros(limit, np.int64)
        inner: Any = self._env.unwrapped
        has_table = hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")
        self.transition_table = (inner.P, inner.initial_state_distrib) if has_table else None
        self._goal_reward = _best_last_reward(inner.P) if has_table else math.ulp(0.0)

    def parts(self) -> Parts:
        moves = (self._moves, self._place.moves)
        return learner_parts(self.learner) | {"gym_place": self._place, "gym_moves": moves}

    def begin(self, restored: set[str]) -> None:
        agent = self.learner.agent
        if agent.memory.last_action == NO_ACTION:
            return
        observation, _ = self._env.reset(seed=self._first_seed + int(self._place.resets))
        for action in self._moves[: self._place.moves].tolist():
            observation = self._env.step(self._first_action + action)[0]
        if self._number(observation) != agent.last_features[0]:
            raise RunError(
                f"{self._name} does not repeat an episode from its seed, so it cannot be resumed; "
                "start a new run from the weights with run.policy"
            )

    def advance(self, amount: int) -> None:
        env, decide, number, moves = self._env, self._stepper.decide, self._number, self._moves
        action, goes_on = int(self.learner.agent.memory.last_action), may_go_on(self.learner)
        resets, count = int(self._place.resets), int(self._place.moves)
        for _ in range(amount):
            if not goes_on:
                break
            reward: Any = 0.0
            outcome = RUNNING
            if action == NO_ACTION:
                resets, count = resets + 1, 0
                observation, _ = env.reset(seed=self._first_seed + resets)
            else:
                observation, reward, ended, cut, info = env.step(self._first_action + action)
                moves[count] = action
                count += 1
                if ended:
                    outcome = GOAL if info.get("is_success", reward >= self._goal_reward) else ENDED
                elif cut:
                    outcome = TIMEOUT
            if not 0 <= (state := number(observation)) < self._states:
                raise RunError(f"{self._name} gave {observation}, outside its observation space")
            action, goes_on = decide(state, float(reward), outcome)
        self._place.resets, self._place.moves = resets, count

    def view(self) -> dict[str, Any]:
        return {}


def numbering(space: Any, name: str) -> tuple[int, Callable[[Any], int]]:
    """How many observations a space has, and a function that numbers them from 0.

    The last part of an observation varies fastest. One that is outside the space is negative.
    """
    if isinstance(space, spaces.Discrete):
        first = int(space.start)
        return int(space.n), (lambda observation: int(observation) - first) if first else int
    if isinstance(space, spaces.MultiDiscrete):
        ranges = list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    elif isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space):
        ranges = [(int(part.start), int(part.n)) for part in space]
    else:
        raise InputError(
            f"{name} has {type(space).__name__} observations; only Discrete, MultiDiscrete and a "
            "Tuple of Discrete can be learned, so register a version that discretizes them"
        )

    def number(observation: Any) -> int:
        state = 0
        parts = observation if isinstance(observation, tuple) else np.ravel(observation).tolist()
        for part, (first, size) in zip(parts, ranges, strict=True):
            if not first <= part < first + size:
                return -1
            state = state * size + int(part) - first
        return state

    return math.prod(size for _, size in ranges), number


def _make(environment: str, max_steps: int | None) -> tuple[gymnasium.Env[Any, Any], int]:
    register_environments()
    if (max_steps or 0) > MAX_EPISODE_STEPS:
        raise InputError(f"task.max_steps is past Gymnasium tasks' limit of {MAX_EPISODE_STEPS:,}")
    try:
        env = gymnasium.make(environment, max_episode_steps=max_steps, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"gym:{environment} cannot be made: {error}") from None
    if limit := env.spec and env.spec.max_episode_steps:
        return env, limit
    return gymnasium.wrappers.TimeLimit(env, USUAL_EPISODE_STEPS), USUAL_EPISODE_STEPS


def _best_last_reward(table: Any) -> float:
    """An episode succeeds if it ends as well as any can. The cliff's ends at a cost of 1."""
    moves = (move for state in range(len(table)) for move in table[state].values())
    return max((reward for move in moves for _, _, reward, ends in move if ends), default=0.0)
