# Reach goals among four cylinders. Features, actions and rewards are in tasks/goal.yaml.
world:
  file: tb3_stage2
task:
  kind: goal
  collision_radius_m: 0.15  # as turtlebot3_machine_learning counts it
