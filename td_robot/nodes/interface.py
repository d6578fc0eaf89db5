"""The nodes' topics and services. The reference page is made from this, and a test holds the
running nodes to it."""

from __future__ import annotations

from typing import NamedTuple


class Port(NamedTuple):
    way: str  # in, out or service
    name: str
    kind: str
    help: str


_TWIST = "geometry_msgs/msg/TwistStamped"
_POSE = "geometry_msgs/msg/PoseWithCovarianceStamped"
_ODOM, _SCAN = "nav_msgs/msg/Odometry", "sensor_msgs/msg/LaserScan"
_TF, _MARKERS = "tf2_msgs/msg/TFMessage", "visualization_msgs/msg/MarkerArray"
_NUMBER, _TRIGGER = "std_msgs/msg/Float64", "std_srvs/srv/Trigger"
_ESTOP = Port("in", "estop", "std_msgs/msg/Bool", "True stops the robot. Any QoS, latched too.")

NODES = {
    "learner": [
        Port("in", "odom", _ODOM, "Best effort, which matches any publisher."),
        Port("in", "scan", _SCAN, "Best effort. Its stamps pace the ticks."),
        Port("in", "goal_pose", "geometry_msgs/msg/PoseStamped", "A goal, in any frame of TF."),
        _ESTOP,
        Port("in", "tf_static", _TF, "The lidar's mounting, in real time."),
        Port("in", "/tf_static", _TF, "Asked when the namespace's own has no answer."),
        Port("in", "tf", _TF, "For goals and `robot.pose_frame` only."),
        Port("in", "/tf", _TF, "Asked when the namespace's own has no answer."),
        Port("out", "cmd_vel", _TWIST, "Or `Twist`, as the base takes. An input when watching."),
        Port("out", "initialpose", _POSE, "Reset requests, made only to our simulator."),
        Port("out", "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", "Why it is stopped."),
        Port("out", "~/episodes", "std_msgs/msg/String", "Each row of `episodes.csv`, as JSON."),
        Port("out", "~/return", _NUMBER, "Each episode's return, for rqt_plot or PlotJuggler."),
        Port("out", "~/steps", _NUMBER, "Each episode's length."),
        Port("out", "~/success", _NUMBER, "The share of the last 100 episodes that succeeded."),
        Port("out", "~/epsilon", _NUMBER, "ε for the next episode."),
        Port("out", "~/markers", _MARKERS, "For RViz, in the odometry frame, while subscribed."),
        Port("service", "~/start", _TRIGGER, "Begin or go on. Refused during `estop`."),
        Port("service", "~/stop", _TRIGGER, "Stand still until `~/start`."),
        Port("service", "~/save", _TRIGGER, "Answers with the path once a checkpoint is written."),
    ],
    "simulator": [
        Port("in", "cmd_vel", _TWIST, "Or `Twist`, as the publisher sends. Reliable."),
        Port("in", "initialpose", _POSE, "Puts the robot at rest at a pose of `map`."),
        Port("out", "odom", _ODOM, "`odom` to `base_footprint`; 20 Hz, and with each scan."),
        Port("out", "scan", _SCAN, "In `base_scan`. −inf is too near, +inf too far, NaN lost."),
        Port("out", "map", "nav_msgs/msg/OccupancyGrid", "The still obstacles. Latched."),
        Port("out", "obstacles", _MARKERS, "The moving obstacles, while subscribed."),
        Port("out", "/clock", "rosgraph_msgs/msg/Clock", "While subscribed. It never goes back."),
        Port("out", "tf", _TF, "`map` to `odom` to `base_footprint`, while subscribed."),
        Port("out", "tf_static", _TF, "`base_footprint` to `base_link` to `base_scan`."),
        Port("service", "~/reset", _TRIGGER, "Puts the robot back at the world's start."),
    ],
    "guard": [
        Port("in", "cmd_vel_raw", _TWIST, "Or `Twist`, as the publisher sends. Best effort."),
        _ESTOP,
        Port("out", "cmd_vel", _TWIST, "Or `Twist`, as the base takes. Reliable, depth 1."),
    ],
}
