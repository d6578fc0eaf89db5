"""Learning over topics gives the very table that the trainer gives."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import shortest_path
from sensor_msgs.msg import LaserScan
from stand_in import StandInBase
from std_msgs.msg import Float64, String

from td_robot.base.jit import COMPILED
from td_robot.control.scene import open_scene
from td_robot.learning.agent import ALGORITHMS
from td_robot.worlds.grids import GOAL

pytestmark = pytest.mark.ros
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
LOCKSTEP = {"sim.clock": "lockstep", "run.autostart": True}
FLAWS = {
    "sim__dropout": 0.1,
    "sim__odom_drift": 0.05,
    "sim__wheel_slip": 0.1,
    "sim__command_delay_s": 0.1,
}


def assert_same_run(one, other):
    q = np.load(Path(one, "policy.npz"))["q"]
    assert q.any() and q.tobytes() == np.load(Path(other, "policy.npz"))["q"].tobytes()
    assert Path(one, "episodes.csv").read_text() == Path(other, "episodes.csv").read_text()


@pytest.fixture
def small_cliff(tmp_path):
    (path := tmp_path / "small.txt").write_text("..#.\n....\nSCCG\n")
    return str(path)


@pytest.mark.parametrize("algorithm", ALGORITHMS if COMPILED else ["sarsa_lambda"])
def test_run_equals_train_on_a_slippery_grid(ros, td, small_cliff, algorithm):
    settings = {
        "learning__algorithm": algorithm,
        "world__file": small_cliff,
        "task__slip": 0.1,
        "task__max_steps": 30,
        "run__steps": 80,
    }
    over_topics = td("run", "cliff", "--seed", 5, "--out", "ros", **settings)
    td("train", "cliff", "--seed", 5, "--out", "offline", **settings)
    assert over_topics["steps"] == 80 < over_topics["ticks"] and over_topics["episodes"] > 1
    assert_same_run("ros", "offline")


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("tb3_stage4", FLAWS | {"task__max_steps": 60, "lidar__yaw_deg": 90}),
        ("tb3_stage2", {"run__teleport": False, "task__max_steps": 60}),
        ("cliff", {"run__teleport": False, "learning__planning_steps": 5, "run__steps": 60}),
    ],
    ids=["noise and movers", "no teleporting", "planning and driving home"],
)
def test_run_equals_train(ros, td, scenario, settings):
    for command in ("run", "train"):
        td(command, scenario, "--seed", 3, "--out", command, **{"run__steps": 400} | settings)
    assert_same_run("run", "train")


def test_a_run_over_topics_resumes_exactly_between_episodes(ros, td):
    steady = {"task__max_steps": 40, "learning__alpha": 0.1, "exploration__epsilon": 0.2}
    td("run", "tb3_stage3", "--out", "ros", run__episodes=3, **steady)
    td("run", "tb3_stage3", "--out", "ros", "--resume", run__episodes=6)
    td("train", "tb3_stage3", "--out", "offline", run__episodes=6, **steady)
    assert_same_run("ros", "offline")


def test_lost_messages_change_nothing_and_episodes_are_published(ros, td, small_cliff, tmp_path):
    luck = random.Random(0)
    for kind, source, target in [
        (Odometry, "lossy_odom", "odom"),
        (LaserScan, "lossy_scan", "scan"),
        (TwistStamped, "cmd_vel", "lossy_cmd_vel"),
    ]:
        out = ros.node.create_publisher(kind, target, 10)
        ros.node.create_subscription(
            kind, source, lambda m, out=out: luck.random() < 0.1 or out.publish(m), 10
        )
    episodes, returns = (
        ros.listen(String, "learner/episodes"),
        ros.listen(Float64, "learner/return"),
    )
    settings = {
        "world.file": small_cliff,
        "run.episodes": 2,
        "task.max_steps": 15,
        "sim.clock": "lockstep",
    }
    learner = ros.start("learner", "cliff", settings | {"run.out": str(tmp_path / "ros")})
    ros.call("learner/start")  # the learner is up before the simulator is
    ros.start(
        "simulator",
        "cliff",
        settings,
        remaps={n: f"lossy_{n}" for n in ("odom", "scan", "cmd_vel")},
    )
    ros.wait_for(lambda: learner.process.poll() is not None)
    assert learner.process.returncode == 0
    td(
        "train",
        "cliff",
        "--out",
        "offline",
        world__file=small_cliff,
        run__episodes=2,
        task__max_steps=15,
    )
    assert_same_run("ros", "offline")
    ros.wait_for(lambda: len(episodes) == len(returns) == 2)
    rows = [
        "{episode},{steps},{return:g},{outcome}".format_map(json.loads(m.data)) for m in episodes
    ]
    assert rows == Path("ros/episodes.csv").read_text().splitlines()[1:]
    assert [m.data for m in returns] == [json.loads(m.data)["return"] for m in episodes]


def test_the_shortest_route_across_a_real_maze_is_learned_and_driven(ros, td):
    maze = SHARED_DATA / "maps" / "turtlebot4" / "maze.yaml"
    if not (maze.exists() and COMPILED):
        pytest.skip("this needs numba, and the real maps beside the checkout, in shared/data")
    policy = td("train", "gridworld", world__file=maze)["policy"]
    grid = open_scene("gridworld", {"world.file": str(maze)}).grid
    links = (
        np.ones(grid.neighbours.size),
        (np.arange(grid.kinds.size).repeat(4), grid.neighbours.ravel()),
    )
    moves = shortest_path(csr_matrix(links), unweighted=True, indices=grid.start)
    (fewest,) = moves[grid.kinds.ravel() == GOAL]
    driven = td("run", "gridworld", world__file=maze, run__policy=policy, run__episodes=1)
    assert (driven["steps"], driven["success"]) == (fewest, 1) and fewest > 50


def test_either_node_may_be_killed_and_started_again(ros, tmp_path):
    settings = LOCKSTEP | {
        "task.max_steps": 5,
        "run.episodes": 10**6,
        "run.out": str(tmp_path),
        "run.resume": True,
    }
    episodes = ros.listen(String, "learner/episodes")
    nodes = {name: ros.start(name, "cliff", settings) for name in ("simulator", "learner")}
    for name in ("simulator", "learner"):
        ros.wait_for(lambda: len(episodes) > 2)
        nodes[name].process.kill()
        nodes[name].process.wait()
        ros.spin(0.3)
        episodes.clear()
        nodes[name] = ros.start(name, "cliff", settings)
    ros.wait_for(lambda: len(episodes) > 2)
    assert ros.call("learner/save").success and (tmp_path / "policy.npz").exists()


def test_a_lockstep_learner_never_moves_a_real_base(ros, tmp_path):
    base, heard = StandInBase(ros.node), ros.listen(DiagnosticArray, "/diagnostics")
    ros.start("learner", "cliff", LOCKSTEP | {"run.out": str(tmp_path)})
    ros.wait_for(lambda: len(heard) >= 2)
    assert heard[-1].status[0].values[0].value == "no_simulator"
    ros.start("simulator", "cliff", LOCKSTEP)  # nor does it when a simulator shares the namespace
    ros.wait_for(lambda: heard[-1].status[0].values[0].value == "rival_odometry")
    ros.spin(0.5)
    assert not base.commands


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_run_keeps_to_sim_and_this_computer_and_leaves_no_process(ros, tmp_path, number):
    commands = ros.listen(TwistStamped, "/sim/cmd_vel")
    run = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "td_robot.cli.main",
            "run",
            "cliff",
            "--out",
            tmp_path,
            "--no-report",
            "--set=run.episodes=1e6",
        ],
        stdout=subprocess.DEVNULL,
    )
    try:
        ros.wait_for(lambda: commands)
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        assert len(children) == 2 and not ros.node.count_publishers("/cmd_vel")
        os.kill(run.pid, number)
        assert run.wait(60) == (130 if number == signal.SIGINT else -number)
    finally:
        run.kill()

    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    ros.wait_for(lambda: not any(map(is_alive, children)), 20)
    assert np.load(tmp_path / "policy.npz")["q"].shape == (48, 4)
