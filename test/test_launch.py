"""The launch files under the real `ros2 launch`, wherever it and this package are installed."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("launch_ros", reason="launch_ros comes with a ROS install, not with the wheels")
if not shutil.which("ros2"):
    pytest.skip("the ros2 command is not on PATH", allow_module_level=True)

from geometry_msgs.msg import Twist, TwistStamped
from stand_in import StandInBase

pytestmark = pytest.mark.ros


@pytest.fixture
def launch(ros, tmp_path):
    with contextlib.ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(
                ["ros2", "launch", "td_robot", *words],
                cwd=tmp_path,
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.callback(process.wait)
            stack.callback(
                lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL)
            )
            return process

        yield start


def child(parent, name):
    for pid in Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split():
        with contextlib.suppress(OSError):
            if name in Path(f"/proc/{pid}/cmdline").read_text():
                return int(pid)
    return None


def test_the_simulation_ends_with_learning_and_gives_the_offline_table(ros, launch, td, tmp_path):
    (tmp_path / "params.yaml").write_text("/**:\n  ros__parameters:\n    learning: {alpha: 1}\n")
    commands = ros.listen(TwistStamped, "/sim/cmd_vel")
    process = launch(
        "sim.launch.py",
        "scenario:=cliff",
        "params_file:=params.yaml",
        "set:=run.steps=150 run.out=ros",
    )
    ros.wait_for(lambda: process.poll() is not None)
    assert process.returncode == 0 and commands
    offline = td("train", "cliff", learning__alpha=1, run__steps=150)["policy"]
    assert np.array_equal(np.load(tmp_path / "ros" / "policy.npz")["q"], np.load(offline)["q"])


def test_bad_input_fails_the_launch(launch):
    assert launch("sim.launch.py", "scenario:=clif").wait(60) != 0


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGKILL to launch alone"])
def test_a_killed_guard_comes_back_and_ending_the_launch_stops_the_base(ros, launch, ending):
    base = StandInBase(ros.node, kind=Twist)
    settings = "set:=actions=[[0.05,0.1],[0.05,-0.1]] robot.cmd_vel_type=twist"
    process = launch(
        "robot.launch.py",
        "scenario:=wander",
        f"namespace:={ros.namespace}",
        "profile:=turtlebot4",
        settings,
    )
    ros.wait_for(lambda: base.commands or process.poll() is not None)
    assert process.poll() is None
    assert not any(command.moves for command in base.commands)
    assert ros.call("learner/start").success
    ros.wait_for(lambda: base.is_moving)
    os.kill(guard := child(process, "guard_node"), signal.SIGKILL)
    ros.wait_for(lambda: child(process, "guard_node") not in (None, guard))
    base.commands.clear()
    ros.wait_for(lambda: len(base.commands) > 2 and base.is_moving)
    since_s = time.monotonic()
    if ending == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    ros.wait_for(lambda: process.poll() is not None)
    ros.spin(0.6)
    assert base.stop_delay_s(since_s) < 0.5
