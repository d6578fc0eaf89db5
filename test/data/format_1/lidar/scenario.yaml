world: {file: tb3_stage1, cell_size_m: null}
task: {kind: goal, max_steps: null, slip: 0.0, start: null, goal: null, goals: auto, goal_tolerance_m: 0.2,
  min_goal_distance_m: 0.5, max_goal_path_m: null, start_clearance_m: 0.3, collision_radius_m: 0.15, environment: '',
  plugin: ''}
reward: {step: -0.05, goal: 4.0, cliff: -100.0, collision: -20.0, progress: 5.0, proximity: 0.0, proximity_m: 0.4,
  blocked: -1.0, swerve: -0.03, function: ''}
features:
  bearing:
    kind: goal_bearing
    edges: [-60.0, -15.0, 15.0, 60.0]
  front:
    kind: sector
    edges: [0.3]
    from_deg: -30.0
    to_deg: 30.0
  last: {kind: last_action}
tilings:
- [bearing, front]
- [bearing, last]
actions:
- [0.2, 0.0]
- [0.2, 0.75]
- [0.2, -0.75]
- [0.2, 1.5]
- [0.2, -1.5]
- [0.0, 1.5]
- [0.0, -1.5]
learning:
  algorithm: sarsa_lambda
  alpha: {start: 0.6, end: 0.02, over: 1.0, shape: exponential, visit_power: 0.0}
  gamma: 0.95
  lambda: 0.8
  trace: replacing
  trace_cutoff: 0.15
  planning_steps: 0
exploration:
  strategy: epsilon_greedy
  epsilon: {start: 0.35, end: 0.03, over: 1.0, shape: linear, visit_power: 0.0}
  temperature: 1.0
  initial_value: 0.0
  bonus: 0.0
robot: {profile: turtlebot3_burger, radius_m: 0.105, max_linear_m_s: 0.21, max_angular_rad_s: 2.6, linear_accel_m_s2: 2.5,
  angular_accel_rad_s2: 10.0, may_reverse: true, control_period_s: 0.2, cmd_vel_type: auto, cmd_vel_topic: cmd_vel,
  odom_topic: odom, scan_topic: scan, pose_frame: ''}
lidar: {x_m: -0.032, y_m: 0.0, yaw_deg: 0.0, upside_down: false, own_body_m: 0.0, rate_hz: 5.0, beams: 40,
  fov_deg: 360.0, range_min_m: 0.12, range_max_m: 3.5}
safety: {avoid_obstacles: true, margin_m: 0.05, reaction_s: 0.1, sensor_timeout_s: null, geofence_m: null,
  guard_timeout_s: 0.35}
sim: {speed: 1.0, command_timeout_s: 0.5, range_noise_m: 0.01, dropout: 0.0, odom_drift: 0.0, wheel_slip: 0.0,
  command_delay_s: 0.0}
run: {steps: 5000, episodes: null, seed: 0, teleport: true, checkpoint_s: 5.0}
