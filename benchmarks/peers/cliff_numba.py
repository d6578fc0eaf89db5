"""The limit: numba loops that can do nothing but this, with every setting a constant."""

import numpy as np
from cliff_tables import GOAL, NEXT, REWARD, START
from job import JOB, report
from numba import njit, uint64

ALPHA, EPSILON, GAMMA, DECAY = JOB["rule"]
TRACE_CUTOFF, MAX_TRACES = 1e-4, 4096
EXPLORES_BELOW, SEED = np.uint64(EPSILON * 2**64), np.uint64(0x9E3779B97F4A7C15)


@njit(inline="always")
def choose(q, state, bits):
    """The index of a state and action, and the next state of Marsaglia's xorshift."""
    bits ^= bits << uint64(13)
    bits ^= bits >> uint64(7)
    bits ^= bits << uint64(17)
    first = best = uint64(4 * state)
    if bits < EXPLORES_BELOW:
        return first + (bits & uint64(3)), bits
    for action in range(1, 4):
        if q[first + uint64(action)] > q[best]:
            best = first + uint64(action)
    return best, bits


@njit
def q_learning(steps, leads_to, rewards):
    q, bits, state, episodes = np.zeros(len(rewards)), SEED, START, 0
    for _ in range(steps):
        pair, bits = choose(q, state, bits)
        state = leads_to[pair]
        row = 4 * state
        best = max(q[uint64(row)], q[uint64(row + 1)], q[uint64(row + 2)], q[uint64(row + 3)])
        q[pair] += ALPHA * (rewards[pair] + GAMMA * best - q[pair])
        if state == GOAL:
            state, episodes = START, episodes + 1
    return episodes


@njit
def sarsa_lambda(steps, leads_to, rewards):
    q, traced, traces = np.zeros(len(rewards)), np.zeros(MAX_TRACES, uint64), np.zeros(MAX_TRACES)
    pair, bits = choose(q, START, SEED)
    count = episodes = 0
    for _ in range(steps):
        state = leads_to[pair]
        following, bits = choose(q, state, bits)
        change, kept = ALPHA * (rewards[pair] + GAMMA * q[following] - q[pair]), 0
        for entry in range(count):
            other, trace = traced[entry], traces[entry]
            if other != pair:
                q[other] += change * trace
                if trace * (GAMMA * DECAY) > TRACE_CUTOFF:
                    traced[uint64(kept)], traces[uint64(kept)] = other, trace * (GAMMA * DECAY)
                    kept += 1
        q[pair] += change
        traced[kept], traces[kept], count = pair, GAMMA * DECAY, kept + 1
        pair = following
        if state == GOAL:
            pair, bits = choose(q, START, bits)
            count, episodes = 0, episodes + 1
    return episodes


def learn(steps):
    loop = sarsa_lambda if DECAY else q_learning
    return {"episodes": loop(steps, NEXT.ravel(), REWARD.ravel())}


learn(1)
report(JOB["steps"], lambda: learn(JOB["steps"]))
