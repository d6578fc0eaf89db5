"""The exact solvers, and the learners held against them."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse

import td_robot
from td_robot.base.errors import InputError
from td_robot.base.streams import new_stream
from td_robot.cli.main import main
from td_robot.learning.schedules import constant
from td_robot.tasks.cells import aim, enter, new_cells
from td_robot.training import solvers
from td_robot.training.models import Unsolved, grid_model
from td_robot.training.studies.grid_runs import grid_of, learn, learner_for

SOLVERS = [
    solvers.value_iteration,
    solvers.policy_iteration,
    solvers.generalized_policy_iteration,
    solvers.linear_program,
]
CLIFF = [*["." * 12] * 3, "S" + "C" * 10 + "G"]


def cells_of(rows, slip=0.0, step=-1.0, goal=0.0, cliff=-100.0):
    stream = new_stream(0, "task")
    return new_cells(grid_of(*rows), stream, slip=slip, step=step, goal=goal, cliff=cliff)


def random_cells(seed, size, **task):
    rng = np.random.default_rng(seed)
    while True:
        marks = rng.choice(list(".#C"), size * size, p=[0.75, 0.15, 0.1])
        marks[rng.choice(size * size, 2, replace=False)] = "S", "G"
        try:
            return cells_of(["".join(row) for row in marks.reshape(size, size)], **task)
        except InputError:
            continue


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize(
    ("rows", "task", "gamma", "value"),
    [
        (CLIFF, {}, 1.0, -12.0),
        (CLIFF, {}, 0.5, -2 * (1 - 0.5**12)),
        (["SG"], {"slip": 0.2}, 1.0, -0.25),  # v = 0.2 (v - 1)
        (["S.G"], {"step": 0.0, "goal": 1.0, "slip": 0.3}, 1.0, 1.0),
        (["S.G"], {"step": 0.0, "goal": -1.0}, 1.0, 0.0),  # never arriving is best
        (["S.G"], {"step": 1.0}, 0.9, 10.0),
    ],
)
def test_values_by_hand(solve, rows, task, gamma, value):
    model = grid_model(cells_of(rows, **task), gamma)
    assert model.starts @ solve(model) == pytest.approx(value, abs=1e-10)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    size=st.integers(2, 8),
    slip=st.sampled_from([0.0, 0.05, 0.2, 0.5, 2 / 3]),
    gamma=st.sampled_from([0.0, 0.9, 0.99, 1.0, 1.0]),
    step=st.sampled_from([-1.0, -0.04, 0.0]),
    goal=st.sampled_from([0.0, 1.0, -1.0]),
)
def test_the_four_solvers_agree_on_random_slippery_grids(seed, size, slip, gamma, step, goal):
    model = grid_model(random_cells(seed, size, slip=slip, step=step, goal=goal, cliff=-10), gamma)
    first, *others = (solve(model) for solve in SOLVERS)
    for values in others:
        np.testing.assert_allclose(values, first, rtol=0, atol=1e-8)
    assume(gamma < 1.0 or step < 0.0)  # else a greedy policy may dawdle for ever
    greedy = solvers.greedy_chances(solvers.action_values(model, first))
    np.testing.assert_allclose(solvers.policy_values(model, greedy), first, rtol=0, atol=1e-8)


@pytest.mark.parametrize("solve", SOLVERS[1::2])
def test_rewards_without_bound_have_no_solution(solve):
    with pytest.raises(Unsolved):
        solve(grid_model(cells_of(["S.G"], step=1.0), 1.0))


def test_the_model_is_what_the_task_samples():
    cells = cells_of([".C.", "#S.", ".G."], slip=0.4)
    model = grid_model(cells, 0.9)
    start = int(model.starts.argmax())
    for action in range(4):
        counts, total = np.zeros(9), 0.0
        for _ in range(4_000):
            aim(cells, -1)
            aim(cells, action)
            reward, outcome = enter(cells, cells.walk.target)
            counts[cells.walk.cell] += not outcome
            total += reward
        row = model.transitions[start * 4 + action].toarray()[0]
        assert counts[model.states] / 4_000 == pytest.approx(row, abs=0.03)
        assert total / 4_000 == pytest.approx(model.rewards[start, action], abs=3)


def test_value_iteration_solves_a_large_grid_in_two_sweeps(monkeypatch):
    monkeypatch.setattr(solvers, "MAX_SWEEPS", 2)
    model = grid_model(cells_of(["S" + "." * 199, *["." * 200] * 198, "." * 199 + "G"]), 1.0)
    assert model.starts @ solvers.value_iteration(model) == -397


def test_a_policy_too_large_to_factor_has_the_same_values(monkeypatch):
    model = grid_model(random_cells(3, 6, slip=0.2), 1.0)
    chances = np.full(model.rewards.shape, 0.25)
    factored = solvers.policy_values(model, chances)
    monkeypatch.setattr(solvers, "MAX_FACTORED_STATES", 0)
    np.testing.assert_allclose(solvers.policy_values(model, chances), factored, rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gamma", [0.9, 1.0])
def test_q_learning_converges_to_value_iteration(seed, gamma):
    cells = random_cells(seed, 5)
    learner = learner_for(cells, seed, 1.0, constant(1.0), {"steps": 300_000}, gamma=gamma)
    learn(learner, cells)
    model = grid_model(cells, gamma)
    exact = solvers.action_values(model, solvers.value_iteration(model))
    np.testing.assert_allclose(learner.agent.q[model.states], exact, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "algorithm",
    [
        "sarsa",
        "sarsa_lambda",
        "q_learning",
        "q_lambda",
        "expected_sarsa",
        "double_q",
        "true_online_sarsa",
    ],
)
def test_every_learner_converges_under_slip(algorithm, seed):
    """Off-policy rules to the optimum, and on-policy ones to the best that explores as they do."""
    cells, epsilon = random_cells(seed, 5, slip=0.2, cliff=-5.0), 0.5
    rule = {"algorithm": algorithm, "gamma": 0.9, "lambda_": 0.5, "trace_cutoff": 0.01}
    learner = learner_for(cells, seed, 0.05, constant(epsilon), {"steps": 1_000_000}, **rule)
    learner.alpha.end = 0.0
    learn(learner, cells)
    model = grid_model(cells, 0.9)
    mixing = np.eye(4) if "sarsa" not in algorithm else (1 - epsilon) * np.eye(4) + epsilon / 4
    moves = sparse.kron(sparse.identity(len(model.states)), mixing, "csr") @ model.transitions
    exploring = dataclasses.replace(model, transitions=moves, rewards=model.rewards @ mixing)
    exact = solvers.action_values(model, solvers.value_iteration(exploring))[model.starts.argmax()]
    assert learner.agent.q[cells.walk.start] == pytest.approx(exact, abs=0.15)


def test_evaluate_reports_the_gap_to_the_optimum(tmp_path):
    td_robot.train("cliff", {"learning.algorithm": "sarsa"}, out=tmp_path)
    result = td_robot.evaluate(tmp_path)
    assert result["optimal_value"] == -12
    assert result["policy_value"] == pytest.approx(result["mean_return"])
    assert result["optimality_gap"] == pytest.approx(-12 - result["mean_return"])
    assert result["optimality_gap"] > 0
    slippery = td_robot.evaluate(tmp_path, {"task.slip": 0.1}, episodes=20_000)
    low, high = slippery["return_interval"]
    assert 1.5 * low - 0.5 * high < slippery["policy_value"] < 1.5 * high - 0.5 * low


def test_a_policy_that_never_ends_has_no_value_and_valid_json(tmp_path, capsys):
    td_robot.train("cliff", {"reward.step": 1, "learning.gamma": 0.9}, out=tmp_path)
    undiscounted = ["--set", "reward.step=-1", "--set", "learning.gamma=1"]
    assert main(["evaluate", str(tmp_path), "--json", *undiscounted]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out, parse_constant=pytest.fail)
    assert [result[k] for k in ("policy_value", "optimal_value", "optimality_gap")] == [
        None,
        -12,
        None,
    ]
    assert "may never reach an end" in printed.err
