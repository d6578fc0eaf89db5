# The defaults of every scenario with task.kind: goal.
task:
  kind: goal

# m/s and rad/s: five arcs, and two turns on the spot.
actions: [[0.2, 0], [0.2, 0.75], [0.2, -0.75], [0.2, 1.5], [0.2, -1.5], [0, 1.5], [0, -1.5]]

# Nothing here says where the robot is, so a policy carries over to other worlds.
features:
  bearing: {kind: goal_bearing, edges: [-120, -60, -25, -8, 8, 25, 60, 120]}
  distance: {kind: goal_distance, edges: [0.4, 0.8]}
  front: {kind: sector, from_deg: -18, to_deg: 18, edges: [0.28, 0.4, 0.65]}
  front_left: {kind: sector, from_deg: 18, to_deg: 54, edges: [0.26, 0.36, 0.55]}
  front_right: {kind: sector, from_deg: -54, to_deg: -18, edges: [0.26, 0.36, 0.55]}
  left: {kind: sector, from_deg: 54, to_deg: 108, edges: [0.25, 0.4]}
  right: {kind: sector, from_deg: -108, to_deg: -54, edges: [0.25, 0.4]}
  turning: {kind: angular_velocity, edges: [-0.3, 0.3]}  # lets it hold on to a way round

# Small tilings learn the broad rules from few steps. The large one learns their exceptions.
tilings:
  - [bearing, distance]
  - [front_left, left]
  - [front_right, right]
  - [front, turning]
  - [bearing, front, front_left, front_right, left, right]

reward:
  progress: 5  # a metre, so 0.2 for a step at full speed
  step: -0.05
  goal: 4
  blocked: -1  # the safety filter prevents most contacts, so this is what teaches avoidance
  collision: -20
  swerve: -0.03  # against weaving, and against turning to and fro on the spot

learning:
  algorithm: sarsa_lambda
  alpha: {start: 0.6, end: 0.02, shape: exponential}
  gamma: 0.95
  lambda: 0.8
  trace_cutoff: 0.15  # fainter traces cost time and change little
exploration:
  epsilon: {start: 0.35, end: 0.03}  # never 0, so that it can unlearn a late mistake

lidar: {beams: 40}  # enough to learn from; the policy fits any lidar
sim: {range_noise_m: 0.01}
run: {steps: 500000}
