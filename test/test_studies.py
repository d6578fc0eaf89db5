"""Each study shows its textbook result."""

import csv
import json

import pytest

from td_robot.cli.main import main
from td_robot.training.studies import run_study


def test_q_learning_learns_the_edge_and_sarsa_earns_more_meanwhile():
    found = run_study("cliff", 30).findings
    assert found["q_learning_greedy"] == -12
    assert -20 <= found["sarsa_greedy"] < -12
    assert found["q_learning_online"] == pytest.approx(-50, abs=5)
    assert found["sarsa_online"] == pytest.approx(-28, abs=5)
    assert abs(found["q_learning_online_decayed"] - found["sarsa_online_decayed"]) < 5


def test_an_intermediate_lambda_predicts_best():
    found = run_study("random_walk", 30).findings
    assert 0 < found["best_lambda"] < 1
    assert found["best_error"] < 0.85 * min(found["td0_error"], found["td1_error"])


def test_replacing_traces_bear_a_large_alpha_where_accumulating_ones_fail():
    found = run_study("traces", 30).findings
    untaught_error = 0.274
    assert found["replacing_error"] < untaught_error < found["accumulating_error"] / 2
    assert found["replacing_steps"] < 0.8 * found["accumulating_steps"]


def test_traces_credit_the_whole_path_and_sarsa_only_the_last_move():
    study = run_study("credit", 10)
    assert study.findings["sarsa_changed"] == 1
    assert study.findings["sarsa_lambda_changed"] == study.findings["moves_taken"] > 10
    fading = study.panels[-1].curves[-1].mean
    assert fading[:2] == pytest.approx([0.5, 0.45])
    assert (fading[1:] < fading[:-1]).all()


def test_the_backward_view_equals_the_forward_view():
    study = run_study("forward_view", 30)
    assert max(study.findings.values()) < 1e-10
    exact, _, approximate = study.panels[-1].curves
    assert abs(exact.mean - approximate.mean).max() > 1e-3  # so the comparison can tell


def test_the_exploration_function_finds_the_far_reward_far_sooner():
    found = run_study("exploration", 100).findings
    assert found["bonus_found_share"] == 1
    assert 10 * found["bonus_median_steps"] < found["epsilon_median_steps"]


@pytest.mark.parametrize(("name", "seeds"), [("Credit", 3), ("forward-view", 1)])
def test_the_command_writes_a_figure_and_its_numbers(name, seeds, tmp_path, capsys):
    assert main(["study", name, "--seeds", str(seeds), "--out", str(tmp_path), "--json"]) == 0
    known = json.loads(capsys.readouterr().out)["study"]
    assert (tmp_path / f"{known}.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((tmp_path / f"{known}.csv").read_text("utf-8").splitlines()))
    means = [row[3] for row in run_study(name, seeds).rows()]
    assert [float(row["mean"]) for row in rows] == pytest.approx(means)


@pytest.mark.parametrize(
    ("words", "advice"), [(["clif"], "did you mean cliff"), (["cliff", "--seeds", "0"], "from 1")]
)
def test_bad_input_is_refused_before_anything_is_written(words, advice, tmp_path, capsys):
    assert main(["study", *words, "--out", str(tmp_path / "new")]) == 2
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
