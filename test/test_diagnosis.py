"""Each diagnosis is set off by a scenario broken in that way, and by no sound one."""

import dataclasses

import numpy as np
import pytest

from td_robot.base.validation import declared_fields
from td_robot.control.policy import read_policy
from td_robot.report.diagnosis import diagnose
from td_robot.report.runs import Run
from td_robot.settings.schema import Settings
from td_robot.training.trainer import train, training_scene


def sector(first_deg, last_deg, edges):
    return {"kind": "sector", "from_deg": first_deg, "to_deg": last_deg, "edges": edges}


BEARING = {"kind": "goal_bearing", "edges": [-90, -30, -10, 10, 30, 90]}
FEATURES = {
    "bearing": BEARING,
    "ahead": sector(-25, 25, [0.3, 0.5]),
    "port": sector(25, 80, [0.3]),
    "starboard": sector(-80, -25, [0.3]),
}
# Complete in itself, so that tuning the shipped goal task changes nothing here.
SOUND = {
    "features": FEATURES,
    "tilings": [],
    "actions": [[0.2, 0], [0.2, 1.0], [0.2, -1.0], [0, 1.5], [0, -1.5]],
    "reward.step": -0.1,
    "reward.goal": 5,
    "reward.progress": 5,
    "reward.blocked": -0.5,
    "reward.collision": -20,
    "reward.proximity": 0,
    "reward.swerve": 0,
    "learning.trace_cutoff": 0.03,
    "lidar.beams": 40,
    "sim.range_noise_m": 0.01,
    "learning.algorithm": "sarsa_lambda",
    "learning.alpha": 0.05,
    "learning.gamma": 0.95,
    "learning.lambda": 0.7,
    "exploration.epsilon": 0.1,
    "run.steps": 100_000,
}
FINE = [0.2 + 0.1 * n for n in range(12)]
ONE_WAY = {"bearing": {"kind": "goal_bearing", "edges": [0]}}

BROKEN = {
    "unvisited_states": {
        "features": {"bearing": BEARING}
        | {f"s{n}": sector(90 * n, 90 * n + 90, FINE) for n in range(4)},
        "run.steps": 10_000,
    },
    # Centimetres, where metres are meant.
    "stuck_feature": {"features": FEATURES | {"ahead": sector(-25, 25, [30, 50])}},
    "hidden_states": {
        "features": {"bearing": BEARING},
        "actions": [[0.2, 0], [0.2, 1.0], [0.2, -1.0]],
        "safety.avoid_obstacles": False,
        "world.file": "tb3_stage4",
    },
    # Driving on can only end in a collision, and nothing pays for the risk.
    "circling": {
        "features": ONE_WAY,
        "actions": [[0.2, 0], [0.1, 1.5]],
        "safety.avoid_obstacles": False,
        "reward.progress": 0,
        "reward.goal": 0,
        "reward.step": 0,
    },
    "stalling": {"reward.step": 1},
    "filter_overrides": {"safety.margin_m": 0.3, "reward.blocked": 0, "reward.progress": 0}
    | {"actions": [[0.2, 0], [0.2, 0.3], [0.2, -0.3]], "task.start_clearance_m": 0.5},
    "exploration_ended": {
        "exploration.epsilon": {"start": 0.1, "end": 0, "over": 0.001},
        "exploration.initial_value": -50,
    },
}


def findings(folder, scenario, overrides=None):
    train(training_scene(scenario, {**(overrides or {}), "run.out": str(folder)}))
    return {finding.name: finding for finding in diagnose(Run(read_policy(folder)))}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_scenario_is_diagnosed_with_a_real_setting_to_try(tmp_path, name):
    finding = findings(tmp_path, "tb3_stage2", SOUND | BROKEN[name])[name]
    assert finding.setting in finding.advice
    assert finding.setting in {*declared_fields(Settings), "features", "features.ahead.edges"}


def test_the_scenario_that_they_were_broken_from_is_sound(tmp_path):
    assert findings(tmp_path, "tb3_stage2", SOUND) == {}


def test_a_feature_that_never_changes_is_named_with_its_bin(tmp_path):
    far_east = {"kind": "x", "edges": [10, 20]}
    found = findings(tmp_path, "tb3_stage2", SOUND | {"features": FEATURES | {"east": far_east}})
    assert "east was at most 10 in 100.0%" in found["stuck_feature"].problem


@pytest.mark.parametrize(
    ("q", "words"), [([[0, 1], [1, 0]], "dithers to and fro"), ([[1, 0], [1, 0]], "circles")]
)
def test_dithering_is_told_from_circling(tmp_path, q, words):
    # One policy always turns towards the goal, and overshoots. The other always turns left.
    turning = {"features": ONE_WAY, "actions": [[0, 1.5], [0, -1.5]], "run.steps": 1}
    findings(tmp_path, "tb3_stage2", SOUND | turning)
    policy = dataclasses.replace(read_policy(tmp_path), q=np.array(q, float))
    assert words in diagnose(Run(policy))[-1].problem


def test_a_plugin_that_pays_for_stalling_is_found_only_when_it_is_given(tmp_path):
    (plugin := tmp_path / "wage.py").write_text("def wage(now, xs, ys):\n    return 1.0\n")
    paid = {"task.plugin": str(plugin), "reward.function": "wage", "actions": [[0, 1], [0, -1]]}
    assert "stalling" not in findings(tmp_path, "tb3_stage2", SOUND | paid | {"run.steps": 500})
    assert diagnose(Run(read_policy(tmp_path), str(plugin)))[0].setting == "reward.function"


@pytest.mark.parametrize(("step", "pays"), [(0.9, False), (1.1, True)])
def test_stalling_pays_once_a_step_earns_more_than_the_goal_loses_by_waiting(tmp_path, step, pays):
    # Waiting for ever is worth step / (1 - 0.9), against 10 for the goal.
    rewards = {"reward.step": step, "reward.goal": 10, "learning.gamma": 0.9, "run.episodes": 20}
    assert ("stalling" in findings(tmp_path, "cliff", rewards)) == pays


def test_a_grid_policy_that_is_paid_to_loop_is_seen_looping(tmp_path):
    found = findings(tmp_path, "cliff", {"reward.step": 1, "learning.gamma": 0.9})
    assert {"stalling", "circling"} <= found.keys()


@pytest.mark.parametrize(
    ("scenario", "steps"),
    [
        ("cliff", None),
        ("gridworld", None),
        ("tb3_stage1", None),
        ("tb3_stage2", None),
        ("tb3_stage3", 1_000_000),
        ("tb3_stage4", 1_000_000),
        ("wander", 300_000),
    ],
)
def test_shipped_scenarios_set_off_nothing(tmp_path, scenario, steps):
    assert findings(tmp_path, scenario, steps and {"run.steps": steps}) == {}
