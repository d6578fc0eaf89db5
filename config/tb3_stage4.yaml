# Reach goals among walls and moving obstacles. What is not set here is in tasks/goal.yaml.
world:
  file: tb3_stage4
task:
  kind: goal
  collision_radius_m: 0.15  # as turtlebot3_machine_learning counts it

# The safety filter cannot stop an obstacle from running into the robot. To get out of the way,
# the robot has to know where the nearest one is, and whether it is coming.
features:
  bearing: {kind: goal_bearing, edges: [-120, -60, -25, -8, 8, 25, 60, 120]}
  quadrant: {kind: goal_bearing, edges: [-90, 0, 90]}
  distance: {kind: goal_distance, edges: [0.4, 0.8]}
  front: {kind: sector, from_deg: -18, to_deg: 18, edges: [0.25, 0.32, 0.42, 0.65]}
  front_left: {kind: sector, from_deg: 18, to_deg: 54, edges: [0.24, 0.3, 0.4, 0.55]}
  front_right: {kind: sector, from_deg: -54, to_deg: -18, edges: [0.24, 0.3, 0.4, 0.55]}
  left: {kind: sector, from_deg: 54, to_deg: 100, edges: [0.24, 0.3, 0.4, 0.55]}
  right: {kind: sector, from_deg: -100, to_deg: -54, edges: [0.24, 0.3, 0.4, 0.55]}
  turning: {kind: angular_velocity, edges: [-0.3, 0.3]}
  gap: {kind: nearest, edges: [0.22, 0.27, 0.35, 0.5]}
  where: {kind: nearest_bearing, edges: [-150, -120, -90, -60, -30, 0, 30, 60, 90, 120, 150]}
  closing: {kind: closing_speed, edges: [0.03, 0.06]}
  # The same three in coarser bins, because close calls are too rare to fill many.
  rough_gap: {kind: nearest, edges: [0.25, 0.35, 0.55]}
  side: {kind: nearest_bearing, edges: [-135, -90, -45, 0, 45, 90, 135]}
  coming: {kind: closing_speed, edges: [0.04]}
tilings:
  - [bearing, distance, turning]
  - [front, front_left, left]
  - [front, front_right, right]
  - [where, gap, closing]
  - [side, coming, turning]
  - [side, rough_gap, coming, quadrant]
  - [bearing, front, front_left, front_right, left, right, turning]

reward: {step: -0.1, goal: 20, collision: -50, proximity: -1, proximity_m: 0.28}

learning:
  alpha: {start: 0.4, end: 0.005}
  gamma: 0.98  # the way round a wall pays only later
  lambda: 0.85
  trace_cutoff: 0.05
exploration:
  epsilon: {start: 0.15, end: 0.0, over: 0.9}  # a random move is fatal at close quarters
run: {steps: 8000000}
