"""Four exact solvers, and the exact value of a policy. Values are in the order of `Model.states`.

Undiscounted, the optimum is the least solution of Bellman's equation. So the iterations rise to
it from below, and policy iteration starts from a policy that is sure to end.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from td_robot.base.jit import COMPILED, Floats, Ints, kernel, unsigned
from td_robot.training.models import Model, Unsolved, spread_from

SETTLED = 1e-14  # the largest change in a sweep, as a share of the value
MAX_SWEEPS = 200_000
MAX_BACKED_UP_LINKS = 10**10 if COMPILED else 2 * 10**7  # some twenty seconds of work
MAX_FACTORED_STATES = 300_000
LONGEST_EPISODE = 1e9  # what "from below" assumes of the optimal policy, in steps

_NOT_SETTLED = "the values do not settle: they are unbounded, or the problem is too large"


def action_values(model: Model, values: Floats) -> Floats:
    return model.rewards + model.gamma * (model.transitions @ values).reshape(model.rewards.shape)


def greedy_chances(q: Floats) -> Floats:
    """The chance of each action under a greedy policy, whose ties break at random."""
    best = q == q.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)


def value_iteration(model: Model) -> Floats:
    """In place and from the ends outwards, so one sweep carries news along a whole route."""
    return _iterate(model.transitions, model.rewards, model.gamma)


def policy_iteration(model: Model) -> Floats:
    actions, states = _ending_policy(model), np.arange(len(model.states))
    for _ in range(MAX_SWEEPS):
        values = policy_values(model, np.eye(model.rewards.shape[1])[actions])
        if np.isnan(values).any():
            break
        q = action_values(model, values)
        better = q.max(axis=1) > q[states, actions] + 100 * SETTLED * (1.0 + np.abs(values))
        if not better.any():
            return values
        actions = np.where(better, q.argmax(axis=1), actions)
    raise Unsolved(_NOT_SETTLED)


def generalized_policy_iteration(model: Model, evaluations: int = 5) -> Floats:
    """Improve the policy after only a few sweeps of evaluating it."""
    count, actions = model.rewards.shape
    values = _from_below(model.rewards, model.gamma)
    for _ in range(_allowed_sweeps(model.transitions)):
        q = action_values(model, values)
        improved = q.max(axis=1)
        if (np.abs(improved - values) <= SETTLED * (1.0 + np.abs(values))).all():
            return improved
        rows = np.arange(count) * actions + q.argmax(axis=1)
        transitions, rewards, values = model.transitions[rows], model.rewards.flat[rows], improved
        for _ in range(evaluations):
            values = rewards + model.gamma * (transitions @ values)
    raise Unsolved(_NOT_SETTLED)


def linear_program(model: Model) -> Floats:
    """The least values that no action can improve on."""
    from scipy import optimize

    count, actions = model.rewards.shape
    own_state = sparse.kron(sparse.identity(count), np.ones((actions, 1)))
    solution = optimize.linprog(
        np.ones(count),
        A_ub=model.gamma * model.transitions - own_state,
        b_ub=-model.rewards.ravel(),
        bounds=(None, None),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if not solution.success:
        raise Unsolved(f"the linear program has no solution: {solution.message}")
    return np.asarray(solution.x)


def policy_values(model: Model, chances: Floats, from_starts: bool = False) -> Floats:
    """The values of the policy that takes each action with its chance, state x action.

    A value is NaN where rewards may pile up for ever. With `from_starts` it is also NaN where
    the policy never goes, which spares the work.
    """
    count, actions = model.rewards.shape
    state, action = np.nonzero(chances)
    mixing = sparse.csr_matrix(
        (chances[state, action], (state, state * actions + action)), (count, count * actions)
    )
    transitions, rewards = mixing @ model.transitions, mixing @ model.rewards.ravel()
    values, wanted = np.full(count, np.nan), np.ones(count, bool)
    if from_starts:
        wanted[:] = False
        wanted[spread_from(transitions, np.flatnonzero(model.starts))] = True
    if model.gamma == 1.0:
        trapped = _trapped(transitions, mixing @ model.endings.ravel() > 0.0)
        values[trapped & wanted] = 0.0
        endless = spread_from(transitions.T.tocsr(), np.flatnonzero(trapped & (rewards != 0.0)))
        values[endless] = np.nan
        wanted[trapped] = wanted[endless] = False
    transitions, rewards = transitions[wanted][:, wanted], rewards[wanted]
    if len(rewards) > MAX_FACTORED_STATES:
        values[wanted] = _iterate(transitions, rewards[:, None], model.gamma)
    elif len(rewards):
        system = sparse.identity(len(rewards)) - model.gamma * transitions
        values[wanted] = linalg.spsolve(system.tocsc(), rewards)
    return values


def _trapped(transitions: sparse.csr_matrix, may_end: np.ndarray) -> np.ndarray:
    """The states that lead only to each other, and never to an end."""
    groups, group = csgraph.connected_components(transitions, connection="strong")
    source, target = (group[states] for states in transitions.nonzero())
    leaks = np.zeros(groups, bool)
    leaks[source[source != target]] = leaks[group[may_end]] = True
    return ~leaks[group]


def _ending_policy(model: Model) -> Ints:
    """In each state, the action likeliest to end or to lead to a state nearer to an end."""
    links, actions = model.transitions.tocoo(), model.rewards.shape[1]
    nearer = np.bincount(
        links.row, links.data * (links.col < links.row // actions), model.rewards.size
    )
    return (model.endings + nearer.reshape(model.rewards.shape)).argmax(axis=1)


def _from_below(rewards: Floats, gamma: float) -> Floats:
    return np.full(len(rewards), min(rewards.min(), 0.0) / max(1.0 - gamma, 1.0 / LONGEST_EPISODE))


def _allowed_sweeps(transitions: sparse.csr_matrix) -> int:
    return min(MAX_SWEEPS, MAX_BACKED_UP_LINKS // (transitions.nnz + 4 * transitions.shape[0]))


def _iterate(transitions: sparse.csr_matrix, rewards: Floats, gamma: float) -> Floats:
    values, rewards = _from_below(rewards, gamma), np.ascontiguousarray(rewards)
    links = transitions.indptr, transitions.indices, transitions.data
    for _ in range(_allowed_sweeps(transitions)):
        if _sweep(*links, rewards, float(gamma), values):
            return values
    raise Unsolved(_NOT_SETTLED)


@kernel
def _sweep(
    row_starts: Ints, targets: Ints, chances: Floats, rewards: Floats, gamma: float, values: Floats
) -> bool:
    """One Bellman backup of every state (4.10). True if the values have settled."""
    settled, actions = True, rewards.shape[1]
    for state in range(len(values)):
        best = -np.inf
        for action in range(actions):
            row, ahead = unsigned(state * actions + action), 0.0
            for link in range(unsigned(row_starts[row]), unsigned(row_starts[row + unsigned(1)])):
                ahead += chances[link] * values[unsigned(targets[link])]
            best = max(best, rewards[state, action] + gamma * ahead)
        settled &= abs(best - values[state]) <= SETTLED * (1.0 + abs(best))
        values[state] = best
    return settled
