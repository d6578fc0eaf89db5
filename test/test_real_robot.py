"""The learner in real time, against a stand-in base: wiring, goals, the geofence and markers."""

import json
import math
import random
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from stand_in import ALWAYS_MOVING, StandInBase

pytestmark = pytest.mark.ros


@pytest.fixture
def status(ros):
    heard = ros.listen(DiagnosticArray, "/diagnostics")

    def newest():
        status = heard[-1].status[0] if heard else None
        return (
            {"message": status.message} | {v.key: v.value for v in status.values} if heard else {}
        )

    return newest


@pytest.mark.parametrize(
    "wiring",
    [
        {"kind": Twist, "command_qos": 10, "sensor_qos": 10},
        {"kind": TwistStamped, "command_qos": qos_profile_sensor_data, "skew_s": -7.0},
    ],
    ids=["Twist, reliable", "TwistStamped, best effort, skewed"],
)
def test_a_bare_learner_fits_the_base_and_moves_only_between_start_and_stop(
    ros, status, tmp_path, wiring
):
    base = StandInBase(ros.node, pose=(31.0, -12.0, 2.0), **wiring)
    # A scenario file can neither start the robot nor take it out of real time.
    (scenario := tmp_path / "eager.yaml").write_text(
        "extends: cliff\nrun: {autostart: true}\nsim: {clock: lockstep}"
    )
    ros.start("learner", str(scenario), {"run.out": str(tmp_path / "run")})
    ros.wait_for(lambda: status().get("reason") == "not_started")
    ros.spin(1.2)
    assert not base.commands
    assert ros.call("learner/start").success
    ros.wait_for(lambda: base.is_moving)
    if wiring["kind"] is TwistStamped:
        assert base.commands[-1].stamp_s == pytest.approx(base.clock_s(), abs=0.45)
    assert not ros.node.count_publishers(f"{ros.namespace}/initialpose")
    assert ros.call("learner/stop").success
    ros.wait_for(lambda: not base.is_moving and status()["reason"] == "stopped", 5)
    assert ros.call("learner/save").message == str(tmp_path / "run" / "policy.npz")


def test_the_mounting_comes_from_tf(ros, status, tmp_path):
    pytest.importorskip("tf2_msgs")
    base = StandInBase(ros.node)
    base.lidar_yaw, base.upside_down = math.pi / 2, True
    base.publish_transform("base_link", "laser", yaw=math.pi / 2, upside_down=True)
    base.ranges = lambda angle, wall: 0.15 if abs(angle) < 0.3 else wall
    straight = {"actions": [[0.1, 0], [0.2, 0]], "run.autostart": True, "run.out": str(tmp_path)}
    ros.start("learner", "wander", straight)
    ros.wait_for(
        lambda: status().get("reason") == "obstacle" and status()["lidar_mounting"] == "tf"
    )
    assert not base.is_moving
    base.ranges = lambda angle, wall: 0.15 if abs(angle) > math.pi - 0.3 else wall
    ros.wait_for(lambda: base.linear > 0)


def test_a_policy_drives_to_goals_in_the_map_and_refuses_others(ros, status, goal_policy):
    pytest.importorskip("tf2_msgs")
    base = StandInBase(ros.node, pose=(5.0, 5.0, 1.0), speed=3)
    base.publish_transform("map", "odom", x=10.0, yaw=math.pi / 2)
    goals = ros.node.create_publisher(PoseStamped, "goal_pose", 10)
    ros.start("learner", None, {"run.policy": goal_policy, "run.autostart": True})
    ros.wait_for(lambda: status().get("reason") == "no_goal" and goals.get_subscription_count())
    assert not any(command.moves for command in base.commands)

    def send(frame, x, y):
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = frame, x, y
        goals.publish(goal)

    send("warehouse", 1.0, 1.0)
    ros.wait_for(lambda: "no transform from its frame 'warehouse'" in status()["message"])
    send("odom", 5.0, 9.0)
    ros.wait_for(lambda: "outside the geofence" in status()["message"])
    send("map", 4.5, 6.0)  # (6, 5.5) in odom
    ros.wait_for(lambda: status()["episodes"] == "1" and not base.is_moving)
    assert math.dist((base.x, base.y), (6.0, 5.5)) < 0.25


