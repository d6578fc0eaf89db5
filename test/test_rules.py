"""The update rules, against hand arithmetic and a plain dense version of each."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from td_robot.base.streams import new_stream
from td_robot.learning import exploration, schedules
from td_robot.learning.agent import ALGORITHMS, NO_ACTION, new_agent
from td_robot.learning.prediction import lambda_returns, n_step_returns, new_predictor, predict
from td_robot.learning.rules import step
from td_robot.learning.traces import STEPS_BETWEEN_PRUNINGS

quick = settings(max_examples=40, derandomize=True, deadline=None)


def agent_of(algorithm, q=None, rows=3, actions=2, seed=0, **rule):
    rule = {"alpha": 0.5, "gamma": 0.9, "temperature": 1.0} | rule
    agent = new_agent(rows, actions, new_stream(seed, "agent"), algorithm=algorithm, **rule)
    if q is not None:
        agent.q[:] = q
    return agent


def arrive(agent, state, action=NO_ACTION, reward=0.0, terminated=False, truncated=False):
    return step(agent, np.array(state, np.int64, ndmin=1), reward, terminated, truncated, action)


Q = [[1.0, 0.0], [2.0, 4.0], [0.0, 0.0]]
SOFT = (2 * math.exp(2) + 4 * math.exp(4)) / (math.exp(2) + math.exp(4))


@pytest.mark.parametrize(
    ("algorithm", "rule", "next_value"),
    [
        *((name, {"lambda_": 0.5}, 2.0) for name in ("sarsa", "sarsa_lambda", "true_online_sarsa")),
        *((name, {"lambda_": 0.5}, 4.0) for name in ("q_learning", "q_lambda")),
        ("expected_sarsa", {"epsilon": 0.2}, 0.1 * 2 + 0.9 * 4),
        ("expected_sarsa", {"softmax": True}, SOFT),
    ],
)
def test_one_move_by_hand(algorithm, rule, next_value):
    agent = agent_of(algorithm, Q, **rule)
    arrive(agent, 0, 0)
    arrive(agent, 1, 0, reward=3.0)
    assert agent.q[0, 0] == pytest.approx(1 + 0.5 * (3 + 0.9 * next_value - 1))
    assert agent.q.ravel()[1:].tolist() == np.ravel(Q)[1:].tolist()


@pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))
def test_a_time_limit_bootstraps_and_an_end_does_not(algorithm):
    gains = []
    for ending in ({"terminated": True}, {"truncated": True}):
        agent = agent_of(algorithm, [[0, 0], [10, 10], [0, 0]], lambda_=0.5)
        arrive(agent, 0, 0)
        assert arrive(agent, 1, reward=1.0, **ending) == NO_ACTION
        assert agent.traces.counts.active == 0
        gains.append(agent.q[0, 0])
    share = 0.25 if algorithm == "double_q" else 0.5  # q is the mean of its two tables
    assert gains == pytest.approx([share * 1, share * (1 + 0.9 * 10)])


@pytest.mark.parametrize(("trace", "level"), [("replacing", 1.0), ("accumulating", 1.45)])
def test_a_second_visit_replaces_or_adds_to_its_trace(trace, level):
    agent = agent_of("sarsa_lambda", lambda_=0.5, trace=trace)
    arrive(agent, 0, 0)
    arrive(agent, 0, 0)
    arrive(agent, 1, reward=1.0, terminated=True)
    assert agent.q[0, 0] == pytest.approx(0.5 * level)


@pytest.mark.parametrize(
    ("values", "credit"),
    [([0.0, -1.0], 0.5 * 0.45), ([0.0, 0.0], 0.5 * 0.45), ([0.0, 1.0], 0.0)],
    ids=["greedy", "tied", "exploratory"],
)
def test_watkins_cuts_traces_only_after_an_exploratory_action(values, credit):
    agent = agent_of("q_lambda", [[0, 0], values, [0, 0]], lambda_=0.5)
    arrive(agent, 0, 0)
    arrive(agent, 1, 0)
    before = agent.q[0, 0]
    arrive(agent, 2, reward=1.0, terminated=True)
    assert agent.q[0, 0] - before == pytest.approx(credit)


def test_double_q_lets_one_table_choose_and_the_other_judge():
    first, second = np.array([[1.0, 0], [5, 2], [0, 0]]), np.array([[3.0, 0], [1, 7], [0, 0]])
    outcomes = set()
    for seed in range(20):
        agent = agent_of("double_q", (first + second) / 2, seed=seed)
        agent.spread[:] = (first - second) / 2
        arrive(agent, 0, 0)
        arrive(agent, 1, 0, reward=1.0)
        outcomes.add(tuple(round(agent.q[0, 0] + s * agent.spread[0, 0], 9) for s in (1, -1)))
    # 1 + (1 + 0.9 * 1 - 1) / 2 for the first table, or 3 + (1 + 0.9 * 2 - 3) / 2 for the second.
    assert outcomes == {(1.45, 3.0), (1.0, 2.9)}


def test_the_exploration_function_acts_in_the_choice_and_in_the_target():
    agent = agent_of("q_learning", Q, bonus=6.0)
    agent.visits[1] = 1, 6
    arrive(agent, 0, 0)
    assert arrive(agent, 1) == 0  # 2 + 6 / 1 beats 4 + 6 / 6
    assert agent.q[0, 0] == pytest.approx(1 + 0.5 * (0.9 * 8 - 1))


@pytest.mark.parametrize("algorithm", ["q_learning", "sarsa_lambda"])
def test_a_step_size_of_one_over_visits_gives_the_mean(algorithm):
    agent = agent_of(algorithm, alpha=1.0, visit_power=1.0, lambda_=0.5)
    for reward in (3.0, 8.0, -2.0, 5.0):
        arrive(agent, 0, 1)
        arrive(agent, 1, reward=reward, terminated=True)
    assert agent.q[0, 1] == pytest.approx(3.5)


def test_actions_are_drawn_with_their_textbook_chances():
    values, stream, draws = np.array([1.0, 2.0, 2.0, 0.0]), new_stream(0, "agent"), 20_000
    soft = np.exp(values / 0.7) / np.exp(values / 0.7).sum()
    for choose, number, chances in (
        (exploration.epsilon_greedy, 0.2, [0.05, 0.45, 0.45, 0.05]),
        (exploration.softmax, 0.7, soft),
    ):
        counts = np.bincount([choose(values, 4, number, stream) for _ in range(draws)])
        assert counts / draws == pytest.approx(chances, abs=0.012)


def test_schedules_by_hand():
    def value(curve, progress):
        schedule = schedules.Schedule(curve=curve, start=0.8, end=0.2, over=0.5)
        return schedules.scheduled(schedule, progress, 3)

    assert [value(schedules.LINEAR, p) for p in (0.0, 0.25, 0.9)] == pytest.approx([0.8, 0.5, 0.2])
    assert value(schedules.EXPONENTIAL, 0.25) == pytest.approx(0.4)
    assert value(schedules.INVERSE, 0.1) == 0.8 / 4


def experience(seed, tilings, moves=120, rows=4, actions=3):
    """Rows of features, action, reward, terminated and truncated."""
    rng = np.random.default_rng(seed)
    return [
        (
            rng.integers(rows, size=tilings) + rows * np.arange(tilings),
            int(rng.integers(actions)),
            float(rng.normal()),
            bool(rng.random() < 0.05),
            bool(rng.random() < 0.05),
        )
        for _ in range(moves)
    ]


def dense(algorithm, weights, moves, alpha, gamma, lambda_, trace, epsilon):
    """The textbook's boxes, with a trace for every weight."""
    w, z, last, old = weights.copy(), np.zeros_like(weights), None, 0.0
    decay = gamma * lambda_ * (algorithm in ("sarsa_lambda", "q_lambda", "true_online_sarsa"))
    for features, action, reward, terminated, truncated in moves:
        if last is not None:
            x, step_size = np.zeros_like(w), alpha / len(features)
            x[last] = 1.0
            ahead = np.zeros(w.shape[1]) if terminated else w[features].sum(axis=0)
            target = {
                "q_learning": ahead.max(),
                "q_lambda": ahead.max(),
                "expected_sarsa": epsilon * ahead.mean() + (1 - epsilon) * ahead.max(),
            }.get(algorithm, ahead[action])
            value = (w * x).sum()
            error = reward + gamma * target - value
            if algorithm == "true_online_sarsa":
                z = decay * z + (1 - step_size * decay * (z * x).sum()) * x
                w += step_size * (error + value - old) * z - step_size * (value - old) * x
                old = target
            else:
                z = decay * z + x if trace == "accumulating" else np.maximum(decay * z, x)
                w += step_size * error * z
            if algorithm == "q_lambda" and ahead[action] < ahead.max():
                z[:] = 0.0
        last = features, action
        if terminated or truncated:
            z, last, old = np.zeros_like(w), None, 0.0
    return w


