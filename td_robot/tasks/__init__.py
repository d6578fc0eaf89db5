"""Readings to features, reward and outcome; actions to velocities."""
