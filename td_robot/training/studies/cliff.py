"""Sutton and Barto's example 6.6: Q-learning learns the edge, and Sarsa keeps its distance."""

from __future__ import annotations

import numpy as np

from td_robot.learning.learner import RETURN
from td_robot.learning.schedules import LINEAR, Schedule, constant
from td_robot.training.studies.grid_runs import (
    cells_of,
    greedy_episode,
    grid_of,
    learn,
    learner_for,
)
from td_robot.training.studies.results import Panel, Study, over_seeds

EPISODES = 500
ALPHA = 0.5
BLOCK = 10  # episodes to a point of the figure
LABELS = {"q_learning": "Q-learning", "sarsa": "Sarsa"}


def run(seeds: int) -> Study:
    grid = grid_of(*["." * 12] * 3, "S" + "C" * 10 + "G")
    cells = cells_of(grid, step=-1.0, goal=0.0, cliff=-100.0)
    falling = Schedule(curve=LINEAR, start=0.1, end=0.0, over=0.8)
    findings, panels = {}, []
    for title, suffix, epsilon in (
        ("ε = 0.1", "", constant(0.1)),
        ("ε falls from 0.1 to 0", "_decayed", falling),
    ):
        curves = []
        for algorithm, label in LABELS.items():
            online, greedy = np.zeros((seeds, EPISODES)), np.zeros(seeds)
            for seed in range(seeds):
                limits = {"episodes": EPISODES}
                learner = learner_for(cells, seed, ALPHA, epsilon, limits, algorithm=algorithm)
                online[seed] = learn(learner, cells)[:, RETURN]
                greedy[seed] = greedy_episode(learner, cells, 100)[RETURN]
            findings[f"{algorithm}_online{suffix}"] = float(online[:, -100:].mean())
            findings[f"{algorithm}_greedy{suffix}"] = float(np.median(greedy))
            blocks = online.reshape(seeds, -1, BLOCK).mean(axis=2)
            curves.append(over_seeds(label, np.arange(BLOCK, EPISODES + 1, BLOCK), blocks))
        panels.append(Panel(title, "episode", "return while learning", curves, (-100, 0)))
    conclusion = (
        "Q-learning's greedy path earns {q_learning_greedy:g} and Sarsa's {sarsa_greedy:g}. "
        "Over the last 100 episodes Q-learning earns {q_learning_online:.1f} and Sarsa "
        "{sarsa_online:.1f}; once ε has fallen to 0, {q_learning_online_decayed:.1f} and "
        "{sarsa_online_decayed:.1f}."
    )
    return Study(conclusion.format(**findings), findings, panels)
