"""MushroomRL's agents and core, on a cliff that costs it as little as it can."""

import numpy as np
from cliff_tables import GOAL, NEXT, REWARD, START
from job import JOB, report
from mushroom_rl.algorithms.value import QLearning, SARSALambda
from mushroom_rl.core import Core, Environment, MDPInfo
from mushroom_rl.policy import EpsGreedy
from mushroom_rl.utils.parameters import Parameter
from mushroom_rl.utils.spaces import Discrete

ALPHA, EPSILON, GAMMA, DECAY = JOB["rule"]


class Cliff(Environment):
    def __init__(self):
        super().__init__(MDPInfo(Discrete(len(NEXT)), Discrete(4), GAMMA, np.inf))
        self.cell, self.episodes = START, 0

    def reset(self, state=None):
        self.cell = START
        return np.array([START])

    def step(self, action):
        move = self.cell, action[0]
        self.cell = NEXT[move]
        self.episodes += self.cell == GOAL
        return np.array([self.cell]), REWARD[move], self.cell == GOAL, {}


def learn():
    Core(agent, cliff).learn(n_steps=JOB["steps"], n_steps_per_fit=1, quiet=True)
    return {"episodes": int(cliff.episodes)}


np.random.seed(0)
cliff = Cliff()
common = cliff.info, EpsGreedy(Parameter(EPSILON)), Parameter(ALPHA)
agent = SARSALambda(*common, DECAY) if DECAY else QLearning(*common)
report(JOB["steps"], learn)
