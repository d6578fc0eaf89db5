"""The MuJoCo robot on a TurtleBot3's topics. Like the robot, this shares no code with td_robot."""

from __future__ import annotations

import array
import math
import time
from typing import Any

import mujoco_robot
from geometry_msgs.msg import PoseStamped, TransformStamped, TwistStamped
from mujoco_robot import Burger, Pose
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

ODOMETRY_PERIOD_S, ODOMETRIES_PER_SCAN = 0.05, 4
SCAN_PERIOD_S = ODOMETRY_PERIOD_S * ODOMETRIES_PER_SCAN
BOOT_NS = 1_700_000_000 * 10**9  # the robot's clock has nothing to do with this computer's


class Bridge:
    """Simulated time passes only in `advance`, so the caller may wait for each scan's answer.

    However quick the answer, it reaches the wheels 50 ms of simulated time after its scan.
    `map` is the room's frame, and localisation in it is exact once a scan.
    """

    def __init__(self, node: Node, robot: Burger) -> None:
        self.robot, self.command = robot, (0.0, 0.0)
        self.scanned_s = self.commanded_s = 0.0  # when a scan last left, and a command came
        self._now_ns, self._command_ns = BOOT_NS, 0
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        self._scans = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        self._goals = node.create_publisher(PoseStamped, "goal_pose", 10)
        self._tf = node.create_publisher(TFMessage, "tf", 100)
        node.create_subscription(TwistStamped, "cmd_vel", self._on_command, 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        mount = self._transform("base_footprint", "base_scan", Pose(mujoco_robot.LIDAR_X_M, 0, 0))
        mount.transform.translation.z = mujoco_robot.LIDAR_Z_M
        node.create_publisher(TFMessage, "tf_static", latched).publish(
            TFMessage(transforms=[mount])
        )

    def is_heard(self) -> bool:
        publishers = self._odometry, self._scans, self._goals, self._tf
        return all(publisher.get_subscription_count() for publisher in publishers)

    def is_answered(self) -> bool:
        return self._command_ns >= self._now_ns

    def advance(self) -> None:
        """Drive on until the next scan is due."""
        for _ in range(ODOMETRIES_PER_SCAN):
            self.robot.advance(ODOMETRY_PERIOD_S)
            self.robot.command(*self.command)
            self._now_ns += round(ODOMETRY_PERIOD_S * 1e9)
            self._publish_odometry()
        odometry = self.robot.odometry
        transforms = [
            self._transform("map", "odom", self.robot.truth.then(odometry.inverse())),
            self._transform("odom", "base_footprint", odometry),
        ]
        self._tf.publish(TFMessage(transforms=transforms))

    def send_goal(self, x_m: float, y_m: float) -> None:
        goal = self._stamped(PoseStamped(), "map")
        _place(goal.pose.position, goal.pose.orientation, Pose(x_m, y_m, 0.0))
        self._goals.publish(goal)

    def _on_command(self, message: TwistStamped) -> None:
        self.commanded_s = time.perf_counter()
        self.command = message.twist.linear.x, message.twist.angular.z
        self._command_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec

    def _publish_odometry(self) -> None:
        message = self._stamped(Odometry(child_frame_id="base_footprint"), "odom")
        _place(message.pose.pose.position, message.pose.pose.orientation, self.robot.odometry)
        message.twist.twist.linear.x, message.twist.twist.angular.z = self.robot.velocity
        self._odometry.publish(message)

    def publish_scan(self) -> None:
        ranges_m = self.robot.scan()
        step_rad = math.tau / len(ranges_m)
        message = LaserScan(
            angle_max=math.tau - step_rad,
            angle_increment=step_rad,
            scan_time=SCAN_PERIOD_S,
            range_min=mujoco_robot.RANGE_MIN_M,
            range_max=mujoco_robot.RANGE_MAX_M,
            ranges=array.array("f", ranges_m.tobytes()),
        )
        self._stamped(message, "base_scan")
        self.scanned_s = time.perf_counter()
        self._scans.publish(message)

    def _transform(self, parent: str, child: str, pose: Pose) -> TransformStamped:
        message = self._stamped(TransformStamped(child_frame_id=child), parent)
        _place(message.transform.translation, message.transform.rotation, pose)
        return message

    def _stamped(self, message: Any, frame: str) -> Any:
        message.header.frame_id = frame
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(self._now_ns, 10**9)
        return message


def _place(position: Any, orientation: Any, pose: Pose) -> None:
    position.x, position.y = float(pose.x_m), float(pose.y_m)
    orientation.z, orientation.w = math.sin(pose.yaw_rad / 2), math.cos(pose.yaw_rad / 2)
