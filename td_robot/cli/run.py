"""`td-robot run`: the simulator and the learner as two processes that talk over topics."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import json
import os
import select
import signal
from collections.abc import Callable
from typing import Any

from td_robot.base.errors import InputError, RunError
from td_robot.base.signals import stop_requests
from td_robot.cli.closing import close_run
from td_robot.cli.live import live_view
from td_robot.cli.options import add_run_options, overrides_of
from td_robot.control.scene import open_scene
from td_robot.nodes.processes import STATUS_VARIABLE, NodeProcess, free_namespace

add_arguments = add_run_options


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    overrides = {"sim.clock": "lockstep", "run.autostart": True} | overrides_of(arguments)
    scene = open_scene(arguments.scenario, overrides)
    if scene.settings.task.kind == "gym":
        raise InputError(f"{arguments.scenario} has no robot to run; use td-robot train")
    if scene.settings.run.mode == "watch":
        raise InputError("run.mode is watch, but nobody drives here; start learner_node itself")
    _ = scene.start  # a bad world is refused before anything starts
    if importlib.util.find_spec("rclpy") is None:
        raise ModuleNotFoundError(name="rclpy")
    with stop_requests() as stops, contextlib.ExitStack() as stack:
        namespace = stack.enter_context(free_namespace())
        statuses, status_fd = os.pipe()
        stack.callback(os.close, statuses)
        common = arguments.scenario, overrides
        simulator = stack.enter_context(NodeProcess("simulator", *common, namespace=namespace))
        learner = stack.enter_context(
            NodeProcess(
                "learner",
                *common,
                namespace=namespace,
                environment={STATUS_VARIABLE: str(status_fd)},
                pass_fds=[status_fd],
            )
        )
        os.close(status_fd)
        with live_view(scene) as show:
            result = _follow(statuses, show, learner, simulator, stops)
        _raise_failure(learner, learner.process.wait(), stops)
        if simulator.process.poll() is not None:
            _raise_failure(simulator, simulator.process.returncode, stops)
    if not result.get("ticks") and not result.get("finished"):
        raise KeyboardInterrupt
    return close_run(scene, result, arguments)


def _follow(
    statuses: int,
    show: Callable[[dict[str, Any]], None],
    learner: NodeProcess,
    simulator: NodeProcess,
    stops: list[int],
) -> dict[str, Any]:
    """Show the learner's reports until it ends, and return the last."""
    status: dict[str, Any] = {}
    unread, told = b"", False
    while True:
        if not told and (stops or simulator.process.poll() is not None):
            told = True
            learner.process.send_signal(signal.SIGTERM)
        if not select.select([statuses], [], [], 0.1)[0]:
            continue
        if not (chunk := os.read(statuses, 1 << 16)):
            return status
        *lines, unread = (unread + chunk).split(b"\n")
        status = json.loads(lines[-1]) if lines else status
        if "pose" in status:
            show(status)


def _raise_failure(node: NodeProcess, code: int, stops: list[int]) -> None:
    if code == 0 or (stops and code == -signal.SIGTERM):
        return
    output = node.output()
    _, found, message = output.rpartition(f"{node.name}: ")
    if code in (1, 2) and found and "Traceback" not in output:
        raise (InputError if code == 2 else RunError)(message.strip())
    raise RunError(f"the {node.name} node ended with code {code}:\n{output[-4000:]}")
