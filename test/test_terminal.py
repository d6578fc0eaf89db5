"""The live view, the closing summary and `td-robot world`."""

import argparse
import json
import math
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time

import pytest

from td_robot.cli import live
from td_robot.cli.closing import close_run
from td_robot.cli.live import Panel, live_view
from td_robot.cli.main import main
from td_robot.control.policy import read_policy
from td_robot.control.scene import open_scene

STATUS = {"steps": 0, "episodes": 0, "progress": 0.0, "epsilon": 0.1}
STATUS |= {"return": None, "success": None}
LATER = STATUS | {"steps": 5000, "episodes": 40, "progress": 0.25, "return": -12.0, "success": 0.5}
HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


@pytest.fixture(autouse=True)
def _small_screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")


def big_grid(folder):
    rows = ["S" + "." * 999, *["." * 1000] * 998, "." * 999 + "G"]
    (path := folder / "big.txt").write_text("\n".join(rows))
    return open_scene("cliff", {"world.file": str(path)})


@pytest.mark.parametrize("name", ["cliff", "tb3_stage4", "wander", "big"])
def test_the_view_fits_80_by_24_in_ascii(tmp_path, name):
    panel = Panel(big_grid(tmp_path) if name == "big" else open_scene(name))
    for status in ({}, STATUS, LATER | {"steps": 10**12, "return": -1e9}):
        if status:
            panel.update(status)
        lines = [*panel.picture(80, 24).split("\n"), *panel.lines(80)]
        assert len(lines) < 24 and max(map(len, lines)) <= 80
        assert "".join(lines).isascii()


def test_the_robot_is_drawn_in_its_cell():
    panel = Panel(open_scene("cliff"))
    panel.update(STATUS | {"cell": 25})
    assert panel.picture(80, 24).split("\n")[2:] == [". @" + " ." * 10, "S" + " C" * 10 + " G"]


@pytest.mark.parametrize(("yaw_rad", "arrow"), [(0, ">"), (1.5, "^"), (math.pi, "<"), (-1.5, "v")])
def test_x_is_to_the_right_and_y_is_up(yaw_rad, arrow):
    panel = Panel(open_scene("tb3_stage1"))
    panel.update(STATUS | {"pose": [1.0, 1.0, yaw_rad], "goal": [-1.0, -1.0]})
    lines = panel.picture(80, 24).split("\n")
    found = {c: (row, line.find(c)) for row, line in enumerate(lines) for c in line}
    assert found[arrow][0] < found["G"][0] and found[arrow][1] > found["G"][1]


def test_speed_and_time_left_count_from_the_first_status():
    now_s = [0.0]
    panel = Panel(open_scene("cliff"), lambda: now_s[0])
    assert "compiles" in panel.log_line()
    for now_s[0], status in ((30.0, STATUS | {"steps": 1000}), (32.0, LATER)):
        panel.update(status)
    assert panel.log_line() == (
        "cliff: 25%, 6 s left  5,000 steps  40 episodes  2,000 steps/s  "
        "return -12.0  success 50%  epsilon 0.100"
    )


def test_without_a_terminal_there_are_plain_lines_on_stderr(monkeypatch, capsys):
    monkeypatch.setattr(live, "LOG_S", 0.01)
    logged = ""
    with live_view(open_scene("cliff")) as show:
        show(LATER)
        while "5,000 steps" not in logged:
            time.sleep(0.01)
            captured = capsys.readouterr()
            logged += captured.err
            assert not captured.out
    assert "\x1b" not in logged and "\r" not in logged


def test_the_summary_draws_the_route_and_says_what_to_try_next(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", "cliff", "--out", "my run", "--show"]) == 0
    printed = capsys.readouterr().out
    assert "[>]" * 11 + "[v]\n[^]" + " C " * 10 + "[G]" in printed
    assert "The robot reached the goal" in printed and "* " * 11 in printed
    assert "my run/report.html" in printed and "td-robot evaluate 'my run'" in printed


def test_findings_reach_the_summary_and_the_json(tmp_path, capsys):
    assert main(["train", "cliff", "--out", str(tmp_path), "--set", "reward.step=1", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["findings"][0]["setting"] == "reward.step"
    assert "! The reward pays for stalling" in printed.err


def test_a_drive_writes_nothing_beside_the_policy(tmp_path, capsys):
    main(["train", "cliff", "--out", str(tmp_path), "--no-report"])
    scene = open_scene("cliff", {"run.policy": str(tmp_path)})
    result = LATER | {"policy": str(tmp_path), "finished": True, "ticks": 9}
    assert close_run(scene, result, argparse.Namespace(show=False, no_report=False)) == result
    assert "Drove 5,000 steps" in capsys.readouterr().out
    assert not (tmp_path / "report.html").exists()


def read_until(terminal, pattern):
    seen = b""
    while not re.search(pattern, seen):
        assert select.select([terminal], [], [], 90)[0], seen
        seen += os.read(terminal, 1 << 16)
    return seen


def test_ctrl_c_restores_the_terminal_and_saves_the_run(tmp_path):
    (scenario := tmp_path / "[red]x.yaml").write_text("extends: cliff\nrun: {steps: 1e12}")
    ours, theirs = pty.openpty()
    modes = termios.tcgetattr(theirs)
    command = [sys.executable, "-m", "td_robot.cli.main", "train", scenario, "--out", tmp_path]
    environment = os.environ | {"TERM": "xterm", "LC_ALL": "C"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            seen = read_until(ours, rb"steps/s")
            process.send_signal(signal.SIGINT)
            seen += read_until(ours, rb"--resume")
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == modes
    os.close(ours)
    os.close(theirs)
    assert b"[red]x [" in seen and seen.isascii()
    assert 0 <= seen.rindex(HIDE_CURSOR) < seen.rindex(SHOW_CURSOR)
    assert f"Interrupted after {read_policy(tmp_path).about['steps']:,} steps".encode() in seen


def test_world_draws_a_shipped_world_and_counts_its_cells(capsys):
    assert main(["world", "cliff", "--json"]) == 0
    printed = capsys.readouterr()
    counts = json.loads(printed.out)
    assert [counts[key] for key in ("width", "height", "free", "occupied")] == [12, 4, 48, 0]
    assert "S" + " C" * 10 + " G" in printed.err
    assert main(["world", "no such world"]) == 2
