"""The safety filter and the reading of scans, through the pilot that nodes and bags use."""

import math
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from messages import odometry, scan

from td_robot.base import outcomes
from td_robot.base.jit import COMPILED
from td_robot.control.pilot import Pilot
from td_robot.control.real_time import RealTime
from td_robot.control.scene import open_scene
from td_robot.learning.agent import NO_ACTION
from td_robot.safety import reasons
from td_robot.sensing.transforms import Transforms
from td_robot.training.drivers import RobotDriver

quick = settings(derandomize=True, deadline=None, max_examples=25)


class Bench:
    """A pilot whose every action is the same velocity, fed one reading each 0.2 s."""

    def __init__(self, linear=0.2, angular=0.0, scenario="tb3_stage1", **changes):
        fixed = {"actions": [[linear, angular]] * 2, "task.collision_radius_m": 0, "lidar.x_m": 0}
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        overrides = {"run.autostart": True} | fixed | changes
        self.pilot, self.time_s = Pilot(open_scene(scenario, overrides)), 100.0

    def tick(self, ranges=lambda angle: 2.0, pose=(0.0, 0.0, 0.0), wait_s=0.2, **layout):
        self.time_s += wait_s
        self.pilot.tick(odometry(self.time_s, *pose), scan(self.time_s, ranges, **layout))
        return self.pilot.command[0], reasons.NAMES[self.pilot.reason]


def ahead(value, otherwise=2.0):
    return lambda angle: value if abs(angle) < 0.2 else otherwise


def test_speed_is_what_can_be_stopped_within_the_free_distance():
    # 0.2 m less the radius and margin leave 0.045 m. With 0.3 s of delay and 2.5 m/s2 of
    # braking, 0.3 v + v^2 / 5 = 0.045.
    speed, reason = Bench().tick(ahead(0.2))
    assert (0.3 * speed + speed**2 / 5, reason) == (pytest.approx(0.045, abs=1e-6), "obstacle")
    assert Bench().tick(ahead(0.3)) == (0.2, "clear")
    assert Bench().tick(ahead(0.15)) == (0.0, "obstacle")


def test_speed_and_acceleration_are_limited():
    bench = Bench(5.0, 9.0, robot__linear_accel_m_s2=0.5)
    assert [bench.tick()[0] for _ in range(4)] == pytest.approx([0.1, 0.2, 0.21, 0.21])
    assert bench.pilot.command[1] == 2.6


def test_the_robot_may_back_away_only_where_it_may_and_can_see():
    assert Bench(-0.1).tick(ahead(0.15)) == (-0.1, "clear")
    assert Bench(-0.1, robot__may_reverse=False).tick() == (0.0, "no_reverse")
    assert Bench(-0.1).tick(first=-1.5, span=3.0) == (0.0, "no_reverse")


@pytest.mark.parametrize("invalid", [0.0, math.nan, math.inf, 0.05])
def test_an_obstacle_that_enters_the_blind_zone_stays_until_a_beam_sees_past_it(invalid):
    bench = Bench()
    assert bench.tick(ahead(0.15)) == (0.0, "obstacle")
    assert [bench.tick(ahead(invalid))[0] for _ in range(20)] == [0.0] * 20
    bench.pilot.stop(), bench.pilot.start()
    assert bench.tick(ahead(invalid)) == (0.0, "obstacle")
    assert bench.tick() == (0.2, "clear")


def test_minus_infinity_is_an_obstacle_and_other_invalid_beams_are_not():
    assert Bench().tick(ahead(-math.inf)) == (0.0, "obstacle")
    for value in (0.0, math.nan, math.inf, 64.7):
        assert Bench().tick(ahead(value), range_min=0.0) == (0.2, "clear")


@pytest.mark.parametrize("value", [0.0, math.nan, math.inf, -math.inf, 99.0])
def test_a_dead_lidar_is_not_open_space(value):
    assert Bench().tick(lambda angle: value) == (0.0, "unusable_scan")


