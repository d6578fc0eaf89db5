# Reach goals in the empty TurtleBot3 arena. Features, actions and rewards are in tasks/goal.yaml.
world:
  file: tb3_stage1
task:
  kind: goal
  collision_radius_m: 0.15  # as turtlebot3_machine_learning counts it
run: {steps: 200000}
