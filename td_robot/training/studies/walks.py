"""The random walk between two sinks, for the studies of prediction. Only the right sink pays."""

from __future__ import annotations

import math

import numpy as np

from td_robot.base.jit import Floats, Ints, kernel
from td_robot.base.streams import Stream, below, new_stream
from td_robot.learning.agent import Agent
from td_robot.learning.prediction import new_predictor, predict
from td_robot.learning.rules import forget

STATES = 19
EPISODES = 10
FIRST_GUESS = 0.5
WORST_ERROR = 1.0  # true values lie between 0 and 1, so a run that is further off counts as this
ALPHAS = np.round(np.concatenate([[0.0, 0.01, 0.025], np.arange(0.05, 1.01, 0.05)]), 3)
ERROR_LABEL = f"RMS error over the first {EPISODES} episodes"


def draw_walks(stream: Stream, states: int, episodes: int) -> Ints:
    """The states of some episodes, one after the other. The sinks are -1 and `states`."""
    visited = []
    for _ in range(episodes):
        visited.append(states // 2)
        while 0 <= visited[-1] < states:
            visited.append(visited[-1] + 2 * below(stream, 2) - 1)
    return np.array(visited, np.int64)


def seeded_walks(seeds: int) -> list[Ints]:
    return [draw_walks(new_stream(seed, "walk"), STATES, EPISODES) for seed in range(seeds)]


def errors_by_alpha(walks: list[Ints], lambda_: float, trace: str) -> Floats:
    """The RMS error of TD(λ), seed x alpha."""
    predictor = new_predictor(STATES, trace=trace, lambda_=lambda_)
    errors = np.zeros((len(walks), len(ALPHAS)))
    for seed, visited in enumerate(walks):
        _measure(predictor, visited, ALPHAS, errors[seed])
    return errors


@kernel
def arrive(predictor: Agent, state: int) -> bool:
    """Learn from a step of the walk. True at a sink."""
    states = len(predictor.q)
    ends = state < 0 or state == states
    predict(predictor, (0 if ends else state,), 1.0 if state == states else 0.0, ends)
    return ends


@kernel
def _measure(predictor: Agent, visited: Ints, alphas: Floats, errors: Floats) -> None:
    for index in range(len(alphas)):
        forget(predictor)
        predictor.rule.alpha, predictor.memory.diverged = alphas[index], False
        for state in range(STATES):
            predictor.q[state, 0] = FIRST_GUESS
        for state in visited:
            if arrive(predictor, state):
                errors[index] += min(_error(predictor.q), WORST_ERROR) / EPISODES
            if predictor.memory.diverged:
                errors[index] = WORST_ERROR
                break


@kernel
def _error(q: Floats) -> float:
    total = 0.0
    for state in range(STATES):
        miss = q[state, 0] - (state + 1) / (STATES + 1)
        total += miss * miss
    return math.sqrt(total / STATES)
