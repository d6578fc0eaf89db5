"""The state values of a saved policy, estimated by TD(λ) while it drives."""

from __future__ import annotations

import contextlib
from typing import Literal, NamedTuple

import numpy as np

from td_robot.base.errors import InputError, RunError
from td_robot.base.jit import Floats, Ints
from td_robot.base.validation import Section, setting
from td_robot.control.scene import Scene
from td_robot.learning.learner import collect_episodes
from td_robot.learning.prediction import new_critic, new_predictor
from td_robot.training.drivers import RobotDriver
from td_robot.training.evaluation import MAX_EPISODES, SLICE, judged_driver

STAGES = 50  # the step size falls in this many stages
LAST_ALPHA_SHARE = 0.02
AVERAGED_STAGES = 15  # the estimate is the mean over the last ones, which evens out their noise


class Prediction(Section):
    episodes: int = setting(5_000, "How many episodes to watch.", ge=1, le=MAX_EPISODES)
    lambda_: float = setting(0.8, "The trace decay; 0 is TD(0).", ge=0, le=1, alias="lambda")
    alpha: float = setting(0.2, "The first step size. It falls to a fiftieth.", gt=0, le=1)
    trace: Literal["replacing", "accumulating", "dutch"] = setting(
        "replacing", "replacing, accumulating, or dutch for true online TD(λ)."
    )


class Estimate(NamedTuple):
    """A state's value is the sum of `weights` over its features. A table has one for each state."""

    weights: Floats
    visits: Ints
    start_value: float  # the mean estimate where episodes began
    observed_return: float  # the mean discounted return that they really earned
    exact: Floats | None  # where the model is known; NaN for a state without a finite value


def estimate_values(scene: Scene, prediction: Prediction) -> Estimate:
    """`scene` is an evaluation scene. Values are discounted by its `learning.gamma`."""
    if scene.settings.task.kind == "gym":
        raise InputError("values are estimated for grids and lidar tasks; use td-robot evaluate")
    driver = judged_driver(scene)
    agent = driver.learner.agent
    predictor = new_predictor(
        len(agent.q),
        tilings=len(agent.last_features),
        trace=prediction.trace,
        gamma=scene.settings.learning.gamma,
        lambda_=prediction.lambda_,
        trace_cutoff=1e-4,
    )
    critic = new_critic(predictor)
    learner = driver.learner = driver.learner._replace(planner=critic)
    if isinstance(driver, RobotDriver):
        driver.controller = driver.controller._replace(learner=learner)
    weights = np.zeros(len(agent.q))
    for stage in range(STAGES):
        predictor.rule.alpha = prediction.alpha * LAST_ALPHA_SHARE ** (stage / (STAGES - 1))
        learner.limits.episodes = -(-prediction.episodes * (stage + 1) // STAGES)
        while learner.tally.episodes < learner.limits.episodes:
            driver.advance(SLICE)
            collect_episodes(learner)
            if predictor.memory.diverged:
                raise RunError("the estimate diverged; lower --alpha or --lambda")
        if stage >= STAGES - AVERAGED_STAGES:
            weights += predictor.q[:, 0]
    weights /= AVERAGED_STAGES
    episodes = int(critic.account.episodes)
    exact = None
    if scene.settings.task.kind == "grid":
        from td_robot.training.models import Unsolved
        from td_robot.training.optimality import greedy_values, known_model

        exact = np.full(len(weights), np.nan)
        with contextlib.suppress(Unsolved):
            if model := known_model(scene, driver):
                exact[model.states] = greedy_values(model, agent.q)
    return Estimate(
        weights,
        predictor.visits[:, 0],
        float(weights[critic.starts[:episodes]].sum(axis=1).mean()),
        float(critic.account.discounted_total / episodes),
        exact,
    )
