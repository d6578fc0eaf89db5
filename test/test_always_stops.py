"""A base without a time-out of its own gets a zero command within half a second of any failure."""

import math
import os
import signal
import subprocess
import sys
import time

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped
from stand_in import ALWAYS_MOVING, StandInBase
from std_msgs.msg import Bool

from td_robot.nodes.wiring import LATCHED

pytestmark = pytest.mark.ros
DEADLINE_S = 0.5
ENDING = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
VIA_GUARD = {"cmd_vel": "cmd_vel_raw"}


@pytest.fixture
def base(ros):
    return StandInBase(ros.node)


@pytest.fixture
def settings(tmp_path):
    return ALWAYS_MOVING | {"run.out": str(tmp_path / "run")}


@pytest.fixture
def says(ros):
    """Waits until the newest diagnostic gives a reason."""
    heard = ros.listen(DiagnosticArray, "/diagnostics")
    return lambda reason: ros.wait_for(
        lambda: heard and heard[-1].status[0].values[0].value == reason, 20
    )


def delay_until_stopped(ros, base, fail):
    """`fail` may return the moment from which the failure counts."""
    ros.wait_for(lambda: base.is_moving)
    since_s = time.monotonic()
    since_s = fail() or since_s
    ros.spin(0.6)
    ros.wait_for(lambda: not base.is_moving, 5)
    return base.stop_delay_s(since_s)


@pytest.mark.parametrize("number", ENDING, ids=lambda number: number.name)
def test_a_signalled_learner_stops_the_base_by_itself_and_saves(
    ros, base, settings, tmp_path, number
):
    learner = ros.start("learner", "wander", settings)
    assert delay_until_stopped(ros, base, lambda: learner.process.send_signal(number)) < DEADLINE_S
    assert learner.process.wait(20) == 0, learner.output()
    assert (tmp_path / "run" / "policy.npz").exists()


@pytest.mark.parametrize("number", ENDING, ids=lambda number: number.name)
def test_a_signal_to_the_whole_process_group_stops_the_base(ros, base, tmp_path, number):
    common = [sys.executable, "-m"], ["--ros-args", "-r", f"__ns:={ros.namespace}"]
    guard = subprocess.Popen(
        [*common[0], "td_robot.nodes", "guard", *common[1]], preexec_fn=os.setpgrp
    )
    learner = subprocess.Popen(
        [
            *common[0],
            "td_robot.nodes",
            "learner",
            *common[1],
            *learner_arguments(tmp_path),
            "-r",
            "cmd_vel:=cmd_vel_raw",
        ],
        preexec_fn=lambda: os.setpgid(0, guard.pid),
    )
    try:
        assert delay_until_stopped(ros, base, lambda: os.killpg(guard.pid, number)) < DEADLINE_S
        assert (guard.wait(20), learner.wait(20)) == (0, 0)
    finally:
        for process in (guard, learner):
            process.kill()
            process.wait()


def learner_arguments(tmp_path):
    parameters = {
        "scenario": "wander",
        "actions": f"'{ALWAYS_MOVING['actions']}'",
        "run.autostart": "true",
        "run.out": tmp_path / "run",
    }
    return [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]


def test_an_exception_in_the_learner_stops_the_base(ros, base, tmp_path):
    program = (
        "import signal; from td_robot.nodes.learner import Telemetry, main; "
        "signal.signal(signal.SIGUSR1, lambda *_: setattr(Telemetry, 'is_due', lambda *_: 1 / 0)); "
        "main()"
    )
    command = [sys.executable, "-c", program, "--ros-args", "-r", f"__ns:={ros.namespace}"]
    learner = subprocess.Popen(
        [*command, *learner_arguments(tmp_path)], stderr=subprocess.PIPE, text=True
    )
    try:
        assert (
            delay_until_stopped(ros, base, lambda: learner.send_signal(signal.SIGUSR1)) < DEADLINE_S
        )
        assert "ZeroDivisionError" in learner.communicate(timeout=20)[1]
    finally:
        learner.kill()
        learner.communicate()


