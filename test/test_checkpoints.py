"""Run folders and policy files: never overwritten, never half written, and resumed exactly."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from td_robot.base.errors import InputError
from td_robot.control.episode_rows import as_csv
from td_robot.control.policy import read_policy
from td_robot.control.run_folder import RunFolder
from td_robot.training.evaluation import evaluate, evaluation_scene
from td_robot.training.trainer import train, training_scene

SAVED_RUNS = Path(__file__).parent / "data" / "format_1"


def contents(folder):
    return np.load(Path(folder, "policy.npz"))["q"].tobytes(), Path(
        folder, "episodes.csv"
    ).read_text()


def rewritten(path, **changes):
    arrays = dict(np.load(path)) | changes
    np.savez_compressed(path, **arrays)
    return path


def test_a_run_folder_holds_the_documented_files_and_is_never_overwritten(td):
    result = td("train", "cliff", "--out=first")
    before = contents("first")
    assert result["policy"] == str(Path("first/policy.npz").absolute())
    assert np.load(result["policy"], allow_pickle=False)["q"].shape == (48, 4)
    header, *rows = (line.split(",") for line in before[1].splitlines())
    assert header == ["episode", "steps", "return", "outcome"]
    assert [int(row[0]) for row in rows] == list(range(1, result["episodes"] + 1))
    assert sum(int(row[1]) for row in rows) == result["steps"]
    assert "--resume" in td("train", "cliff", "--seed=1", "--out=first", code=2)
    assert contents("first") == before
    again = [td("train", "first/scenario.yaml")["policy"] for _ in range(2)]
    assert again[0] != again[1] and contents(Path(again[0]).parent) == before


def test_two_runs_cannot_share_a_folder(td):
    holder = RunFolder("busy", "cliff", resume=False)
    assert "in use" in td("train", "cliff", "--out=busy", "--resume", code=2)
    holder.close()


@pytest.mark.parametrize("scenario", ["cliff", "tb3_stage4"])
def test_an_interrupted_run_resumes_exactly_with_its_own_settings(td, scenario):
    changes = {"learning.algorithm": "sarsa_lambda", "run.steps": 5000, "run.seed": 4}
    changes |= {"task.slip": 0.1} if scenario == "cliff" else {"sim.odom_drift": 0.05}
    looks = iter(range(4, -1, -1))
    scene = training_scene(scenario, changes | {"run.out": "broken"})
    assert 0 < train(scene, should_stop=lambda: not next(looks))["steps"] < 5000
    with open("broken/episodes.csv", "a") as file:
        file.write("999,1,0,goal\n1000,")  # written after the checkpoint, as before a kill
    assert td("train", scenario, "--out=broken", "--resume")["steps"] == 5000
    train(training_scene(scenario, changes | {"run.out": "whole"}))
    assert contents("broken") == contents("whole")
    said = td("train", scenario, "--out=broken", "--resume", learning__gamma=0.5, code=2)
    assert "learning.gamma was" in said


@pytest.mark.slow
def test_a_hundred_kills_never_leave_an_unreadable_policy(td, tmp_path):
    """Forked children train and checkpoint without pause, so most kills land in a write."""
    program = """
import os, random, signal, sys, time
from td_robot.control.policy import read_policy
from td_robot.training import trainer
trainer.SLICE_S = 0.0002
def learn(out, steps=20_000_000):
    changes = {"run.steps": steps, "run.out": out, "run.resume": True, "run.checkpoint_s": 0.01}
    slow = {"task.slip": 0.9, "learning.algorithm": "sarsa_lambda", "exploration.epsilon": 1}
    return trainer.train(trainer.training_scene("gridworld", changes | slow))
learn("whole")
luck, seen = random.Random(0), set()
for _ in range(100):
    if (child := os.fork()) == 0:
        learn("killed")
        os._exit(0)
    written = lambda: os.path.exists("killed/.policy.npz.partial")
    ended = lambda: os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    while not (written() or ended()):
        time.sleep(0.0005)
    time.sleep(luck.uniform(0, 0.03))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    if written():
        os.remove("killed/.policy.npz.partial")
    if os.path.exists("killed/policy.npz"):
        seen.add(read_policy("killed", with_state=True).about["steps"])
learn("killed")
print(len(seen))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 5 and contents("killed") == contents("whole")


def test_a_full_disk_leaves_the_last_checkpoint_whole(td):
    td("train", "cliff", "--out=run", run__episodes=20)
    before = Path("run/policy.npz").read_bytes()

    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)

    command = [
        sys.executable,
        "-B",
        "-m",
        "td_robot.cli.main",
        "train",
        "cliff",
        "--out=run",
        "--resume",
    ]
    done = subprocess.run(
        [*command, "--set=run.episodes=40"], preexec_fn=small_disk, capture_output=True, text=True
    )
    assert done.returncode == 1 and "the last checkpoint is whole" in done.stderr
    assert Path("run/policy.npz").read_bytes() == before
    assert td("train", "cliff", "--out=run", "--resume", run__episodes=40)["episodes"] == 40
    assert len(Path("run/episodes.csv").read_text().splitlines()) == 41


