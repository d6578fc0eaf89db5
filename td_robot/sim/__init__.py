"""Kinematics, lidar and collisions."""
