"""ROS messages in and out. The only importer of rclpy."""
