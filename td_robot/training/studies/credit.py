"""Sutton and Barto's example 12.1: which moves one rewarded episode gives credit to."""

from __future__ import annotations

import numpy as np

from td_robot.learning.agent import Agent
from td_robot.learning.schedules import constant
from td_robot.tasks.cells import MOVES, Cells
from td_robot.training.studies.grid_runs import cells_of, grid_of, learn, learner_for
from td_robot.training.studies.results import Panel, Study, over_seeds, single
from td_robot.worlds.grids import Grid

ALPHA = 0.5
LAMBDA = 0.9
RANKS = 12
DRAWN_MOVES = 22  # the maps show the episode whose number of different moves is nearest to this
LABELS = {"sarsa": "Sarsa", "sarsa_lambda": f"Sarsa({LAMBDA})"}


def run(seeds: int) -> Study:
    grid = grid_of("........", "........", ".....G..", "........", "..S.....", "........")
    cells = cells_of(grid, step=0.0, goal=1.0)
    findings, panels, curves = {}, [], []
    for algorithm, label in LABELS.items():
        # Nothing is learned before the goal, so one seed gives both rules the same path.
        agents = [_after_one_episode(cells, seed, algorithm) for seed in range(seeds)]
        taken = np.array([np.count_nonzero(agent.visits) for agent in agents])
        findings["moves_taken"] = float(taken.mean())
        findings[f"{algorithm}_changed"] = float(np.mean([np.count_nonzero(a.q) for a in agents]))
        panels.append(_map(label, grid, agents[np.abs(taken - DRAWN_MOVES).argmin()]))
        ranked = [np.sort(agent.q, axis=None)[::-1][:RANKS] for agent in agents]
        curves.append(over_seeds(label, np.arange(1, RANKS + 1), ranked))
    panels.append(Panel("Credit fades backwards", "moves, the latest first", "value", curves))
    conclusion = (
        "The path has {moves_taken:.1f} different moves on average. Sarsa changes "
        "{sarsa_changed:g} of them, and Sarsa(λ) {sarsa_lambda_changed:.1f}."
    )
    return Study(conclusion.format(**findings), findings, panels)


def _after_one_episode(cells: Cells, seed: int, algorithm: str) -> Agent:
    rule = {"algorithm": algorithm, "lambda_": LAMBDA}
    learner = learner_for(cells, seed, ALPHA, constant(0.1), {"episodes": 1}, **rule)
    learn(learner, cells)
    return learner.agent


def _map(label: str, grid: Grid, agent: Agent) -> Panel:
    taken = [np.flatnonzero(agent.visits[:, action]) for action in range(len(MOVES))]
    curves = [single(MOVES[a], cells, agent.q[cells, a]) for a, cells in enumerate(taken)]
    return Panel(f"{label} after one episode", "cell", "value", curves, grid=grid)
