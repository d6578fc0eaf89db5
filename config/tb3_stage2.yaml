world:
  file: tb3_stage2
task:
  kind: goal
  collision_radius_m: 0.15
