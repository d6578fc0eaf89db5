"""What must hold before any test module is imported, under pytest and colcon alike."""

import importlib.util
import os
import sys

# No test may be heard by a real robot on the network.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

# Where ROS's `launch` is not installed, our launch/ folder would import as an empty namespace
# package in its place, and `importorskip("launch")` would not skip.
_launch = importlib.util.find_spec("launch")
if _launch is not None and _launch.origin is None:
    sys.modules["launch"] = None

# The `ros` fixture is the one that users get. Test modules that need it skip without rclpy.
pytest_plugins = ["td_robot.nodes.testing"] if importlib.util.find_spec("rclpy") else []
