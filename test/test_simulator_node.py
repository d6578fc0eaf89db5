"""The simulator as any ROS program meets it."""

import itertools
import math

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.qos import ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from td_robot.nodes.wiring import LATCHED

pytestmark = pytest.mark.ros
EXACT = {"sim.range_noise_m": 0, "lidar.beams": 40}


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


def test_names_types_qos_frames_and_map(ros):
    odom, scan = ros.simulator("tb3_stage2", EXACT).reading
    inside = ros.namespace

    def topics(of_node):
        return {name: kind for name, (kind,) in of_node("simulator", inside)}

    expected = {
        f"{inside}/odom": "nav_msgs/msg/Odometry",
        f"{inside}/scan": "sensor_msgs/msg/LaserScan",
        f"{inside}/map": "nav_msgs/msg/OccupancyGrid",
        "/clock": "rosgraph_msgs/msg/Clock",
    }
    maps = ros.listen(OccupancyGrid, "map", LATCHED)
    ros.wait_for(lambda: maps and "simulator" in ros.node.get_node_names())
    ros.wait_for(
        lambda: expected.items() <= topics(ros.node.get_publisher_names_and_types_by_node).items()
    )
    published = topics(ros.node.get_publisher_names_and_types_by_node)
    assert {name for name in published if not name.startswith(inside)} == {
        "/clock",
        "/rosout",
        "/parameter_events",
    }
    ros.wait_for(lambda: len(topics(ros.node.get_subscriber_names_and_types_by_node)) == 2)
    assert topics(ros.node.get_subscriber_names_and_types_by_node) == {
        f"{inside}/cmd_vel": "geometry_msgs/msg/TwistStamped",
        f"{inside}/initialpose": "geometry_msgs/msg/PoseWithCovarianceStamped",
    }
    (publisher,) = ros.node.get_publishers_info_by_topic(f"{inside}/scan")
    assert publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
    assert (odom.header.frame_id, odom.child_frame_id, scan.header.frame_id) == (
        "odom",
        "base_footprint",
        "base_scan",
    )
    assert scan.header.stamp == odom.header.stamp
    # The wall ahead is at x = 2.35, and the lidar sits 0.032 behind the base.
    assert scan.ranges[0] == pytest.approx(2.382, abs=1e-6)
    assert scan.ranges[20] == pytest.approx(2.318, abs=1e-6)
    info = maps[0].info

    def cell(x, y):
        row, column = (
            int((at - origin) / info.resolution)
            for at, origin in ((y, info.origin.position.y), (x, info.origin.position.x))
        )
        return maps[0].data[row * info.width + column]

    assert (maps[0].header.frame_id, cell(0, 0), cell(1, 1), cell(-1, 1)) == ("map", 0, 100, 100)


def test_lockstep_advances_once_for_each_stamp_and_its_clock_never_goes_back(ros):
    robot = ros.simulator("tb3_stage1", EXACT)
    clocks = ros.listen(Clock, "/clock")
    ros.wait_for(lambda: clocks)
    first = robot.reading.odom
    after = robot.step(0.2).odom
    # 0.08 s of acceleration at 2.5 m/s2 cover 0.008 m, and the other 0.12 s cover 0.024 m.
    assert after.pose.pose.position.x == pytest.approx(0.032)
    assert seconds(after.header.stamp) - seconds(first.header.stamp) == pytest.approx(0.2)

    odoms, duplicate = ros.listen(Odometry, "odom"), TwistStamped(header=first.header)
    duplicate.twist.linear.x = 0.2
    commands = ros.node.create_publisher(TwistStamped, "cmd_vel", 10)
    ros.wait_for(lambda: commands.publish(duplicate) or len(odoms) > 5)
    assert {seconds(odom.header.stamp) for odom in odoms} == {seconds(after.header.stamp)}

    assert robot.step(9.0).odom.twist.twist.linear.x == 0.21  # the speed limit
    placed = robot.place(1.0, -0.5, math.pi / 2).odom.pose.pose
    assert (placed.position.x, placed.position.y) == (1.0, -0.5)
    assert placed.orientation.z == pytest.approx(math.sqrt(0.5))
    assert ros.call("simulator/reset").success
    ros.wait_for(lambda: odoms[-1].pose.pose.position.x == 0.0)
    ros.wait_for(lambda: clocks[-1].clock == odoms[-1].header.stamp)
    times = [seconds(message.clock) for message in clocks]
    assert times == sorted(times) and times[-1] == pytest.approx(times[0] + 0.8)


def test_tf_stays_in_the_namespace_and_gives_the_mounting(ros):
    TFMessage = pytest.importorskip("tf2_msgs.msg").TFMessage
    robot = ros.simulator("tb3_stage1", EXACT | {"robot.profile": "turtlebot4"})
    moving, static = ros.listen(TFMessage, "tf"), ros.listen(TFMessage, "tf_static", LATCHED)
    scan = robot.place(1.0, 0.5).scan
    ros.wait_for(
        lambda: static and moving and moving[-1].transforms[0].header.stamp == scan.header.stamp
    )
    links = {
        (t.header.frame_id, t.child_frame_id): t.transform
        for t in [*moving[-1].transforms, *static[0].transforms]
    }
    assert list(links) == [
        ("map", "odom"),
        ("odom", "base_footprint"),
        ("base_footprint", "base_link"),
        ("base_link", "base_scan"),
    ]
    assert links["odom", "base_footprint"].translation.x == 1.0
    assert links["base_link", "base_scan"].rotation.z == pytest.approx(math.sqrt(0.5))
    assert scan.ranges[0] == pytest.approx(2.35 - 0.5)  # beam 0 points to the robot's left
    assert not ros.node.count_publishers("/tf")


def test_real_time_takes_plain_twist_at_its_speed_and_times_out(ros):
    settings = EXACT | {"sim.speed": 4, "lidar.rate_hz": 10}
    simulator = ros.start("simulator", "tb3_stage1", settings)
    odoms, scans = ros.listen(Odometry, "odom"), ros.listen(LaserScan, "scan")
    teleop, forward = ros.node.create_publisher(Twist, "cmd_vel", 10), Twist()
    forward.linear.x = 0.1
    ros.wait_for(
        lambda: teleop.publish(forward) or (odoms and odoms[-1].twist.twist.linear.x == 0.1)
    )
    ros.wait_for(lambda: len(scans) > 8 and odoms[-1].twist.twist.linear.x == 0.0)
    gaps = [seconds(b.header.stamp) - seconds(a.header.stamp) for a, b in itertools.pairwise(scans)]
    assert gaps[-5:] == pytest.approx([0.1] * 5)
    assert simulator.stop() == 0


@pytest.mark.parametrize("node", ["simulator", "learner"])
def test_a_bad_parameter_ends_the_node_with_one_message(ros, node):
    process = ros.start(node, "cliff", {"learning.gama": 1})
    assert process.process.wait(60) == 2
    assert (
        process.output().strip().endswith("unknown key learning.gama; did you mean learning.gamma?")
    )
