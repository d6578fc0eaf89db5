# Stage 3 of turtlebot3_machine_learning: four cylinders that orbit the centre.
bounds_m: [-2.35, -2.35, 2.35, 2.35]
start: {at_m: [0, 0], yaw_deg: 0}
goal_area_m: [-2.1, -2.1, 2.1, 2.1]
orbiters:
  - {at_m: [1, 1], radius_m: 0.15, around_m: [0, 0], period_s: 80}
  - {at_m: [-1, 1], radius_m: 0.15, around_m: [0, 0], period_s: 80}
  - {at_m: [-1, -1], radius_m: 0.15, around_m: [0, 0], period_s: 80}
  - {at_m: [1, -1], radius_m: 0.15, around_m: [0, 0], period_s: 80}