def test_the_guard_stops_the_base_when_the_learner_freezes_or_is_killed(ros, base, settings):
    ros.start("guard")
    learner = ros.start("learner", "wander", settings, remaps=VIA_GUARD).process
    assert delay_until_stopped(ros, base, lambda: learner.send_signal(signal.SIGSTOP)) < DEADLINE_S
    learner.send_signal(signal.SIGCONT)
    assert delay_until_stopped(ros, base, learner.kill) < DEADLINE_S


def test_failing_sensors_stop_the_base_until_they_are_back(ros, base, settings, says):
    ros.start("learner", "wander", settings)

    def silence(sensor, last):
        setattr(base, sensor, False)
        return getattr(base, last)

    assert delay_until_stopped(ros, base, lambda: silence("scans", "last_scan_s")) < DEADLINE_S
    says("stale_scan")
    base.scans = True
    assert delay_until_stopped(ros, base, lambda: silence("odometry", "last_odom_s")) < DEADLINE_S
    says("stale_odometry")
    base.odometry = True
    for invalid in (0.0, math.nan, math.inf):
        dead = lambda value=invalid: setattr(base, "ranges", lambda *_: value)  # noqa: E731
        assert delay_until_stopped(ros, base, dead) < DEADLINE_S
        says("unusable_scan")
        base.ranges = None
    ros.wait_for(lambda: base.is_moving)


def test_estop_and_an_odometry_jump_hold_until_start(ros, base, settings, says):
    ros.start("guard")
    ros.start("learner", "wander", settings, remaps=VIA_GUARD)
    estop = ros.node.create_publisher(Bool, "estop", 10)
    assert delay_until_stopped(ros, base, lambda: estop.publish(Bool(data=True))) < DEADLINE_S
    says("estop")
    assert not ros.call("learner/start").success
    estop.publish(Bool(data=False))
    says("estop_released")
    base.commands.clear()
    ros.spin(0.7)
    assert not any(command.moves for command in base.commands)
    assert ros.call("learner/start").success
    assert delay_until_stopped(ros, base, lambda: setattr(base, "x", base.x + 1.0)) < DEADLINE_S
    says("odometry_jump")
    assert ros.call("learner/start").success
    ros.wait_for(lambda: base.is_moving)


def test_an_estop_latched_earlier_keeps_an_autostarted_learner_still(ros, base, settings, says):
    ros.node.create_publisher(Bool, "estop", LATCHED).publish(Bool(data=True))
    ros.start("learner", "wander", settings)
    ros.wait_for(lambda: ros.node.count_subscribers(f"{ros.namespace}/scan"))
    says("estop")
    ros.spin(1.2)
    assert not any(command.moves for command in base.commands)


def test_the_guard_alone_converts_types_obeys_estop_and_ends_with_zero(ros):
    base = StandInBase(ros.node, kind=Twist)
    base.linear = 0.2  # left over from a guard that was killed
    guard = ros.start("guard").process
    ros.wait_for(lambda: not base.is_moving)
    raw, wanted = ros.node.create_publisher(TwistStamped, "cmd_vel_raw", 10), TwistStamped()
    wanted.twist.linear.x = 0.05
    ros.node.create_timer(0.05, lambda: raw.publish(wanted))
    estop = ros.node.create_publisher(Bool, "estop", 10)
    ros.wait_for(lambda: estop.get_subscription_count())
    assert delay_until_stopped(ros, base, lambda: estop.publish(Bool(data=True))) < DEADLINE_S
    estop.publish(Bool(data=False))
    ros.spin(0.5)
    assert not base.is_moving, "a sender that never stopped must not restart the base"
    wanted.twist.linear.x = 0.0
    ros.spin(0.3)
    wanted.twist.linear.x = 0.05
    not_finite = lambda: setattr(wanted.twist.angular, "z", math.nan)  # noqa: E731
    assert delay_until_stopped(ros, base, not_finite) < DEADLINE_S
    wanted.twist.angular.z = 0.0
    assert delay_until_stopped(ros, base, guard.terminate) < DEADLINE_S
    assert guard.wait(20) == 0
