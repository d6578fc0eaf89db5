"""The Python interface, and the estimate of a policy's values."""

import csv
import json
import math
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import td_robot
from td_robot import InputError, Scan
from td_robot.cli.main import main

EXAMPLES = Path(__file__).parents[1] / "examples"
ANGLES = np.linspace(0, math.tau, 360, endpoint=False)


@pytest.fixture(scope="module")
def cliff(tmp_path_factory):
    return td_robot.train("cliff", out=tmp_path_factory.mktemp("cliff"))["policy"]


@pytest.fixture(scope="module")
def seeker(tmp_path_factory):
    out = tmp_path_factory.mktemp("seeker")
    return td_robot.train("tb3_stage1", {"run.steps": 200_000}, out=out)["policy"]


def scan_of(ranges):
    return Scan(ranges, 0.0, math.tau / 360, 0.12, 3.5)


def room_scan(x_m, y_m, yaw_rad):
    """From within a round room of radius 2 m."""
    along = x_m * np.cos(ANGLES + yaw_rad) + y_m * np.sin(ANGLES + yaw_rad)
    return scan_of(np.sqrt(along**2 + 4 - x_m**2 - y_m**2) - along)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, td_robot; print({'numpy', 'numba', 'yaml', 'gymnasium'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "set()\n"
    assert all(getattr(td_robot, name).__name__ == name for name in td_robot.__all__)


def test_a_grid_policy_walks_the_edge(cliff):
    policy = td_robot.load_policy(cliff)
    assert [policy.act(state) for state in (36, *range(24, 36))] == [0, *[1] * 11, 2]
    for state in (-1, 48):
        with pytest.raises(InputError, match="from 0 to 47"):
            policy.act(state)
    with pytest.raises(InputError, match="call act"):
        policy.drive(room_scan(0, 0, 0), (0, 0, 0), (1, 0))


def test_a_lidar_policy_drives_a_robot_of_our_own_from_goal_to_goal(seeker):
    policy, (x_m, y_m, yaw_rad) = td_robot.load_policy(seeker), (0.5, 0.0, 0.0)
    for goal in ((-0.8, 0.6), (0.7, -0.9)):
        for _ in range(200):
            command = policy.drive(room_scan(x_m, y_m, yaw_rad), (x_m, y_m, yaw_rad), goal)
            if command.outcome != "running":
                break
            yaw_rad += command.angular_rad_s * policy.period_s
            x_m += command.linear_m_s * policy.period_s * math.cos(yaw_rad)
            y_m += command.linear_m_s * policy.period_s * math.sin(yaw_rad)
        assert command.outcome == "goal"
        assert math.dist((x_m, y_m), goal) <= 0.2
    for _ in range(10):
        command = policy.drive(room_scan(x_m, y_m, yaw_rad), (x_m, y_m, yaw_rad), goal)
    assert command == (0, 0, "clear", "goal")


def test_the_safety_filter_has_the_last_word(seeker):
    policy, here, goal = td_robot.load_policy(seeker), (0.0, 0.0, 0.0), (1.0, 0.0)
    policy_speed = policy.drive(room_scan(*here), here, goal).linear_m_s
    assert policy_speed > 0
    for ranges in (np.full(360, math.nan), [], np.zeros(360)):
        assert policy.drive(scan_of(ranges), here, goal)[:3] == (0, 0, "unusable_scan")
    assert policy.drive(room_scan(*here), (0, 0, math.inf), goal)[:3] == (0, 0, "bad_odometry")
    policy.reset()
    hemmed_in = [policy.drive(scan_of(np.full(360, 0.19)), here, goal) for _ in range(20)]
    assert max(command.linear_m_s for command in hemmed_in) < policy_speed / 2
    for _ in range(2):
        assert policy.drive(room_scan(*here), (0.0, 1.0, 0.0), goal)[:3] == (0, 0, "odometry_jump")
    policy.reset()
    assert policy.drive(room_scan(*here), here, goal).linear_m_s == policy_speed
    with pytest.raises(InputError, match="finite goal"):
        policy.drive(room_scan(*here), here)


def test_the_agent_learns_the_examples_corridor(capsys):
    runpy.run_path(str(EXAMPLES / "own_environment.py"))
    assert capsys.readouterr().out == ">" * 19 + "\n"


def test_the_agent_by_hand():
    given = {"learning.alpha": np.float32(0.5), "learning.gamma": 0.5}
    agent = td_robot.Agent(3, 1, given)
    agent.q[1] = 8
    assert agent.begin(0) == 0
    assert agent.step(np.int64(1), 2, truncated=True) is None
    agent.begin(2)
    agent.begin(1)  # drops the move from 2
    assert agent.step(0, 2.0, terminated=True) is None
    assert agent.q.ravel().tolist() == [3, 5, 0]


def test_the_agent_refuses_what_a_kernel_would_not_notice():
    agent = td_robot.Agent(3, 2)
    with pytest.raises(InputError, match="call begin"):
        agent.step(0, 0.0)
    agent.begin(0)
    with pytest.raises(InputError, match="from 0 to 2"):
        agent.step(3, 0.0)
    with pytest.raises(InputError, match="finite"):
        agent.step(1, math.nan)
    with pytest.raises(td_robot.RunError, match="diverged"):
        agent.step(1, 1e300)
    with pytest.raises(InputError, match=r"learning\.alpha"):
        td_robot.Agent(3, 2, {"learning.alfa": 0.1})


@pytest.mark.parametrize(
    ("lambda_", "trace"),
    [(0, "replacing"), (0.8, "replacing"), (0.8, "accumulating"), (0.8, "dutch")],
)
def test_estimated_values_match_the_exact_ones_under_slip(cliff, lambda_, trace):
    given = {"task.slip": 0.1, "reward.cliff": -5, "learning.gamma": 0.95}
    estimate = td_robot.estimate_values(
        cliff, given, lambda_=lambda_, trace=trace, alpha=0.1, episodes=50_000
    )
    often = estimate.visits > 20_000
    assert often.sum() >= 13
    np.testing.assert_allclose(estimate.weights[often], estimate.exact[often], atol=0.4)
    assert estimate.observed_return == pytest.approx(estimate.exact[36], abs=0.2)


def test_a_lidar_policys_estimate_is_what_it_really_earns(seeker):
    estimate = td_robot.estimate_values(seeker, episodes=2_000)
    assert estimate.exact is None
    assert estimate.start_value == pytest.approx(estimate.observed_return, rel=0.15)


def test_the_value_command_draws_and_saves_the_values(cliff, tmp_path, capsys):
    path = tmp_path / "values.csv"
    assert main(["value", cliff, "--lambda", "0.5", "--csv", str(path), "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert [result["start_value"], result["exact_start_value"]] == pytest.approx([-12, -12])
    assert "-11 -10  -9" in printed.err
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert float(rows[30]["estimate"]) == pytest.approx(-5)
    assert rows[0]["estimate"] == ""
    assert main(["value", cliff, "--csv", str(path)]) == 2
    assert main(["value", cliff, "--lambda", "2"]) == 2