def test_one_truncated_scan_is_bridged_with_the_one_before_and_a_second_stops():
    bench = Bench()
    bench.tick(ahead(0.24))
    speed, reason = bench.tick(pose=(0.04, 0.0, 0.0), keep=36)
    assert (0.3 * speed + speed**2 / 5, reason) == (pytest.approx(0.045, abs=1e-6), "obstacle")
    assert bench.tick(pose=(0.04, 0.0, 0.0), keep=36) == (0.0, "unusable_scan")
    assert bench.tick(pose=(0.04, 0.0, 0.0)) == (0.2, "clear")


@quick
@given(
    beams=st.integers(0, 40),
    numbers=st.tuples(*[st.floats(width=32)] * 5),
    ranges=st.lists(st.floats(width=32), min_size=40, max_size=40),
)
def test_any_scan_at_all_gives_a_command_within_limits(shared_bench, beams, numbers, ranges):
    message = scan(shared_bench.time_s, lambda angle: 1.0)
    message.ranges = np.array(ranges[:beams], np.float32)
    (
        message.angle_min,
        message.angle_max,
        message.angle_increment,
        message.range_min,
        message.range_max,
    ) = numbers
    shared_bench.pilot.tick(odometry(shared_bench.time_s), message)
    assert 0.0 <= shared_bench.pilot.command[0] <= 0.2


@pytest.fixture(scope="module")
def shared_bench():
    return Bench()


def test_hardware_has_a_geofence_around_wherever_it_starts():
    bench, x = Bench(), 50.0
    for _ in range(120):
        speed, reason = bench.tick(pose=(x, -7.0, 0.0))
        x += 0.2 * speed
    assert (speed, reason) == (0.0, "geofence") and 52.9 < x <= 53.0


def test_protection_switched_off_for_training_is_back_on_hardware(td):
    policy = td(
        "train", "tb3_stage1", run__steps=10, safety__avoid_obstacles=False, safety__geofence_m=0
    )["policy"]
    pilot = Pilot(open_scene(None, {"run.policy": policy, "run.autostart": True}))
    pilot.tick(odometry(1.0), scan(1.0, lambda angle: 2.0))
    envelope = pilot.controller.safety.envelope
    assert envelope.avoids_obstacles and envelope.fence_m == 3.0


def test_a_jump_in_odometry_holds_until_start_and_nan_until_it_ends():
    bench = Bench()
    bench.tick()
    assert bench.tick(pose=(math.nan, 0.0, 0.0)) == (0.0, "bad_odometry")
    assert bench.tick() == (0.2, "clear")
    assert bench.tick(pose=(0.0, 0.0, 3.0)) == (0.0, "odometry_jump")
    assert not bench.pilot.started and bench.pilot.start()
    assert bench.tick(pose=(0.0, 0.0, 3.0)) == (0.2, "clear")


@pytest.mark.parametrize(
    "interruption",
    [
        lambda bench: bench.tick(lambda angle: math.nan),
        lambda bench: setattr(bench, "time_s", bench.time_s + 1.0),
        lambda bench: (bench.pilot.stop(), bench.pilot.start()),
    ],
    ids=["dead scan", "gap", "pause"],
)
def test_no_transition_spans_a_dropout_or_a_pause(interruption):
    bench = Bench()
    learner = bench.pilot.controller.learner
    for _ in range(3):
        bench.tick()
    before = learner.agent.q.copy()
    interruption(bench)
    bench.tick()
    assert learner.tally.steps == 2 and np.array_equal(learner.agent.q, before)
    assert learner.agent.traces.counts.active == 0 and learner.agent.memory.last_action != NO_ACTION


