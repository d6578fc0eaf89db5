"""Users' own rewards and features."""

import csv
from pathlib import Path

import numpy as np
import pytest

import td_robot
from td_robot import InputError
from td_robot.base.jit import COMPILED
from td_robot.control.policy import read_policy
from td_robot.training.drivers import new_driver
from td_robot.training.evaluation import evaluation_scene
from td_robot.training.trainer import training_scene

EXAMPLES = Path(__file__).parents[1] / "examples"
PLUGIN = {"task.plugin": str(EXAMPLES / "keep_right.py")}


def share_beside_wall(policy):
    driver = new_driver(evaluation_scene(policy, PLUGIN))
    driver.begin(set())
    gap_bins = []
    for _ in range(5_000):
        driver.advance(3)
        gap_bins.append(driver.controller.task.encoder.bins[0])
    return np.isin(gap_bins, [1, 2, 3, 4]).mean()


def test_the_example_learns_to_follow_walls(tmp_path):
    scenario = EXAMPLES / "keep_right.yaml"
    shaped = td_robot.train(scenario, out=tmp_path / "shaped")["policy"]
    plain = td_robot.train(scenario, {"reward.function": ""}, out=tmp_path / "plain")["policy"]
    assert share_beside_wall(shaped) > max(0.6, share_beside_wall(plain) + 0.2)
    with pytest.raises(InputError, match="never runs code by itself"):
        td_robot.evaluate(shaped)


def test_a_plugin_that_copies_the_built_in_reward_and_feature_changes_nothing(tmp_path):
    plugin = tmp_path / "copy.py"
    plugin.write_bytes(
        b"\xef\xbb\xbfimport numpy as np\r\n"
        b"def same(now, xs, ys):\r\n    return now.reward\r\n"
        b"def nearest(now, xs, ys):\r\n    return np.sqrt(xs * xs + ys * ys).min()\r\n"
    )
    bearing, edges = {"kind": "goal_bearing", "edges": [-20, 20]}, [0.3, 0.5, 1.0]
    tables = []
    for near, given in (
        ({"kind": "nearest"}, {}),
        (
            {"kind": "plugin", "function": "nearest"},
            {"task.plugin": plugin, "reward.function": "same"},
        ),
    ):
        given |= {
            "features": {"bearing": bearing, "near": near | {"edges": edges}},
            "run.steps": 5_000,
        }
        tables.append(
            read_policy(
                td_robot.train("tb3_stage2", given, out=tmp_path / near["kind"])["policy"]
            ).q
        )
    assert tables[0].any()
    assert np.array_equal(*tables)


def test_an_edited_reward_is_used_and_driving_needs_no_reward_file(tmp_path):
    plugin = tmp_path / "flat.py"
    for reward in (2, 3):
        plugin.write_text(f"def flat(now, xs, ys):\n    return {reward}\n")
        given, out = (
            {"task.plugin": plugin, "reward.function": "flat", "run.episodes": 3},
            tmp_path / str(reward),
        )
        td_robot.train("tb3_stage1", given, out=out)
        rows = list(csv.DictReader((out / "episodes.csv").read_text().splitlines()))
        assert [float(row["return"]) / int(row["steps"]) for row in rows] == [reward] * 3
    plugin.unlink()
    assert td_robot.evaluate(out, episodes=2)["episodes"] == 2


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (None, "cannot be read"),
        ("def mine(:", "cannot be run: SyntaxError"),
        ("def other(now, xs, ys): return 0", "defines no function mine"),
        ("def mine(now): return 0", r"must take \(now, xs, ys\)"),
        pytest.param(
            "def mine(now, xs, ys): return now.speed",
            "cannot compile mine.*speed",
            marks=pytest.mark.skipif(not COMPILED, reason="only numba checks ahead of the run"),
        ),
    ],
)
def test_a_broken_plugin_gets_one_message(text, advice, tmp_path):
    plugin = tmp_path / "mine.py"
    if text:
        plugin.write_text(text)
    with pytest.raises(InputError, match=advice) as refusal:
        new_driver(
            training_scene("wander", {"task.plugin": str(plugin), "reward.function": "mine"})
        )
    assert "\n" not in str(refusal.value)
