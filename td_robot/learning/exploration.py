"""From action values to an action, and to the value of acting that way.

`values` holds one number for each of the first `count` actions. The count is an argument so
that a caller who knows it at compile time gets unrolled loops.
"""

from __future__ import annotations

import math

from td_robot.base.jit import Floats, inlined, spliced
from td_robot.base.streams import Stream, below, uniform


@spliced
def best_value(values: Floats, count: int) -> float:
    best = values[0]
    for action in range(1, count):
        best = max(best, values[action])
    return best


@spliced
def greedy(values: Floats, count: int, stream: Stream) -> int:
    """The best action, with ties broken at random."""
    chosen, best, ties = 0, values[0], 1
    for action in range(1, count):
        if values[action] > best:
            chosen, best, ties = action, values[action], 1
        elif values[action] == best:
            ties += 1
    if ties > 1:
        for _ in range(below(stream, ties)):
            chosen += 1
            while values[chosen] != best:
                chosen += 1
    return chosen


@spliced
def epsilon_greedy(values: Floats, count: int, epsilon: float, stream: Stream) -> int:
    if uniform(stream) < epsilon:
        return below(stream, count)
    return greedy(values, count, stream)


@inlined
def epsilon_greedy_mean(values: Floats, count: int, epsilon: float) -> float:
    total = 0.0
    for action in range(count):
        total += values[action]
    return epsilon * total / count + (1.0 - epsilon) * best_value(values, count)


@inlined
def softmax(values: Floats, count: int, temperature: float, stream: Stream) -> int:
    """Draw an action with probability proportional to exp(value / temperature)."""
    best = best_value(values, count)
    chosen, total = 0, 0.0
    for action in range(count):
        weight = math.exp((values[action] - best) / temperature)
        total += weight
        if uniform(stream) * total < weight:
            chosen = action
    return chosen


@inlined
def softmax_mean(values: Floats, count: int, temperature: float) -> float:
    best = best_value(values, count)
    total, weighted = 0.0, 0.0
    for action in range(count):
        weight = math.exp((values[action] - best) / temperature)
        total += weight
        weighted += weight * values[action]
    return weighted / total


@inlined
def exploration_bonus(strength: float, visits: int) -> float:
    """The k / N of the exploration function. An untried action counts as half a visit."""
    return strength / visits if visits > 0 else 2.0 * strength
