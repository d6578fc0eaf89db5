"""The nodes drive a robot in MuJoCo, which shares no code with our simulator."""

import importlib
import math
from pathlib import Path

import pytest

from td_robot.training.trainer import train, training_scene

pytest.importorskip("mujoco")
BENCHMARKS = Path(__file__).parents[1] / "benchmarks"

# Simulated time stands still while a busy computer holds up the test; the watchdog's does not.
PATIENT = {"safety.sensor_timeout_s": 30}


@pytest.fixture
def physics(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("mujoco_robot")


@pytest.fixture
def trials(physics):
    pytest.importorskip("tf2_msgs")
    pytest.importorskip("numba", reason="training a policy takes too long without numba")
    return importlib.import_module("mujoco_trials")


def trained(scenario, folder):
    return train(training_scene(scenario, {"run.out": str(folder)}))["policy"]


def test_a_wall_stops_the_robot_and_its_wheels_slip(physics):
    robot = physics.Burger(physics.Room(0.5), physics.Pose(0.0, 0.0, 0.0), seed=0)
    start = robot.odometry
    assert robot.scan()[[0, 90, 180]] == pytest.approx([0.532, 0.5, 0.468], abs=0.04)
    robot.command(0.2, 0.0)
    robot.advance(1.0)
    assert (robot.truth.x_m, robot.contacts) == (pytest.approx(0.2, abs=0.02), 0)
    robot.advance(9.0)
    assert robot.contacts and robot.truth.x_m < 0.5
    assert math.dist(start[:2], robot.odometry[:2]) > robot.truth.x_m + 0.05


@pytest.mark.ros
@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_stage_2_policy_reaches_goals_without_contact(trials, ros, tmp_path):
    result = trials.reach_goals(ros, trained("tb3_stage2", tmp_path), 5, trials.LOCALISED | PATIENT)
    assert (len(result.steps), result.missed_by_m) == (5, [])
    assert result.robot.contacts == 0
    assert result.robot.least_clearance_m > 0.15


@pytest.mark.ros
@pytest.mark.slow
@pytest.mark.timeout(300)
def test_the_robot_drives_home_after_falls_and_goals(trials, ros, tmp_path):
    result = trials.walk_cliff(ros, trained("cliff", tmp_path), 1, PATIENT)
    assert any(result.falls)
    assert result.falls == result.reported_falls
    assert result.robot.contacts == 0
