"""The simulated base against closed-form motion, and driven grids against the cell model."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from td_robot.base.jit import COMPILED
from td_robot.base.streams import below, new_stream, normal, uniform
from td_robot.control.scene import open_scene
from td_robot.sim.robot import advance, command, place
from td_robot.sim.simulator import new_simulator, take_scan
from td_robot.training.drivers import CellDriver, RobotDriver

quick = settings(derandomize=True, deadline=None, max_examples=20)
INSTANT = {"robot.linear_accel_m_s2": 1000, "robot.angular_accel_rad_s2": 1000}


def simulator(overrides, scenario="tb3_stage1"):
    scene = open_scene(scenario, overrides)
    return new_simulator(scene.settings, scene.world, scene.start)


def drive(base, linear, angular, ticks):
    for _ in range(ticks):
        command(base, linear, angular)
        advance(base, 200_000_000)


def test_the_streams_are_splitmix64():
    stream = np.array([1234567], np.uint64)  # the reference outputs begin 6457827717110365317
    assert uniform(stream) == (6457827717110365317 >> 11) / 2**53
    draws = new_stream(0, "agent")
    assert np.bincount([below(draws, 4) for _ in range(4000)]) == pytest.approx([1000] * 4, abs=100)
    assert np.std([normal(draws) for _ in range(4000)]) == pytest.approx(1, abs=0.05)
    assert new_stream(0, "agent") != new_stream(0, "task") != new_stream(1, "task")


@quick
@given(linear=st.floats(-0.2, 0.2), angular=st.floats(0.1, 2.5))
def test_a_steady_command_follows_its_circle(linear, angular):
    base = simulator(INSTANT).base
    drive(base, linear, angular, 10)
    radius = linear / angular
    expected = radius * math.sin(2 * angular), radius * (1 - math.cos(2 * angular))
    assert (base.truth.x_m, base.truth.y_m) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("timeout_s", "distance_m"), [(0.5, 0.1), (0, 0.4)])
def test_a_command_expires_unless_the_base_has_no_time_out(timeout_s, distance_m):
    base = simulator(INSTANT | {"sim.command_timeout_s": timeout_s}).base
    command(base, 0.2, 0.0)
    advance(base, 2 * 10**9)
    assert base.truth.x_m == pytest.approx(distance_m, abs=1e-4)


def test_a_fast_small_robot_cannot_tunnel_through_a_thin_wall(tmp_path):
    (world := tmp_path / "wall.yaml").write_text(
        "bounds_m: [-9, -9, 9, 9]\nstart: {at_m: [0, 0]}\n"
        "boxes: [{at_m: [1, 0], size_m: [0.002, 8]}]"
    )
    tiny = {"robot.radius_m": 0.02, "task.collision_radius_m": 0, "robot.max_linear_m_s": 10}
    base = simulator(INSTANT | tiny | {"world.file": str(world)}).base
    drive(base, 10.0, 0.0, 3)
    assert 0.96 < base.truth.x_m <= 0.979 and base.wheels.touching
    drive(base, -1.0, 0.0, 1)
    assert base.truth.x_m < 0.8 and not base.wheels.touching


def test_flaws_are_drawn_afresh_for_each_episode_within_their_bounds():
    flawed = simulator(INSTANT | {"sim.wheel_slip": 0.2, "sim.dropout": 0.5, "lidar.beams": 400})
    base, shares, lost = flawed.base, [], []
    for _ in range(40):
        place(base, 0.0, 0.0, 0.0, 1.0)
        drive(base, 0.2, 0.0, 5)
        take_scan(flawed)
        shares.append(base.truth.x_m / base.odom.x_m)
        lost.append(np.isnan(flawed.ranges).mean())
    assert 0.8 <= min(shares) < 0.83 and 0.97 < max(shares) <= 1.0
    assert min(lost) < 0.1 and 0.4 < max(lost) < 0.56


def test_range_noise_has_its_standard_deviation():
    exact, noisy = (simulator({"sim.range_noise_m": s, "lidar.beams": 4000}) for s in (0, 0.01))
    take_scan(exact), take_scan(noisy)
    assert np.std(noisy.ranges - exact.ranges) == pytest.approx(0.01, rel=0.05)


@quick
@given(
    middle=st.text("...#C", min_size=10, max_size=10),
    profile=st.sampled_from(
        ["turtlebot3_burger", "turtlebot3_waffle", "turtlebot4", "diff_drive_controller"]
    ),
    teleport=st.booleans(),
)
def test_driving_a_grid_gives_the_cell_models_table(tmp_path_factory, middle, profile, teleport):
    (world := tmp_path_factory.mktemp("grid") / "grid.txt").write_text(
        f"S.....\n{middle[:5]}.\n{middle[5:]}G"
    )
    overrides = {"world.file": str(world), "robot.profile": profile, "run.teleport": teleport}
    scene = open_scene("cliff", overrides | {"task.slip": 0.2, "run.steps": 400})
    cells, robot = CellDriver(scene), RobotDriver(scene)
    for driver in (cells, robot):
        driver.begin(set())
        driver.advance(200_000)
    assert robot.learner.tally.steps == 400 and robot.referee.contacts == 0
    assert np.array_equal(cells.learner.agent.q, robot.learner.agent.q)


@pytest.mark.skipif(not COMPILED, reason="there is no numba to compare with")
def test_training_without_numba_gives_the_same_bits(td, tmp_path):
    from td_robot.learning.agent import ALGORITHMS

    flaws = ["sim.dropout=0.1", "sim.odom_drift=0.05", "sim.command_delay_s=0.1"]
    runs = [["cliff", f"learning.algorithm={name}", "task.slip=0.1"] for name in ALGORITHMS]
    runs += [
        [
            "cliff",
            "exploration.strategy=softmax",
            "learning.alpha=1/n^0.7",
            "learning.planning_steps=3",
        ]
    ]
    runs += [["tb3_stage4", *flaws], ["tb3_stage3"]]

    def arguments(side, number):
        scenario, *changes = runs[number]
        return [
            "train",
            scenario,
            f"--out={side}{number}",
            *(f"--set={c}" for c in [*changes, "run.steps=1000"]),
        ]

    program = (
        "import sys; sys.modules['numba'] = None\nfrom td_robot.cli.main import main\n"
        + "".join(
            f"assert main({[*arguments('plain', number), '--no-report']}) == 0\n"
            for number in range(len(runs))
        )
    )
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ, capture_output=True)
    for number in range(len(runs)):
        q = np.load(td(*arguments("compiled", number))["policy"])["q"]
        assert q.tobytes() == np.load(tmp_path / f"plain{number}" / "policy.npz")["q"].tobytes()