@pytest.mark.skipif(not COMPILED, reason="nothing is compiled without numba")
def test_no_kernel_is_compiled_or_loaded_once_the_robot_moves():
    program = """
from test_safety import *
from numba.core import event
bench = Bench()
bench.pilot.warm_up()
assert bench.tick()[0] > 0
with event.install_recorder("numba:compiler_lock") as recorder:
    goal = odometry(0.0, 1.0, 0.5)
    bench.pilot.give_goal(SimpleNamespace(header=goal.header, pose=goal.pose.pose))
    bench.tick(beams=100), bench.tick(keep=5), bench.tick(ahead(0.0))
    bench.pilot.hold(reasons.STALE_SCAN)
    bench.tick(pose=(9.0, 0.0, 0.0))
    bench.pilot.set_estop(True)
assert not recorder.buffer
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent, check=True)


def test_a_base_that_lags_a_whole_tick_still_drives_the_cliff_and_comes_home(td):
    policy = td("train", "cliff")["policy"]
    pilot = Pilot(open_scene(None, {"run.policy": policy, "run.autostart": True}))
    x, y, yaw, late = 3.0, 4.0, 1.0, (0.0, 0.0)
    for tick in range(700):
        pilot.tick(odometry(0.2 * tick, x, y, yaw), scan(0.2 * tick, lambda angle: 2.0, beams=20))
        (linear, angular), late = late, pilot.command
        yaw += 0.2 * angular
        x, y = x + 0.2 * linear * math.cos(yaw), y + 0.2 * linear * math.sin(yaw)
    learner = pilot.controller.learner
    assert learner.log[:2].tolist() == [[13, -12, outcomes.GOAL]] * 2


@pytest.mark.parametrize("rate_hz", [4.5, 5, 7.8, 10, 100])
def test_ticks_keep_the_control_period_at_any_scan_rate(rate_hz):
    clock = RealTime(Bench().pilot)
    for time_s in np.arange(0, 10, 1 / rate_hz):
        clock.on_odometry(odometry(500 + time_s), time_s)
        clock.on_scan(scan(500 + time_s, lambda angle: 2.0, beams=20), time_s)
        assert not clock.watch_over(time_s)
    assert clock.pilot.ticks == pytest.approx(min(rate_hz, 5) * 10, abs=1)
    assert clock.pilot.controller.learner.tally.steps == clock.pilot.ticks - 1


@pytest.mark.parametrize("scan_clock", [lambda t: 1.0, lambda t: t / 2], ids=["frozen", "backlog"])
def test_scans_that_keep_coming_with_old_stamps_are_stale(scan_clock):
    clock = RealTime(Bench().pilot)
    for time_s in np.arange(1, 4, 0.1):
        clock.on_odometry(odometry(time_s), time_s)
        clock.on_scan(scan(scan_clock(time_s), lambda angle: 2.0, beams=20), time_s)
        clock.watch_over(time_s)
    assert (clock.pilot.command, clock.pilot.reason) == ((0.0, 0.0), reasons.STALE_SCAN)


def test_transforms_chain_through_a_common_parent():
    def link(parent, child, x, turn):
        shift, rotation = (
            SimpleNamespace(x=x, y=0.0, z=0.1),
            SimpleNamespace(**dict(zip("xyzw", turn, strict=True))),
        )
        transform = SimpleNamespace(translation=shift, rotation=rotation)
        return SimpleNamespace(
            header=SimpleNamespace(frame_id=parent), child_frame_id=child, transform=transform
        )

    tree, half = Transforms(), math.sqrt(0.5)
    tree.add(
        [
            link("body", "/base", 1.0, (0, 0, half, half)),
            link("body", "shell", 3.0, (0, 0, 0, 1)),
            link("shell", "laser", 0.5, (1, 0, 0, 0)),
        ]
    )
    assert tree.mount("base", "laser") == pytest.approx((0.0, -2.5, -math.pi / 2, True))
    assert tree.mount("base", "elsewhere") is None


@pytest.mark.parametrize(
    "profile", ["turtlebot3_burger", "turtlebot3_waffle", "turtlebot4", "diff_drive_controller"]
)
def test_random_driving_among_clutter_never_touches_anything(profile):
    overrides = {
        "robot.profile": profile,
        "exploration.epsilon": 1,
        "actions": [[1, 0], [1, 0], [1, 3], [1, -3], [-1, 0], [0, 3]],
        "lidar.beams": 360,
        "sim.command_delay_s": 0.1,
    }
    driver = RobotDriver(open_scene("wander", overrides))
    driver.begin(set())
    driver.advance(20_000)
    assert driver.referee.contacts == 0
    assert driver.referee.travelled_m > 200 and driver.referee.blocked > 1_000
