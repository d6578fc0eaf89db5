"""Recordings through the tick: two real robots, each bag format, and learning from teleop."""

import itertools
import math

import numpy as np
import pytest

pytest.importorskip("rosbags")

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from td_robot.control.pilot import Pilot
from td_robot.control.scene import open_scene
from td_robot.sensing.reading import out_of
from td_robot.training.replay import played

ROUTE = [(0, 0.3), *((0.3 * column, 0.3) for column in range(1, 12)), (3.3, 0.0)]


def write_bag(path, samples, storage):
    """`samples` are x, y, yaw and the command's linear and angular velocity, at 10 Hz."""
    store = get_typestore(Stores.ROS1_NOETIC if storage == "ros1" else Stores.ROS2_JAZZY)

    def make(name, *fields):
        package = {
            "Time": "builtin_interfaces",
            "Header": "std_msgs",
            "Odometry": "nav_msgs",
            "LaserScan": "sensor_msgs",
        }
        return store.types[f"{package.get(name, 'geometry_msgs')}/msg/{name}"](*fields)

    if storage == "ros1":
        writer, serialize = rosbag1.Writer(path := path.with_suffix(".bag")), store.serialize_ros1
    else:
        writer = rosbag2.Writer(
            path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
        serialize = store.serialize_cdr
    with writer:
        connections = {}
        for index, (x, y, yaw, linear, angular) in enumerate(samples):
            time_ns = (1000 + index) * 10**8
            header = make(
                "Header", *[0] * (storage == "ros1"), make("Time", *divmod(time_ns, 10**9)), ""
            )
            pose = make(
                "Pose",
                make("Point", x, y, 0),
                make("Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)),
            )
            twist = make("Twist", make("Vector3", linear, 0, 0), make("Vector3", 0, 0, angular))
            sure = np.zeros(36)
            ranges = np.full(36, 2.0, np.float32)
            messages = {
                "/robot/cmd_vel": twist,
                "/robot/odom": make(
                    "Odometry",
                    header,
                    "base",
                    make("PoseWithCovariance", pose, sure),
                    make("TwistWithCovariance", twist, sure),
                ),
                "/robot/scan": make(
                    "LaserScan", header, 0, 6.109, math.tau / 36, 0, 0.1, 0.1, 8, ranges, ranges[:0]
                ),
            }
            for order, (topic, message) in enumerate(messages.items()):
                if topic not in connections:
                    connections[topic] = writer.add_connection(
                        topic, message.__msgtype__, typestore=store
                    )
                writer.write(
                    connections[topic], time_ns + order, serialize(message, message.__msgtype__)
                )
    return path


def straight(count):
    return [(0.02 * index, 0.0, 0.0, 0.2, 0.0) for index in range(count)]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_each_format_replays_and_a_jump_is_a_stop(td, tmp_path, goal_policy, storage):
    bag = write_bag(tmp_path / "drive", straight(40) + straight(40), storage)
    result = td("replay", bag, "--policy", goal_policy)
    assert (result["scans"], result["stop_reasons"]) == (80, {"odometry_jump": 1})
    assert result["decisions"] == 40 - 3  # none before the first goal, at the jump, or just after


def test_unseen_share_tells_a_policy_that_has_seen_nothing_like_it(td, tmp_path):
    bag = write_bag(tmp_path / "drive", straight(40), "mcap")
    features = "{near: {kind: nearest, edges: [1.9]}}"  # only the middle of stage 1 is that clear
    for world, share in (("tb3_stage2", 1.0), ("tb3_stage1", 0.0)):
        policy = td("train", world, features=features, run__steps=20_000)["policy"]
        assert td("replay", bag, "--policy", policy)["unseen_share"] == share


def test_what_is_no_bag_is_refused(td, tmp_path, goal_policy):
    (tmp_path / "broken.bag").write_text("not a bag")
    assert "broken.bag is damaged or not a bag" in td(
        "replay", "broken.bag", "--policy", goal_policy, code=2
    )
    assert "there is no bag" in td("replay", "nowhere", "--policy", goal_policy, code=2)


def test_a_real_recording_replays_without_a_needless_stop(td, real_bag, goal_policy):
    result = td("replay", real_bag, "--policy", goal_policy)
    assert result["scans"] in (185, 549) and result["decisions"] > 0.55 * result["scans"]
    assert set(result["stop_reasons"]) <= {"obstacle"} and result["stops"] <= 2
    assert result["lidar_mounting"] == "tf"


def test_real_obstacles_are_on_the_correct_side(real_bag, goal_policy):
    """A still room stays put in odometry as the robot moves, but only if we read it right."""
    pilot = Pilot(open_scene(None, {"run.policy": goal_policy, "safety.geofence_m": 0}))
    reading, views = pilot.controller.reading, {}
    for _ in played(pilot, str(real_bag), ("odom", "scan")):
        seen = reading.squares[: reading.lidar.beams] < 9
        points = (reading.xs + 1j * reading.ys)[: reading.lidar.beams][seen]
        views[pilot.ticks] = (
            complex(*out_of(reading.odom, 0.0, 0.0)),
            complex(reading.odom.cos, reading.odom.sin),
            points,
        )

    def mismatch_m(reinterpret):
        clouds = [
            at + turn * reinterpret(points) for at, turn, points in views.values() if len(points)
        ][::25]
        pairs = itertools.pairwise(clouds)
        return np.mean([np.median(np.abs(a[:, None] - b).min(axis=1)) for a, b in pairs])

    wrong = [mismatch_m(other) for other in (np.conj, np.negative, lambda points: 1j * points)]
    assert mismatch_m(lambda points: points) < min(0.1, min(wrong) / 2)


def test_watching_a_drive_along_the_cliff_gives_a_policy_that_reaches_the_goal(td, tmp_path):
    stops = np.array([(0, 0), (0.3, 0), (0, 0), *ROUTE])  # the driver falls off once, and backs out
    path = np.concatenate([np.linspace(a, b, 15) for a, b in itertools.pairwise(stops)])
    bag = write_bag(tmp_path / "teleop", [(7 + x, 2 + y, 0.0, 0.2, 0.0) for x, y in path], "mcap")
    result = td("watch", "cliff", bag)
    assert (result["steps"], result["episodes"], result["return"]) == (14, 1, -112)
    assert td("evaluate", result["policy"])["mean_return"] == -12


def test_watching_maps_commands_to_the_nearest_action(td, tmp_path):
    samples = [(x, y, yaw, 0.17, -0.1) for x, y, yaw, _, _ in straight(41)] + [
        (0.8, 0, 0, 0, 0)
    ] * 20
    bag = write_bag(tmp_path / "teleop", samples, "mcap")
    saved = np.load(
        td(
            "watch",
            "wander",
            bag,
            actions="[[0, 1], [0.2, 0], [0.2, -1]]",
            features="{n: {kind: nearest, edges: [1]}}",
        )["policy"]
    )
    assert saved["visits"].tolist() == [[0, 0, 0], [0, 20, 0]]
    assert saved["q"][1].argmax() == 1


@pytest.mark.ros
def test_a_real_recording_on_topics_drives_the_node_without_a_fault(request, real_bag, goal_policy):
    pytest.importorskip("tf2_msgs")
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import Twist
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import LaserScan
    from tf2_msgs.msg import TFMessage

    from td_robot.nodes.wiring import LATCHED

    ros = request.getfixturevalue("ros")
    kinds = {"/odom": (Odometry, 10), "/scan": (LaserScan, 10), "/tf_static": (TFMessage, LATCHED)}
    outs = {
        topic: ros.node.create_publisher(kind, topic[1:], qos)
        for topic, (kind, qos) in kinds.items()
    }
    commands, heard = ros.listen(Twist, "cmd_vel"), ros.listen(DiagnosticArray, "/diagnostics")
    settings = {
        "run.policy": goal_policy,
        "run.autostart": True,
        "task.goals": "drawn",
        "safety.geofence_m": 0,
    }
    ros.start("learner", None, settings)
    ros.wait_for(lambda: commands and outs["/scan"].get_subscription_count())
    with AnyReader([real_bag], default_typestore=get_typestore(Stores.LATEST)) as bag:
        last_ns = bag.start_time
        for connection, time_ns, data in bag.messages(
            [c for c in bag.connections if c.topic in outs]
        ):
            ros.spin((time_ns - last_ns) * 1e-9 / 8)
            last_ns = time_ns
            outs[connection.topic].publish(bytes(data))
    statuses = [{v.key: v.value for v in message.status[0].values} for message in heard]
    driving = [status for status in statuses if int(status["ticks"])]
    assert {status["reason"] for status in driving} <= {"clear", "obstacle"}
    assert int(driving[-1]["ticks"]) > 100 and driving[-1]["lidar_mounting"] == "tf"
    assert sum(bool(c.linear.x or c.angular.z) for c in commands) > 100