def test_a_policy_opens_after_its_world_has_gone(td):
    Path("mine.txt").write_text("S.\n#G\n")
    policy = td("train", "gridworld", world__file="mine.txt")["policy"]
    Path("mine.txt").unlink()
    assert td("evaluate", policy)["mean_return"] == -1


def test_a_policy_for_something_else_is_refused_with_the_difference(td, goal_policy):
    other_actions = td(
        "train", "tb3_stage2", run__policy=goal_policy, actions="[[0.1, 0], [0, 1]]", code=2
    )
    assert "was made for actions" in other_actions
    assert "features.bearing.edges" in td(
        "evaluate", goal_policy, features__bearing__edges="[0]", code=2
    )
    assert "task.kind = goal, not grid" in td("train", "cliff", run__policy=goal_policy, code=2)
    cliff = td("train", "cliff")["policy"]
    assert "(4, 12), not (8, 12)" in td("evaluate", cliff, world__file="gridworld", code=2)


def test_fine_tuning_starts_from_the_policy(td):
    first = td("train", "cliff")["policy"]
    second = td("train", "cliff", run__policy=first, run__episodes=1, exploration__epsilon=0)
    assert (second["steps"], second["return"]) == (13, -12)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "truncated"),
        (lambda path: rewritten(path, format_version=np.array(2)), "format version 2"),
        (lambda path: rewritten(path, q=np.full((48, 4), np.nan)), "finite"),
        (lambda path: rewritten(path, q=np.array([{"a": 1}])), "damaged"),
        (
            lambda path: rewritten(path, q=np.zeros((9, 4)), visits=np.zeros((9, 4), int)),
            "(9, 4) weights",
        ),
        (lambda path: rewritten(path, about=np.array(json.dumps({"name": 1}))), "malformed"),
    ],
    ids=["truncated", "newer", "nan", "pickle", "shape", "about"],
)
def test_a_damaged_policy_is_refused(td, damage, message):
    damage(path := Path(td("train", "cliff", run__episodes=2)["policy"]))
    said = td("evaluate", path, code=2)
    assert message in said and str(path) in said


def test_an_archive_that_inflates_is_refused_before_it_is_unpacked(td):
    path = td("train", "cliff", run__episodes=2)["policy"]
    with zipfile.ZipFile(path) as old, zipfile.ZipFile("bomb.npz", "w") as new:
        for name in set(old.namelist()) - {"q.npy"}:
            new.writestr(name, old.read(name))
        with new.open("q.npy", "w") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (10**10, 4)}
            np.lib.format.write_array_header_1_0(file, header)
    assert "inflates past the limit" in td("evaluate", "bomb.npz", code=2)


def test_an_edited_checkpoint_cannot_send_a_kernel_out_of_bounds(td):
    path = td("train", "cliff", "--out=run", run__steps=50)["policy"]
    rewritten(path, **{"state.last_features": np.array([10**12])})
    assert "was edited" in td("train", "cliff", "--out=run", "--resume", run__steps=99, code=2)


@settings(
    derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=4
    )
)
def test_any_corruption_gives_the_same_policy_or_a_refusal(tmp_path, edits):
    original = SAVED_RUNS / "cliff" / "policy.npz"
    data = bytearray(original.read_bytes())
    for place, value in edits:
        data[int(place * len(data))] = value
    (path := tmp_path / "policy.npz").write_bytes(data)
    try:
        assert np.array_equal(read_policy(path, with_state=True).q, np.load(original)["q"])
    except InputError as refusal:
        assert str(path) in str(refusal)


@pytest.mark.parametrize("name", ["cliff", "lidar"])
def test_runs_saved_in_format_1_open_evaluate_and_resume(td, name):
    """These folders are never regenerated: they stand for the runs on users' disks."""
    shutil.copytree(SAVED_RUNS / name, "run")
    before = read_policy("run").about
    assert evaluate(evaluation_scene("run"), 50, baselines=False)["success_rate"] > 0.9
    longer = before["steps"] + 500
    assert (
        td("train", "run/scenario.yaml", "--out=run", "--resume", run__steps=longer)["steps"]
        == longer
    )
    assert (
        Path("run/episodes.csv")
        .read_text()
        .startswith((SAVED_RUNS / name / "episodes.csv").read_text())
    )


@settings(derandomize=True, deadline=None)
@given(before=st.integers(0, 10**15), steps=st.integers(1, 10**12), total=st.floats(-1e18, 1e18))
def test_an_episodes_row_is_what_python_would_write(before, steps, total):
    number, length, written, outcome = as_csv(before, np.array([[steps, total, 3.0]])).split(b",")
    assert (int(number), int(length), outcome) == (before + 1, steps, b"collision\n")
    assert float(written) == pytest.approx(total, abs=6e-10, rel=1e-15)
    assert (
        as_csv(0, np.array([[13, -12.0, 2], [2, -0.05, 1]]))
        == b"1,13,-12,goal\n2,2,-0.05,timeout\n"
    )
