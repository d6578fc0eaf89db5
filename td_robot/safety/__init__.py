"""The command filter, and why it stopped the robot."""
