"""Temporal-difference learning for differential-drive robots, in simulation and over ROS 2."""
