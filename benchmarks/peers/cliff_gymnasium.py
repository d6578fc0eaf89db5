"""The loop of most tutorials: numpy on Gymnasium's CliffWalking."""

import gymnasium
import numpy as np
from job import JOB, report


def learn(steps, alpha, epsilon, gamma, decay):
    environment, random = gymnasium.make("CliffWalking-v1"), np.random.default_rng(0)
    q, traces, episodes = np.zeros((48, 4)), np.zeros((48, 4)), 0

    def choose(state):
        return int(random.integers(4) if random.random() < epsilon else q[state].argmax())

    state, _ = environment.reset(seed=0)
    action = choose(state)
    for _ in range(steps):
        after, reward, ended, _, _ = environment.step(action)
        following = choose(after)
        if decay:
            traces[state, action] = 1.0
            q += alpha * (reward + gamma * q[after, following] - q[state, action]) * traces
            traces *= gamma * decay
        else:
            q[state, action] += alpha * (reward + gamma * q[after].max() - q[state, action])
        state, action = after, following
        if ended:
            state, _ = environment.reset()
            action, traces[:], episodes = choose(state), 0.0, episodes + 1
    return {"episodes": episodes}


report(JOB["steps"], lambda: learn(JOB["steps"], *JOB["rule"]))
