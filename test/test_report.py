"""`td-robot plot`, the report after a run, and the rollouts behind them."""

import json
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from td_robot.base import outcomes
from td_robot.base.errors import InputError
from td_robot.cli.main import main
from td_robot.control.policy import read_policy
from td_robot.report import history, page, svg
from td_robot.report.history import read_history
from td_robot.report.runs import Run, joined
from td_robot.training.evaluation import episodes_of, judged_driver
from td_robot.training.rollouts import greedy_route

HEADER = "episode,steps,return,outcome\n"
NASTY = '<img src=x onerror="alert(1)">&$'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.words = [], [], ""
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.words += data + "\n"


def trained(folder, scenario, *assignments):
    options = [word for assignment in assignments for word in ("--set", assignment)]
    assert main(["train", str(scenario), "--out", str(folder), *options]) == 0
    return folder


@pytest.fixture(scope="module")
def cliff(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("cliff"), "cliff")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("stage"), "tb3_stage4", "run.steps=30000")


@pytest.mark.parametrize("run", ["cliff", "stage"])
def test_a_run_leaves_a_report_that_needs_nothing_else(request, run):
    report = Page(request.getfixturevalue(run) / "report.html")
    assert report.links and all(link.startswith("data:image/png") for link in report.links)
    assert not {"script", "link", "iframe"} & set(report.tags)
    assert not re.search(r"url\(|@import|https?:|[\s\",]-?(nan|inf)\b", report.source)
    for words in ("Return", "Outcomes", "Trajectories", "Where it", "Values and policy", "x (m)"):
        assert words in report.words
    assert "State coverage" in report.words and "learning.gamma" in report.words


def test_users_text_stays_text(tmp_path):
    scenario = tmp_path / f"{NASTY}.yaml"
    features = {"<b>": {"kind": "x", "edges": [99]}, "<u>": {"kind": "nearest", "edges": [1]}}
    scenario.write_text(json.dumps({"extends": "tb3_stage1", "features": features, "tilings": []}))
    folders = [str(trained(tmp_path / f"{NASTY}{n}", scenario, "run.steps=2000")) for n in "12"]
    assert main(["plot", *folders, "--out", str(tmp_path / "both.html")]) == 0
    for path in (tmp_path / "both.html", tmp_path / f"{NASTY}1/report.html"):
        report = Page(path)
        assert NASTY in report.words and "The feature <b> was" in report.words
        assert not {"img", "u"} & set(report.tags)


def test_a_comparison_names_each_run_and_what_differs(cliff, tmp_path, capsys):
    other = trained(tmp_path / cliff.name, "cliff", "learning.algorithm=sarsa")
    capsys.readouterr()
    assert main(["plot", str(cliff), str(other), "--out", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [run["folder"] for run in result["runs"]] == [str(cliff), str(other)]
    assert result["runs"][0]["findings"] == []
    words = Page(tmp_path / "comparison.html").words
    differences = words.partition("Where the runs differ")[2].partition("All settings")[0].split()
    assert differences[2:] == ["learning.algorithm", "q_learning", "sarsa"]
    assert differences[0] != differences[1]


def test_a_report_that_fails_neither_loses_nor_fails_the_run(tmp_path, capsys):
    (tmp_path / page.FILE_NAME).mkdir()
    trained(tmp_path, "cliff")
    assert read_policy(tmp_path).about["episodes"] == 300
    assert "the run is saved, but its report is not" in capsys.readouterr().err


def test_no_report_writes_none(tmp_path):
    assert main(["train", "cliff", "--out", str(tmp_path), "--no-report"]) == 0
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("scenario", ["cliff", "tb3_stage1", "wander"])
def test_a_run_of_one_step_has_a_report(tmp_path, scenario):
    trained(tmp_path, scenario, "run.steps=1")
    assert "No episode has ended" in Page(tmp_path / "report.html").words


@pytest.mark.parametrize("option", ["--out", "--gif"])
def test_the_policy_cannot_be_overwritten_by_a_slip(cliff, option):
    assert main(["plot", str(cliff), option, str(cliff / "policy.npz")]) == 2
    assert read_policy(cliff).q.shape == (48, 4)


def test_a_million_episodes_give_a_small_report(cliff, tmp_path):
    shutil.copy(cliff / "policy.npz", tmp_path)
    rows = "1,10,-1.5,goal\n2,30,-2.5,timeout\n" * 500_000
    (tmp_path / "episodes.csv").write_text(HEADER + rows)
    run = Run(read_policy(tmp_path))
    page.write_report([run], tmp_path / "report.html")
    assert (run.history.episodes, run.history.steps[-1]) == (1_000_000, 20_000_000)
    assert run.history.mean_return == pytest.approx(-2.0, abs=1e-3)
    assert (tmp_path / "report.html").stat().st_size < 200_000


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "1,10,-4,goal\n2,30,2,collision\n",
        "\ufeff" + HEADER.upper() + "1,10,-4e0,GOAL\r\n\r\n2,30,2,collision",
        HEADER + "1,10,-4,goal\n2,30,2,collision\n3,1",  # a run that is still writing
    ],
)
def test_a_history_is_read_as_people_save_it(tmp_path, monkeypatch, text):
    monkeypatch.setattr(history, "_BLOCK_CHARACTERS", 20)
    (path := tmp_path / "episodes.csv").write_bytes(text.encode())
    read = read_history(path)
    assert (read.episodes, *read.steps, *read.mean_return, *read.mean_steps) == (2, 40, -1, 20)
    assert read.shares[0, outcomes.GOAL] == read.shares[0, outcomes.COLLISION] == 0.5


