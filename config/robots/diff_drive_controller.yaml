# A cautious start for a ros2_control base. Copy it, and give your robot's radius and limits.
robot:
  radius_m: 0.25
  max_linear_m_s: 0.2
  max_angular_rad_s: 1.5
  linear_accel_m_s2: 0.5
  angular_accel_rad_s2: 3.0
  may_reverse: false
  cmd_vel_topic: diff_drive_controller/cmd_vel
  odom_topic: diff_drive_controller/odom
  scan_topic: scan
lidar:
  x_m: 0.0
  y_m: 0.0
  yaw_deg: 0
  upside_down: false
  rate_hz: 10
  range_min_m: 0.15
  range_max_m: 12.0
