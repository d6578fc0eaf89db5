task:
  kind: wander
world:
  file: rooms
actions: [[0.2, 0], [0.2, 0.75], [0.2, -0.75], [0.2, 1.5], [0.2, -1.5], [0, 1.5], [0, -1.5]]
features:
  trail: {kind: goal_bearing, edges: [-150, -90, 0, 90, 150]}
  front: {kind: sector, from_deg: -18, to_deg: 18, edges: [0.28, 0.4, 0.65, 1.2]}
  front_left: {kind: sector, from_deg: 18, to_deg: 54, edges: [0.26, 0.36, 0.55]}
  front_right: {kind: sector, from_deg: -54, to_deg: -18, edges: [0.26, 0.36, 0.55]}
  left: {kind: sector, from_deg: 54, to_deg: 108, edges: [0.25, 0.4]}
  right: {kind: sector, from_deg: -108, to_deg: -54, edges: [0.25, 0.4]}
  last: {kind: last_action}
tilings:
  - [trail, last]
  - [front, front_left, front_right, last]
  - [trail, front, front_left, front_right, left, right]
reward: {step: -0.1, collision: -20, progress: 5, blocked: -0.3}
learning:
  algorithm: sarsa_lambda
  alpha: {start: 0.2, end: 0.005, shape: exponential}
  gamma: 0.97
  lambda: 0.75
  trace_cutoff: 0.03
exploration:
  epsilon: {start: 0.1, end: 0.0, over: 0.9}
lidar: {beams: 40}
sim: {range_noise_m: 0.01}
run: {steps: 2000000}