def test_a_flood_of_scans_or_lost_ones_leave_the_rate_of_ticks_alone(ros, status, tmp_path):
    base, luck = StandInBase(ros.node, scan_hz=100), random.Random(0)
    ros.node.create_timer(0.01, lambda: setattr(base, "scans", luck.random() > 0.1))
    ros.start("learner", "wander", ALWAYS_MOVING | {"run.out": str(tmp_path)})
    ros.wait_for(lambda: base.is_moving)
    base.commands.clear()
    ros.wait_for(lambda: len(base.commands) > 10)
    stamps = [command.stamp_s for command in base.commands]
    assert (stamps[10] - stamps[0]) / 10 == pytest.approx(0.2, abs=0.04)


def test_a_real_time_simulator_is_driven_by_a_bare_learner(ros, status, tmp_path):
    settings = {"sim.speed": 10, "task.max_steps": 3, "run.episodes": 2}
    ros.start("simulator", "cliff", settings)
    learner = ros.start(
        "learner", "cliff", settings | {"run.autostart": True, "run.out": str(tmp_path)}
    )
    ros.wait_for(lambda: learner.process.poll() is not None)
    assert learner.process.returncode == 0
    assert len((tmp_path / "episodes.csv").read_text().splitlines()) == 3


def test_check_passes_a_sound_robot_and_moves_nothing(ros, check):
    pytest.importorskip("tf2_msgs")
    base = StandInBase(ros.node, kind=Twist)
    base.publish_transform("base_link", "laser", x=0.1)
    assert check()["problems"] == [] and not base.commands


def test_check_names_each_fault_and_its_fix(ros, check):
    pytest.importorskip("tf2_msgs")
    picky = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    base = StandInBase(ros.node, kind=Twist, command_qos=picky, skew_s=3.0)
    base.ranges = lambda *_: math.inf
    ros.node.create_publisher(Twist, "cmd_vel", picky)
    result = check("--set=robot.cmd_vel_type=twist_stamped")
    assert not result["ok"]
    for fault, fix in [
        ("clock skew", "chrony"),
        ("dead lidar", "spins"),
        ("missing transform", "robot_state_publisher"),
        ("type mismatch", "auto"),
        ("QoS mismatch", "volatile"),
        ("rival publisher", "twist_mux"),
    ]:
        assert any(p.startswith(fault) and fix in p for p in result["problems"]), result
    missing = check("--set=robot.odom_topic=wheels", "--seconds=5")["problems"][0]
    assert "wheels is missing" in missing and f"{ros.namespace}/odom" in missing


@pytest.fixture
def check(ros):
    def run(*words):
        command = [sys.executable, "-m", "td_robot.cli.main", "check", "--json", "--seconds=30"]
        with subprocess.Popen(
            [*command, "--namespace", ros.namespace, *words], stdout=subprocess.PIPE
        ) as process:
            try:
                ros.wait_for(lambda: process.poll() is not None)
            finally:
                process.kill()
            result = json.loads(process.stdout.read())
        assert process.returncode == (0 if result["ok"] else 1)
        return result

    return run


def test_watching_teleop_on_the_cliff_publishes_no_motion_and_reaches_the_goal(
    ros, status, td, tmp_path
):
    base, teleop = (
        StandInBase(ros.node, kind=Twist, speed=4),
        ros.node.create_publisher(Twist, "cmd_vel", 10),
    )
    base.room_m = 6.0
    learner = ros.start(
        "learner", "cliff", {"run.mode": "watch", "run.episodes": 1, "run.out": "seen"}
    )
    ros.wait_for(lambda: int(status().get("ticks", 0)))
    assert ros.node.count_publishers(f"{ros.namespace}/cmd_vel") == 1

    def has_reached(x, y):
        command, error = (
            Twist(),
            math.remainder(math.atan2(y - base.y, x - base.x) - base.yaw, math.tau),
        )
        command.linear.x, command.angular.z = (
            0.2 * (abs(error) < 0.2),
            min(max(1.5 * error, -1.0), 1.0),
        )
        teleop.publish(command)
        return math.dist((x, y), (base.x, base.y)) < 0.06 or learner.process.poll() is not None

    for corner in [(0.0, 0.3), (3.3, 0.3), (3.3, 0.0)]:
        ros.wait_for(lambda corner=corner: has_reached(*corner))
    ros.wait_for(lambda: learner.process.poll() == 0)
    assert td("evaluate", "seen")["success_rate"] == 1
