# Sutton and Barto's cliff walk, driven by a robot. The shortest route earns -12.
world:
  file: cliff
learning:
  algorithm: q_learning
  alpha: 0.5
  gamma: 1.0
  lambda: 0.5  # for the rules that have traces
exploration:
  epsilon: {start: 0.1, end: 0.0, over: 0.8}
lidar:
  beams: 40
