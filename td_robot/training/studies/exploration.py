"""A small reward near the start and a large one far away: ε-greedy settles for the small one."""

from __future__ import annotations

import numpy as np

from td_robot.base.jit import Floats
from td_robot.learning.learner import RETURN, STEPS
from td_robot.learning.schedules import constant
from td_robot.training.studies.grid_runs import cells_of, grid_of, learn, learner_for
from td_robot.training.studies.results import Panel, Study, over_seeds

NEAR, FAR = 1.0, 10.0
RUN_STEPS = 20_000
POINTS = 40
METHODS = {  # label, ε and the bonus k
    "bonus": ("Q + 1 / N", 0.0, 1.0),
    "epsilon": ("ε = 0.1", 0.1, 0.0),
    "large_epsilon": ("ε = 0.5", 0.5, 0.0),
}


def run(seeds: int) -> Study:
    grid = grid_of(".........G", *["." * 10] * 3, "G.........", "..........", "S.........")
    cells = cells_of(grid, step=0.0, goal=NEAR)
    cells.rewards[9] = FAR
    marks = np.linspace(0, RUN_STEPS, POINTS + 1)
    findings, found, earned = {}, [], []
    for name, (label, epsilon, bonus) in METHODS.items():
        first, totals = np.zeros(seeds), np.zeros((seeds, len(marks)))
        for seed in range(seeds):
            rule = {"gamma": 0.95, "bonus": bonus}
            learner = learner_for(cells, seed, 0.5, constant(epsilon), {"steps": RUN_STEPS}, **rule)
            first[seed], totals[seed] = _measure(learn(learner, cells), marks)
        findings[f"{name}_found_share"] = float(np.mean(first <= RUN_STEPS))
        findings[f"{name}_median_steps"] = float(np.median(np.minimum(first, RUN_STEPS)))
        found.append(over_seeds(label, marks, first[:, None] <= marks))
        earned.append(over_seeds(label, marks[1:], np.diff(totals) * POINTS / RUN_STEPS))
    conclusion = (
        "The exploration function finds the far reward after {bonus_median_steps:,.0f} steps "
        f"(median). Within {RUN_STEPS:,} steps it does so in "
        "{bonus_found_share:.0%} of runs, ε = 0.1 in {epsilon_found_share:.0%}, and ε = 0.5 in "
        "{large_epsilon_found_share:.0%}."
    )
    panels = [
        Panel("Finding the far reward", "step", "share of runs that have", found, (0, 1.05)),
        Panel("Earnings", "step", "reward a step", earned),
    ]
    return Study(conclusion.format(**findings), findings, panels)


def _measure(episodes: Floats, marks: Floats) -> tuple[float, Floats]:
    """The step of the first far reward, and the total reward at each mark."""
    ends, returns = episodes[:, STEPS].cumsum(), episodes[:, RETURN]
    totals = np.append(0.0, returns.cumsum())[np.searchsorted(ends, marks, "right")]
    return float(ends[returns == FAR].min(initial=np.inf)), totals
