# The Create 3 base refuses to reverse far, since it has no cliff sensors behind.
robot:
  radius_m: 0.175
  max_linear_m_s: 0.3
  max_angular_rad_s: 1.9
  linear_accel_m_s2: 0.9
  angular_accel_rad_s2: 7.5
  may_reverse: false
  cmd_vel_topic: cmd_vel
  odom_topic: odom
  scan_topic: scan
lidar:
  x_m: -0.04
  y_m: 0.0
  yaw_deg: 90
  upside_down: false
  rate_hz: 7.8
  range_min_m: 0.15
  range_max_m: 12.0
