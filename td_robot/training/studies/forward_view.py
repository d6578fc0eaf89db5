"""Sutton and Barto's sections 12.1 to 12.5: traces compute what the λ-return asks for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, Ints
from td_robot.base.streams import new_stream, uniform
from td_robot.learning.agent import Agent
from td_robot.learning.prediction import lambda_returns, n_step_returns, new_predictor
from td_robot.training.studies.results import Panel, Study, single
from td_robot.training.studies.walks import arrive, draw_walks

STATES = 9
ALPHA = 0.3
GAMMA = 0.95
LAMBDA = 0.8
DRAWN_STEPS = 30  # the figure shows the episode whose length is nearest to this


class Episode(NamedTuple):
    visited: Ints  # the sink included
    values: Floats  # before it

    @property
    def rewards(self) -> Floats:
        return (self.visited[1:] == STATES).astype(np.float64)

    @property
    def next_values(self) -> Floats:
        return np.append(self.values[self.visited[1:-1]], 0.0)


def run(seeds: int) -> Study:
    episodes = [_draw(seed) for seed in range(seeds)]
    findings = {
        "offline_difference": max(np.abs(_forward(e) - _backward(e)).max() for e in episodes),
        "online_difference": max(
            np.abs(_online_lambda_return(e) - _online(e, "dutch")).max() for e in episodes
        ),
    }
    findings = {name: float(difference) for name, difference in findings.items()}
    conclusion = (
        "With values held fixed, the backward and forward views differ by at most "
        "{offline_difference:.0e}. True online TD(λ) is within {online_difference:.0e} of the "
        "online λ-return at every step."
    )
    shown = min(episodes, key=lambda episode: abs(len(episode.rewards) - DRAWN_STEPS))
    return Study(conclusion.format(**findings), findings, _panels(shown))


def _panels(episode: Episode) -> list[Panel]:
    rewards, next_values = episode.rewards, episode.next_values
    steps, states, middle = np.arange(len(rewards)), np.arange(STATES), STATES // 2
    returns = [single("λ-return", steps, lambda_returns(rewards, next_values, GAMMA, LAMBDA))]
    for label, n in (("1 step", 1), ("4 steps", 4), ("to the end", len(rewards))):
        returns.append(single(label, steps, n_step_returns(rewards, next_values, GAMMA, n)))
    summed = [
        single("forward view", states, _forward(episode)),
        single("backward view", states, _backward(episode)),
    ]
    online = [
        single("online λ-return", steps + 1, _online_lambda_return(episode)[:, middle]),
        single("true online TD(λ)", steps + 1, _online(episode, "dutch")[:, middle]),
        single("TD(λ)", steps + 1, _online(episode, "accumulating")[:, middle]),
    ]
    return [
        Panel("Returns in one episode", "step", "return", returns),
        Panel("Values held fixed", "state", "update, summed over the episode", summed),
        Panel("Learning at every step", "step", "value of the middle state", online),
    ]


def _draw(seed: int) -> Episode:
    stream = new_stream(seed, "walk")
    return Episode(
        draw_walks(stream, STATES, 1), np.array([uniform(stream) for _ in range(STATES)])
    )


def _predictor(episode: Episode, trace: str) -> Agent:
    predictor = new_predictor(STATES, trace=trace, alpha=ALPHA, gamma=GAMMA, lambda_=LAMBDA)
    predictor.q[:, 0] = episode.values
    return predictor


def _forward(episode: Episode) -> Floats:
    states = episode.visited[:-1]
    targets = lambda_returns(episode.rewards, episode.next_values, GAMMA, LAMBDA)
    updates = ALPHA * (targets - episode.values[states])
    return np.bincount(states, updates, STATES).astype(np.float64)


def _backward(episode: Episode) -> Floats:
    predictor, total = _predictor(episode, "accumulating"), np.zeros(STATES)
    for state in episode.visited.tolist():
        arrive(predictor, state)
        total += predictor.q[:, 0] - episode.values
        predictor.q[:, 0] = episode.values
    return total


def _online(episode: Episode, trace: str) -> Floats:
    """The values after each step."""
    predictor, history = _predictor(episode, trace), []
    for state in episode.visited.tolist():
        arrive(predictor, state)
        history.append(predictor.q[:, 0].copy())
    return np.array(history[1:])


def _online_lambda_return(episode: Episode) -> Floats:
    """After each step, redo the episode so far towards its truncated λ-returns (section 12.4)."""
    rewards, visited = episode.rewards, episode.visited.tolist()
    history, next_values = [episode.values], np.zeros(len(rewards))
    for horizon in range(1, len(visited)):
        if horizon < len(rewards):
            next_values[horizon - 1] = history[-1][visited[horizon]]
        targets = lambda_returns(rewards[:horizon], next_values[:horizon], GAMMA, LAMBDA)
        values = episode.values.copy()
        for state, target in zip(visited, targets, strict=False):
            values[state] += ALPHA * (target - values[state])
        history.append(values)
    return np.array(history[1:])