@pytest.mark.parametrize("rows", ["1,x,0,goal\n", "1,1,nan,goal\n", "1,1,0,won\n", "1;1;0;goal\n"])
def test_a_damaged_history_is_refused_by_name(tmp_path, rows):
    (path := tmp_path / "episodes.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=r"episodes\.csv"):
        read_history(path)


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e12, 1e12), st.floats(0, 1e12))
def test_any_range_gets_a_few_distinct_ticks_within_the_axes(low, span):
    chart = svg.Chart((low, low + span), (0, 1), "x", "y")
    assert 2 <= len(chart.x_ticks) <= 9
    assert len({label for _, label in chart.x_ticks}) == len(chart.x_ticks)
    assert all(-1 <= chart.x(value) <= chart.width + 1 for value, _ in chart.x_ticks)


def test_cliff_rollouts_follow_the_edge_and_fall_only_when_exploring(cliff):
    run = Run(read_policy(cliff))
    assert greedy_route(run.scene.grid, run.policy.q) == [36, *range(24, 36), 47]
    trace = run.greedy.traces[0]
    assert trace.actions.tolist() == [0] + [1] * 11 + [2]
    assert trace.rewards.tolist() == [-1] * 12 + [0]
    assert trace.places[-1] - trace.places[0] == pytest.approx([11 * run.scene.grid.cell_size_m, 0])
    assert len(run.greedy.mishaps) == 0
    falls = np.count_nonzero(joined("rewards", run.exploring) == -100)
    assert len(run.exploring.mishaps) == falls > 0


def test_traces_are_the_episodes_that_evaluation_scores(stage):
    run = Run(read_policy(stage))
    scored = list(episodes_of(judged_driver(run.scene), len(run.greedy.traces)))
    for trace, episode in zip(run.greedy.traces, scored, strict=True):
        assert (len(trace.actions), trace.outcome) == (episode.steps, episode.outcome)
        assert trace.rewards.sum() == pytest.approx(episode.total_reward)
        if trace.outcome == outcomes.GOAL:
            assert np.hypot(*(trace.places[-1] - trace.goal)) <= run.settings.task.goal_tolerance_m


def test_the_gif_moves_and_is_small(stage):
    assert main(["plot", str(stage), "--gif"]) == 0
    with Image.open(stage / "driving.gif") as gif:
        first = np.array(gif.convert("RGB"))
        gif.seek(50)
        assert (np.array(gif.convert("RGB")) != first).any()
    assert (stage / "driving.gif").stat().st_size < 600_000
