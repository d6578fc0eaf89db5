# Stage 1 of turtlebot3_machine_learning: an empty arena.
bounds_m: [-2.35, -2.35, 2.35, 2.35]
start: {at_m: [0, 0], yaw_deg: 0}
goal_area_m: [-2.1, -2.1, 2.1, 2.1]