@pytest.mark.parametrize("tilings", [1, 3])
@pytest.mark.parametrize("algorithm", sorted(ALGORITHMS.keys() - {"double_q"}))
@quick
@given(
    seed=st.integers(0, 10**6),
    alpha=st.floats(0.01, 0.5),
    gamma=st.floats(0, 1),
    lambda_=st.floats(0, 1),
    trace=st.sampled_from(["replacing", "accumulating"]),
)
def test_sparse_traces_match_dense_ones(algorithm, tilings, seed, alpha, gamma, lambda_, trace):
    rule = {"alpha": alpha, "gamma": gamma, "lambda_": lambda_, "trace": trace, "epsilon": 0.3}
    weights, moves = (
        np.random.default_rng(seed).normal(size=(4 * tilings, 3)),
        experience(seed, tilings),
    )
    agent = agent_of(algorithm, weights, 4 * tilings, 3, tilings=tilings, **rule)
    for move in moves:
        arrive(agent, *move)
    np.testing.assert_allclose(agent.q, dense(algorithm, weights, moves, **rule), 1e-9, 1e-9)


@pytest.mark.parametrize("tilings", [1, 3])
@pytest.mark.parametrize(
    ("traced", "plain"),
    [("sarsa_lambda", "sarsa"), ("true_online_sarsa", "sarsa"), ("q_lambda", "q_learning")],
)
def test_lambda_zero_is_the_one_step_rule_bit_for_bit(traced, plain, tilings):
    tables = []
    for algorithm, lambda_ in ((traced, 0.0), (plain, 0.7)):
        agent = agent_of(
            algorithm, None, 4 * tilings, 3, tilings=tilings, lambda_=lambda_, epsilon=0.3
        )
        for features, _, *result in experience(1, tilings, 500):
            arrive(agent, features, NO_ACTION, *result)
        tables.append(agent.q)
    assert tables[0].any()
    assert tables[0].tobytes() == tables[1].tobytes()


