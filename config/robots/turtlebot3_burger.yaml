# Speeds are just under the firmware's clamps. The firmware sets no acceleration limit; these are ours.
robot:
  radius_m: 0.105
  max_linear_m_s: 0.21
  max_angular_rad_s: 2.6
  linear_accel_m_s2: 2.5
  angular_accel_rad_s2: 10.0
  may_reverse: true
  cmd_vel_topic: cmd_vel
  odom_topic: odom
  scan_topic: scan
lidar:
  x_m: -0.032
  y_m: 0.0
  yaw_deg: 0
  upside_down: false
  rate_hz: 5
  range_min_m: 0.12
  range_max_m: 3.5
