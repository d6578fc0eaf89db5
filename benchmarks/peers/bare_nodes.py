"""Bare rclpy nodes on the stock executor, which only pass messages to and fro.

A `driver` answers each scan with a command. A `robot` answers each command with odometry and a
scan, and reports how many such round trips fit in a second.
"""

import array
import contextlib

import rclpy
from geometry_msgs.msg import TwistStamped
from job import JOB, report
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan


def driver():
    commands, command = node.create_publisher(TwistStamped, "cmd_vel", 10), TwistStamped()

    def answer(scan):
        command.header.stamp = scan.header.stamp
        commands.publish(command)

    node.create_subscription(Odometry, "odom", lambda _: None, qos_profile_sensor_data)
    node.create_subscription(LaserScan, "scan", answer, qos_profile_sensor_data)
    with contextlib.suppress(ExternalShutdownException):
        executor.spin()


def robot():
    odometry, scan, answers = Odometry(), LaserScan(ranges=array.array("f", [1] * JOB["beams"])), []
    odometries = node.create_publisher(Odometry, "odom", 10)
    scans = node.create_publisher(LaserScan, "scan", 10)
    node.create_subscription(TwistStamped, "cmd_vel", answers.append, 10)

    def exchange(count):
        while count:
            odometries.publish(odometry)
            scans.publish(scan)
            executor.spin_once(timeout_sec=0.5)
            count -= bool(answers)
            answers.clear()

    exchange(100)
    report(JOB["ticks"], lambda: exchange(JOB["ticks"]))


rclpy.init()
node, executor = (
    rclpy.create_node(JOB["role"], namespace=JOB["namespace"]),
    SingleThreadedExecutor(),
)
executor.add_node(node)
{"driver": driver, "robot": robot}[JOB["role"]]()
