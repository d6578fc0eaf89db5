# The defaults of every scenario with task.kind: wander.
task:
  kind: wander
world:
  file: rooms

# m/s and rad/s: five arcs, and two turns on the spot.
actions: [[0.2, 0], [0.2, 0.75], [0.2, -0.75], [0.2, 1.5], [0.2, -1.5], [0, 1.5], [0, -1.5]]

# A wanderer's "goal" is a point that trails it by 5 s, and progress is getting away from that.
features:
  trail: {kind: goal_bearing, edges: [-160, -120, -60, 0, 60, 120, 160]}
  lead: {kind: goal_distance, edges: [0.15, 0.4, 0.7]}  # shrinks when the robot is stuck
  front: {kind: sector, from_deg: -18, to_deg: 18, edges: [0.3, 0.45, 0.7, 1.2]}
  front_left: {kind: sector, from_deg: 18, to_deg: 54, edges: [0.26, 0.36, 0.55, 0.9]}
  front_right: {kind: sector, from_deg: -54, to_deg: -18, edges: [0.26, 0.36, 0.55, 0.9]}
  left: {kind: sector, from_deg: 54, to_deg: 108, edges: [0.25, 0.4, 0.7]}
  right: {kind: sector, from_deg: -108, to_deg: -54, edges: [0.25, 0.4, 0.7]}
  turning: {kind: angular_velocity, edges: [-0.3, 0.3]}
  last: {kind: last_action}
tilings:
  - [trail, turning]
  - [front_left, left]
  - [front_right, right]
  - [front, lead, last]
  - [front, front_left, front_right, left, right, turning]

reward:
  progress: 5  # 0.2 for a straight step, and at most 0.06 on a circle of one action
  step: -0.1  # so circling and spinning lose
  blocked: -1
  collision: -20
  swerve: -0.15  # against turning to and fro in a corner

learning:
  algorithm: sarsa_lambda
  alpha: {start: 0.4, end: 0.005, shape: exponential}
  gamma: 0.98
  lambda: 0.85
  trace_cutoff: 0.1
exploration:
  epsilon: {start: 0.2, end: 0.02}

lidar: {beams: 40}  # enough to learn from; the policy fits any lidar
sim: {range_noise_m: 0.01}
run: {steps: 1000000}
