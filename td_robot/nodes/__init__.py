"""ROS messages in and out. The only importer of rclpy."""

from td_robot.base.start_up import start_quickly

start_quickly()
