"""Our agent on an environment of your own: a corridor whose far end pays.

python examples/own_environment.py
"""

import td_robot

LENGTH = 20
LEFT, RIGHT = range(2)

agent = td_robot.Agent(
    states=LENGTH,
    actions=2,
    settings={"learning.algorithm": "sarsa_lambda", "run.episodes": 200},
)
for _ in range(200):
    position = 0
    action = agent.begin(position)
    while action is not None:
        position = max(position + (1 if action == RIGHT else -1), 0)
        action = agent.step(position, reward=-1.0, terminated=position == LENGTH - 1)

print("".join("<>"[agent.best_action(position)] for position in range(LENGTH - 1)))
