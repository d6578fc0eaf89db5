"""Sweeps: the same results wherever they run, and none lost on the way."""

import contextlib
import csv
import json
import multiprocessing
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import td_robot
from td_robot.cli.main import main
from td_robot.training.sweeps import sweep as sweeping
from td_robot.training.sweeps.plan import parse_variations, plan_sweep
from td_robot.training.sweeps.sweep import run_sweep
from td_robot.training.tables import csv_text

VARIED = {"learning.algorithm": ["sarsa_lambda", "q_learning"], "learning.alpha": ["0.1", "0.5"]}
SEEDS = 6


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def tables(folder):
    return [(folder / name).read_text() for name in ("results.csv", "runs.csv")]


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """Its world file is gone by the time it runs, as it would be on another computer."""
    world = tmp_path_factory.mktemp("world") / "ledge.txt"
    world.write_text("......\n......\nSCCCCG\n")
    given = {"world.file": str(world), "task.slip": 0.1, "run.steps": 300_000}
    plan = plan_sweep("cliff", VARIED, given, SEEDS)
    world.unlink()
    return plan


@pytest.fixture(scope="module")
def alone(plan, tmp_path_factory):
    sweep = run_sweep(plan, str(tmp_path_factory.mktemp("alone")), jobs=1)
    assert [row["runs"] for row in sweep.table()] == [SEEDS] * 4
    return sweep.folder


@pytest.fixture(autouse=True)
def one_run_to_a_batch(monkeypatch):
    monkeypatch.setattr(sweeping, "BATCH_S", 1e-9)


def killer(victims):
    """A progress callback that kills one worker halfway, and the list of those killed."""
    killed = []

    def on_progress(done):
        if done >= 2 * SEEDS and not killed:
            killed.append(victims()[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    return on_progress, killed


@pytest.mark.slow
def test_two_processes_give_the_same_results_even_if_one_is_killed(plan, alone, tmp_path):
    assert tables(run_sweep(plan, str(tmp_path / "two"), jobs=2).folder) == tables(alone)
    on_progress, killed = killer(multiprocessing.active_children)
    sweep = run_sweep(plan, str(tmp_path / "killed"), jobs=2, on_progress=on_progress)
    assert killed
    assert tables(sweep.folder) == tables(alone)


@contextlib.contextmanager
def worker_process(address, folder):
    local = ["--host", "127.0.0.1", "--no-dashboard", "--no-nanny", "--nthreads", "1"]
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *local]
    with subprocess.Popen([*command, "--death-timeout", "20"], cwd=folder) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results_even_if_a_worker_is_killed(plan, alone, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, scheduler_kwargs={"dashboard": False}, **local
        ) as cluster,
        worker_process(cluster.scheduler_address, tmp_path) as first,
        worker_process(cluster.scheduler_address, tmp_path),
    ):
        cluster.wait_for_workers(2, timeout=60)
        address = cluster.scheduler_address
        assert tables(run_sweep(plan, str(tmp_path / "two"), scheduler=address).folder) == tables(
            alone
        )
        on_progress, killed = killer(lambda: [first])
        sweep = run_sweep(
            plan, str(tmp_path / "killed"), scheduler=address, on_progress=on_progress
        )
    assert killed
    assert tables(sweep.folder) == tables(alone)


def test_an_interrupted_sweep_resumes(plan, alone, tmp_path):
    def interrupt(done):
        if done == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_sweep(plan, str(tmp_path), jobs=1, on_progress=interrupt)
    journal = tmp_path / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-30])
    assert run_sweep(plan, str(tmp_path), jobs=1, resume=True).resumed == 9
    assert tables(tmp_path) == tables(alone)
    assert run_sweep(plan, str(tmp_path), jobs=1, resume=True).resumed == 4 * SEEDS


def test_intervals_are_students_over_the_seeds(alone):
    returns = [float(row["mean_return"]) for row in rows_of(alone / "runs.csv")[:SEEDS]]
    row = rows_of(alone / "results.csv")[0]
    interval = stats.t.interval(0.95, SEEDS - 1, np.mean(returns), stats.sem(returns))
    assert [float(row[f"mean_return_{end}"]) for end in ("low", "high")] == pytest.approx(interval)


@pytest.mark.parametrize(
    ("scenario", "given"), [("cliff", {"task.slip": 0.2}), ("tb3_stage4", {"run.steps": 3_000})]
)
def test_a_run_of_a_sweep_is_the_run_that_train_gives(scenario, given, tmp_path):
    plan = plan_sweep(scenario, {}, given | {"run.seed": 4}, seeds=2, episodes=20)
    run = run_sweep(plan, str(tmp_path / "sweep")).runs[0][1]
    td_robot.train(scenario, given, seed=5, out=tmp_path / "run")
    assert run["mean_return"] == td_robot.evaluate(tmp_path / "run", episodes=20)["mean_return"]
    online = [float(row["return"]) for row in rows_of(tmp_path / "run" / "episodes.csv")]
    assert run["online_return"] == pytest.approx(np.mean(online))


def test_failed_runs_do_not_lose_the_others(tmp_path, capsys):
    unstable = "learning={algorithm: sarsa_lambda, trace: accumulating, alpha: 1}"
    words = ["--vary", "learning.lambda=0,1", "--set", unstable, "--set", "exploration.epsilon=1"]
    assert main(["sweep", "cliff", *words, "--seeds", "2", "--out", str(tmp_path), "--json"]) == 1
    result = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert [(row["runs"], row["failed"]) for row in result["results"]] == [(2, 0), (0, 2)]
    assert ["diverged" in row["error"] for row in rows_of(tmp_path / "runs.csv")] == [0, 0, 1, 1]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_is_never_overwritten_but_may_gain_seeds(tmp_path, capsys):
    words = ["sweep", "cliff", "--out", str(tmp_path), "--seeds"]
    assert main([*words, "2"]) == 0
    before = tables(tmp_path)
    for more in (["2"], ["1", "--resume"], ["2", "--resume", "--set", "learning.alpha=0.3"]):
        assert main([*words, *more]) == 2
    assert tables(tmp_path) == before
    capsys.readouterr()
    assert main([*words, "3", "--resume", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["resumed"] == 2


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("--vary learning.alpha=0.5,7", "with learning.alpha=7"),
        ("--vary learning.algorithm=sarsa,double_q --vary exploration.bonus=0,1", "double_q"),
        ("--vary world.file=cliff,missing.txt", "no file"),
        ("--vary learning.alfa=1", "learning.alpha"),
        ("--vary learning.alpha", "key=a,b,c"),
        ("--vary run.seed=1,2", "--seeds"),
        ("--vary task.slip=0,1 --set task.slip=0", "both set and varied"),
        ("--seeds 2000000", "1,000,000"),
        ("--jobs 0", "from 1"),
        ("--resume", "has no journal"),
    ],
)
def test_one_bad_combination_refuses_the_sweep_before_it_starts(words, advice, tmp_path, capsys):
    assert main(["sweep", "cliff", *words.split(), "--out", str(tmp_path / "new")]) == 2
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_commas_within_a_value_do_not_split_it():
    typed = ["Exploration.Epsilon = 0.1, {start: 1, end: 0} ,1/t,"]
    assert parse_variations(typed) == {"exploration.epsilon": ["0.1", "{start: 1, end: 0}", "1/t"]}


def test_a_spreadsheet_finds_no_formula_in_a_table():
    assert csv_text(["a", "b", "c"], [["=1+1", "-1e-3", "-x"]]) == "a,b,c\n'=1+1,-1e-3,'-x\n"
