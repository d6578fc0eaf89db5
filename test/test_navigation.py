"""The lidar tasks: rewards by hand arithmetic, recovery, and that the shipped settings learn."""

import math

import pytest

from td_robot.base import outcomes
from td_robot.learning.learner import OUTCOME, collect_episodes, is_finished
from td_robot.training.drivers import RobotDriver
from td_robot.training.evaluation import evaluate, evaluation_scene
from td_robot.training.trainer import train, training_scene

REWARDS = {"step": -0.1, "progress": 5, "goal": 7, "blocked": -1, "collision": -20, "swerve": -0.5}
POST = "circles: [{at_m: [1, 0], radius_m: 0.2}]"


@pytest.fixture
def drive(tmp_path):
    """A robot at the origin that faces +x, reaches any speed at once, and has but one move."""

    def driver_of(move, shapes="", scenario="tb3_stage2", **overrides):
        world = tmp_path / "world.yaml"
        world.write_text(f"bounds_m: [-9, -9, 9, 9]\nstart: {{at_m: [0, 0]}}\n{shapes}")
        given = {
            "world.file": str(world),
            "actions": [move, move],
            "reward": REWARDS,
            "run.teleport": False,
            "sim.range_noise_m": 0,
            "lidar.beams": 360,
            "robot.linear_accel_m_s2": 1000,
            "robot.angular_accel_rad_s2": 1000,
        }
        given |= {} if scenario == "wander" else {"task.goal": [3.01, 0]}
        given |= {key.replace("__", "."): value for key, value in overrides.items()}
        driver = RobotDriver(training_scene(scenario, given))
        driver.begin(set())
        return driver

    return driver_of


def reward_after(driver, steps):
    driver.advance(steps + 1)
    return driver.controller.task.now.reward


def test_an_episode_earns_its_progress_less_its_steps_and_then_the_goal(drive):
    driver = drive([0.2, 0])
    driver.advance(72)  # the 71st step of 0.04 m ends within 0.2 m of the goal
    [(steps, total, outcome)] = collect_episodes(driver.learner)
    assert (steps, outcome) == (71, outcomes.GOAL)
    assert total == pytest.approx(70 * (5 * 0.04 - 0.1) + 7, abs=1e-3)


def test_a_blocked_move_is_charged_and_so_is_nearness(drive):
    driver = drive([0.2, 0], POST, reward__proximity=-2, reward__proximity_m=0.4)
    # The filter holds the robot 0.2 m off, which is 80% of the way from 0.4 m to contact at 0.15.
    assert reward_after(driver, 60) == pytest.approx(-0.1 - 1 - 2 * 0.8, abs=0.02)


def test_swerving_is_charged_for_each_change_of_turn_rate(drive):
    driver = drive([0, 0], actions=[[0, 1.5], [0, -0.5]], exploration__epsilon=1)
    now, rewards = driver.controller.task.now, {False: set(), True: set()}
    driver.advance(1)
    for _ in range(30):
        before = now.last_action
        driver.advance(1)
        changed = bool(now.last_action != before)
        rewards[changed].add(round(float(reward_after(driver, 0)), 9))
    assert rewards == {False: {-0.1}, True: {-0.1 - 0.5 * 2.0}}


@pytest.mark.parametrize("move", [[0, 1.5], [0.2, 1.5], [0.2, 0.75], [0.2, 0]])
def test_wandering_pays_only_for_getting_somewhere(drive, move):
    # A point that lags by 5 s on a circle is left behind at v / sqrt(1 + (5 w)^2).
    driver = drive(move, scenario="wander", reward={})
    leaving_m_s = move[0] / math.hypot(1, 5 * move[1])
    reward = reward_after(driver, 200)
    assert reward == pytest.approx(-0.1 + 5 * 0.2 * leaving_m_s, abs=0.002)
    assert (reward > 0) == (move[1] == 0)


@pytest.mark.parametrize("move", [[0, 0], [0.2, 0], [0, 1.5], [0.2, 0.3]])
@pytest.mark.parametrize("speed_m_s", [0, 0.1])
def test_closing_speed_is_the_obstacles_own(drive, move, speed_m_s):
    mover = "patrollers: [{path_m: [[1.5, 0], [-8, 0]], radius_m: 0.2, speed_m_s: 0.1}]"
    still = "circles: [{at_m: [1.5, 0], radius_m: 0.2}]"
    driver = drive(move, mover if speed_m_s else still, "tb3_stage4")
    driver.simulator.base.wheels.mover_time_s = -0.2
    driver.advance(1)  # puts the mover at the start of its path
    driver.advance(12)
    assert driver.controller.task.errand.closing_m_s == pytest.approx(speed_m_s, abs=0.015)


def test_after_a_contact_the_robot_gets_clear_and_goes_on(drive):
    driver = drive([0.2, 0], POST)
    driver.advance(2)
    driver.simulator.base.truth.x_m = driver.simulator.base.odom.x_m = 0.66  # 0.14 m from the post
    driver.controller.safety.verdict.has_history = False
    driver.advance(1)
    assert collect_episodes(driver.learner)[:, OUTCOME].tolist() == [outcomes.COLLISION]
    driver.advance(40)
    truth = driver.simulator.base.truth
    assert math.hypot(truth.x_m - 1, truth.y_m) > 0.2 + 0.2
    assert driver.learner.tally.episode_steps > 0
    assert len(collect_episodes(driver.learner)) == 0


@pytest.mark.parametrize("turn_rad_s", [1.5, -1.5])
def test_arcs_stay_on_their_circle_as_the_heading_wraps(drive, turn_rad_s):
    driver = drive([0.2, turn_rad_s])
    base, radius_m = driver.simulator.base, 0.2 / turn_rad_s
    for step in range(1, 50):
        driver.advance(1)
        angle = turn_rad_s * 0.2 * step
        on_circle = radius_m * math.sin(angle), radius_m * (1 - math.cos(angle))
        assert (base.truth.x_m, base.truth.y_m) == pytest.approx(on_circle, abs=1e-3)


@pytest.mark.parametrize("teleport", [True, False])
def test_a_robot_hour_has_no_contact(teleport):
    overrides = {"run.steps": 18_000, "run.teleport": teleport}
    driver = RobotDriver(training_scene("tb3_stage2", overrides))
    driver.begin(set())
    while not is_finished(driver.learner):
        driver.advance(10_000)
    assert outcomes.COLLISION not in collect_episodes(driver.learner)[:, OUTCOME]
    assert driver.referee.contacts == 0


def test_a_robot_hour_teaches_stage_2_for_any_lidar(tmp_path):
    train(training_scene("tb3_stage2", {"run.steps": 18_000, "run.out": str(tmp_path)}))
    for lidar in ({}, {"lidar.beams": 260, "lidar.yaw_deg": 90}):
        score = evaluate(evaluation_scene(str(tmp_path), lidar), 200, baselines=False)
        assert score["success_rate"] >= 0.97
        assert score["collision_rate"] == 0


def test_a_driving_policy_aims_inside_the_tolerance_so_that_drift_does_not_matter(td, goal_policy):
    exact, slipping = (
        td("evaluate", goal_policy, "--episodes=300", sim__wheel_slip=slip) for slip in (0, 0.02)
    )
    assert slipping["success_rate"] > exact["success_rate"] - 0.05 > 0.8
