# The defaults of gym:ID.
task:
  kind: gym
learning:
  algorithm: q_learning
  alpha: {start: 0.5, end: 0.01, over: 0.9, shape: exponential}
  gamma: 0.99
exploration:
  epsilon: {start: 1.0, end: 0.05, over: 0.6}
run:
  steps: 300000