@pytest.mark.parametrize("rows", [1_000, 1_000_000])
def test_a_step_touches_as_few_weights_in_a_huge_table(rows):
    agent = agent_of("sarsa_lambda", rows=rows, gamma=1.0, lambda_=0.5, trace_cutoff=1e-4)
    touched = []
    for state in range(0, rows, rows // 1_000):
        arrive(agent, state, 0, reward=1.0)
        touched.append(agent.traces.counts.active)
    assert max(touched) == 13 + STEPS_BETWEEN_PRUNINGS - 1  # 0.5 ** 13 is the last above 1e-4


@pytest.mark.parametrize(
    ("algorithm", "rule"),
    [("true_online_sarsa", {"alpha": 0.001}), ("sarsa_lambda", {"alpha": 1.0, "visit_power": 1.0})],
)
def test_a_small_step_size_does_not_shorten_traces(algorithm, rule):
    agent = agent_of(algorithm, rows=12, gamma=1.0, lambda_=0.9, trace_cutoff=0.03, **rule)
    agent.visits[:] = 999
    for state in range(11):
        arrive(agent, state, 0)
    arrive(agent, 11, reward=1.0, terminated=True)
    assert agent.q[0, 0] == pytest.approx(0.001 * 0.9**10)


def test_td_lambda_by_hand():
    predictor = new_predictor(3, alpha=0.5, gamma=0.9, lambda_=0.5)
    predictor.q[:, 0] = 1.0, 2.0, 0.0
    for state, reward in ((0, 0.0), (1, 1.0), (2, 4.0)):
        predict(predictor, (state,), reward, state == 2)
    # The errors are 1 + 0.9 * 2 - 1 = 1.8, and then 4 - 2 = 2.
    assert predictor.q[:, 0] == pytest.approx([1 + 0.9 + 0.5 * 2 * 0.45, 2 + 1, 0])


def test_n_step_returns_by_hand():
    rewards, next_values = np.array([1.0, 2.0, 4.0]), np.array([10.0, 20.0, 0.0])
    assert n_step_returns(rewards, next_values, 0.5, 1).tolist() == [6, 12, 4]
    assert n_step_returns(rewards, next_values, 0.5, 2).tolist() == [7, 4, 4]
    assert n_step_returns(rewards, next_values, 0.5, 99).tolist() == [3, 4, 4]


@quick
@given(seed=st.integers(0, 10**6), steps=st.integers(1, 12), lambda_=st.floats(0, 1))
def test_the_lambda_return_is_the_weighted_mean_of_n_step_returns(seed, steps, lambda_):
    episode = *np.random.default_rng(seed).normal(size=(2, steps)), 0.9
    mean = lambda_**steps * n_step_returns(*episode, steps)
    for n in range(1, steps + 1):
        mean += (1 - lambda_) * lambda_ ** (n - 1) * n_step_returns(*episode, n)
    np.testing.assert_allclose(lambda_returns(*episode, lambda_), mean, atol=1e-12)
