world:
  file: tb3_stage1
task:
  kind: goal
  collision_radius_m: 0.15
