world:
  file: tb3_stage4
task:
  kind: goal
  collision_radius_m: 0.15
