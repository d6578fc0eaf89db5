"""A stand-in for a real base. It shares no code with td_robot and keeps its last command for ever.

Run as a script, it prints each command with the time of the system's steady clock.
"""

import math
import sys
import time
from typing import NamedTuple

import rclpy
from geometry_msgs.msg import TransformStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

# Settings under which the robot is always rolling, whatever the agent chooses.
ALWAYS_MOVING = {"actions": [[0.05, 0.1], [0.05, -0.1]], "run.autostart": True}


class Command(NamedTuple):
    at_s: float
    linear: float
    angular: float
    stamp_s: float

    @property
    def moves(self):
        return bool(self.linear or self.angular)


class StandInBase:
    """Stands in a round room. Tests change its attributes to break it."""

    def __init__(
        self,
        node,
        *,
        kind=TwistStamped,
        command_qos=10,
        sensor_qos=qos_profile_sensor_data,
        pose=(0.0, 0.0, 0.0),
        skew_s=0.0,
        scan_hz=10,
        speed=1.0,
    ):
        self.node, self.skew_s, self.speed = node, skew_s, speed
        self.x, self.y, self.yaw = pose
        self.centre, self.room_m = pose[:2], 2.5
        self.lidar_yaw, self.upside_down = 0.0, False
        self.scans = self.odometry = True
        self.ranges = None  # a function of a beam's angle in the base frame and its true range
        self.commands, self.path = [], []
        self.linear = self.angular = 0.0
        self.began_s = self.moved_s = time.monotonic()
        self.epoch_s = time.time()
        self.last_scan_s = self.last_odom_s = 0.0
        self._odom_out = node.create_publisher(Odometry, "odom", sensor_qos)
        self._scan_out = node.create_publisher(LaserScan, "scan", sensor_qos)
        node.create_subscription(kind, "cmd_vel", self._obey, command_qos)
        node.create_timer(0.05 / speed, self._publish_odometry)
        node.create_timer(1 / scan_hz / speed, self._publish_scan)

    @property
    def is_moving(self):
        return bool(self.linear or self.angular)

    def clock_s(self):
        return self.epoch_s + self.skew_s + (time.monotonic() - self.began_s) * self.speed

    def stop_delay_s(self, since_s):
        """From `since_s` to the zero command after which no other command moved the base."""
        assert not self.is_moving
        last_move = max(i for i, command in enumerate(self.commands) if command.moves)
        return self.commands[last_move + 1].at_s - since_s

    def publish_transform(self, parent, child, x=0.0, y=0.0, yaw=0.0, upside_down=False):
        from tf2_msgs.msg import TFMessage

        link = TransformStamped(child_frame_id=child)
        link.header.frame_id = parent
        link.transform.translation.x, link.transform.translation.y = x, y
        turn, sin, cos = link.transform.rotation, math.sin(yaw / 2), math.cos(yaw / 2)
        turn.x, turn.y, turn.z, turn.w = (
            (cos, sin, 0.0, 0.0) if upside_down else (0.0, 0.0, sin, cos)
        )
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.node.create_publisher(TFMessage, "tf_static", latched).publish(
            TFMessage(transforms=[link])
        )

    def _obey(self, message, delivery):
        self._roll()
        twist, stamp = getattr(message, "twist", message), getattr(message, "header", None)
        stamp_s = stamp.stamp.sec + stamp.stamp.nanosec * 1e-9 if stamp else 0.0
        self.linear, self.angular = twist.linear.x, twist.angular.z
        # A command counts from when it arrived, however long a busy test left it in the queue.
        at_s = time.monotonic() - (time.time_ns() - delivery["received_timestamp"]) * 1e-9
        self.commands.append(Command(at_s, self.linear, self.angular, stamp_s))

    def _roll(self):
        now_s = time.monotonic()
        elapsed_s, self.moved_s = (now_s - self.moved_s) * self.speed, now_s
        middle = self.yaw + self.angular * elapsed_s / 2
        self.x += self.linear * elapsed_s * math.cos(middle)
        self.y += self.linear * elapsed_s * math.sin(middle)
        self.yaw += self.angular * elapsed_s
        self.path.append((self.x, self.y))

    def _stamped(self, message, frame):
        self._roll()
        message.header.frame_id = frame
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(int(self.clock_s() * 1e9), 10**9)
        return message

    def _publish_odometry(self):
        message = self._stamped(Odometry(child_frame_id="base_link"), "odom")
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = self.x, self.y
        pose.orientation.z, pose.orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
        twist.linear.x, twist.angular.z = self.linear, self.angular
        if self.odometry:
            self.last_odom_s = time.monotonic()
            self._odom_out.publish(message)

    def _publish_scan(self):
        step = math.tau / 120
        message = LaserScan(
            angle_max=119 * step, angle_increment=step, range_min=0.12, range_max=8.0
        )
        self._stamped(message, "laser")
        dx, dy = self.x - self.centre[0], self.y - self.centre[1]
        for beam in range(120):
            angle = math.remainder(
                self.lidar_yaw + beam * step * (-1 if self.upside_down else 1), math.tau
            )
            along = dx * math.cos(self.yaw + angle) + dy * math.sin(self.yaw + angle)
            wall = math.sqrt(max(along**2 + self.room_m**2 - dx**2 - dy**2, 0.0)) - along
            message.ranges.append(self.ranges(angle, wall) if self.ranges else wall)
        if self.scans:
            self.last_scan_s = time.monotonic()
            self._scan_out.publish(message)


if __name__ == "__main__":
    rclpy.init(args=sys.argv)
    base = StandInBase(rclpy.create_node("base"))
    while rclpy.ok():
        rclpy.spin_once(base.node, timeout_sec=0.1)
        while base.commands:
            print(*base.commands.pop(0), flush=True)
