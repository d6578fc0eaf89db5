"""Singh and Sutton (1996): replacing traces bear a large α and λ, where accumulating ones fail."""

from __future__ import annotations

import numpy as np

from td_robot.base.jit import Floats
from td_robot.learning.learner import STEPS
from td_robot.learning.schedules import constant
from td_robot.tasks.cells import Cells
from td_robot.training.studies.grid_runs import cells_of, grid_of, learn, learner_for
from td_robot.training.studies.results import Panel, Study, over_seeds
from td_robot.training.studies.walks import ALPHAS, ERROR_LABEL, errors_by_alpha, seeded_walks
from td_robot.worlds.grids import LEFT

LAMBDA = 0.9
LARGE_ALPHA = 0.9
CHAIN_STATES = 10
CHAIN_EPISODES = 20
CHAIN_MAX_STEPS = 500
CHAIN_ALPHAS = (0.1, 0.3, 0.5, 0.7, LARGE_ALPHA, 1.0)


def run(seeds: int) -> Study:
    walks = seeded_walks(seeds)
    chain = cells_of(grid_of("S" + "." * (CHAIN_STATES - 1) + "G"), step=0.0, goal=1.0)
    chain.neighbours[:, LEFT] = np.arange(CHAIN_STATES + 1)  # every wrong action stays put
    findings, on_walk, on_chain = {}, [], []
    for trace in ("replacing", "accumulating"):
        on_walk.append(over_seeds(trace, ALPHAS, errors_by_alpha(walks, LAMBDA, trace)))
        steps = [[_steps(chain, seed, a, trace) for a in CHAIN_ALPHAS] for seed in range(seeds)]
        on_chain.append(over_seeds(trace, CHAIN_ALPHAS, steps))
        for name, curve in (("error", on_walk[-1]), ("steps", on_chain[-1])):
            findings[f"{trace}_{name}"] = float(curve.mean[curve.x == LARGE_ALPHA][0])
    conclusion = (
        f"At λ = {LAMBDA} and α = {LARGE_ALPHA} the walk's error is "
        "{replacing_error:.2f} with replacing traces and {accumulating_error:.2f} with "
        "accumulating ones. The chain takes {replacing_steps:.0f} and {accumulating_steps:.0f} "
        "steps an episode."
    )
    steps_label = f"steps an episode, over the first {CHAIN_EPISODES}"
    panels = [
        Panel(f"TD({LAMBDA}) on the random walk", "step size α", ERROR_LABEL, on_walk, (0, 1.05)),
        Panel(f"Sarsa({LAMBDA}) on the chain", "step size α", steps_label, on_chain),
    ]
    return Study(conclusion.format(**findings), findings, panels)


def _steps(chain: Cells, seed: int, alpha: float, trace: str) -> Floats:
    limits = {"episodes": CHAIN_EPISODES, "episode_steps": CHAIN_MAX_STEPS}
    rule = {"algorithm": "sarsa_lambda", "gamma": 0.95, "lambda_": LAMBDA, "trace": trace}
    learner = learner_for(chain, seed, alpha, constant(0.1), limits, **rule)
    episodes = learn(learner, chain)[:, STEPS]
    return (episodes.sum() + CHAIN_MAX_STEPS * (CHAIN_EPISODES - len(episodes))) / CHAIN_EPISODES
