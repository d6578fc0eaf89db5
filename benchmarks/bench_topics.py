"""The nodes over DDS: their pace, latency and footprint."""

from __future__ import annotations

import contextlib
import subprocess
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from live_nodes import Diagnostics, private_ros, processor_s, resident_mb
from measuring import Row, median, row, scaled, td_robot
from mujoco_bridge import Bridge
from mujoco_robot import Burger, Pose
from mujoco_trials import STAGE_2
from peer_venvs import peer_command, peer_rate

from td_robot.nodes.testing import Ros
from td_robot.settings.scenario import load_scenario

SCENARIO, BARE = "tb3_stage2", "bare rclpy"
PAUSE_S = 0.005  # before each scan, so that it finds the node asleep
SETTLING_S = 1.5
ENDLESS = {"run.autostart": True, "run.steps": 10**9}


def lockstep() -> Iterator[Row]:
    """Ticks a second through `td-robot run`, beside two nodes that only exchange the messages."""
    beams = load_scenario(SCENARIO).settings.lidar.beams

    def rate() -> float:
        done = td_robot("run", SCENARIO, "--no-report", settings={"run.steps": scaled(6000)})
        return done.result["ticks"] / done.result["learn_s"]

    ours = median(rate)
    with private_ros() as ros, _bare_driver(ros):
        job = {"namespace": ros.namespace, "beams": beams, "ticks": scaled(6000)}
        theirs = peer_rate("bare_nodes", role="robot", **job)
    yield row(f"Stage 2, {beams} beams", ours, BARE, theirs, at_least=0.7)


def latency() -> Iterator[Row]:
    """Milliseconds from publishing a 360-beam scan to receiving `cmd_vel`, in real time.

    The MuJoCo robot sends the scans, and the learner learns stage 2 on it.
    """
    ours = _learner_latencies_ms(360)
    with private_ros() as ros, _bare_driver(ros):
        theirs = _latencies_ms(ros, 360)
    yield row("Median", np.median(ours), BARE, np.median(theirs))
    ours, theirs = np.percentile([ours, theirs], 99, axis=1)
    yield row("99th percentile", ours, BARE, theirs, at_most=1.5)


def without_numba() -> Iterator[Row]:
    """Milliseconds from a 720-beam scan to `cmd_vel`, DDS included, in plain Python."""
    ours = _learner_latencies_ms(720, environment={"NUMBA_DISABLE_JIT": "1"})
    yield row("Median", np.median(ours), at_most=5)
    yield row("99th percentile", np.percentile(ours, 99))


def footprint() -> Iterator[Row]:
    """The learner in real time, learning stage 2 from 360-beam scans at 5 Hz."""
    with private_ros() as ros:
        diagnostics = Diagnostics(ros)
        ros.start("simulator", SCENARIO, {"lidar.beams": 360})
        learner = ros.start("learner", SCENARIO, ENDLESS)
        ros.wait_for(lambda: diagnostics.ticks)
        before_s, seconds = processor_s(learner), 1 + scaled(10)
        ros.spin(seconds)
        yield row("% of a core", 100 * (processor_s(learner) - before_s) / seconds, at_most=5)
        yield row("Resident MB", resident_mb(learner), at_most=250)


def endurance() -> Iterator[Row]:
    """Resident MB of both nodes, learning stage 2 in lockstep."""
    with private_ros() as ros:
        diagnostics, settings = Diagnostics(ros), ENDLESS | {"sim.clock": "lockstep"}
        nodes = [ros.start(name, SCENARIO, settings) for name in ("learner", "simulator")]

        def after(ticks: int) -> tuple[str, list[float]]:
            ros.wait_for(lambda: diagnostics.ticks >= ticks, timeout_s=120 + ticks / 100)
            return f"after {diagnostics.ticks:,} ticks", [resident_mb(node) for node in nodes]

        (early, early_mb), (late, late_mb) = after(scaled(1e5)), after(scaled(1e6))
        for node, before, now in zip(nodes, early_mb, late_mb, strict=True):
            yield row(f"The {node.name} {late}", now, early, before, at_most=1.02)


@contextlib.contextmanager
def _bare_driver(ros: Ros) -> Iterator[None]:
    command = peer_command("bare_nodes", role="driver", namespace=ros.namespace)
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def _learner_latencies_ms(beams: int, **options: Any) -> list[float]:
    with private_ros() as ros:
        diagnostics = Diagnostics(ros)
        ros.start("learner", SCENARIO, ENDLESS, **options)
        ros.wait_for(lambda: diagnostics.reasons)
        latencies_ms = _latencies_ms(ros, beams)
        reported = diagnostics.reasons.total()
        ros.wait_for(lambda: diagnostics.reasons.total() > reported)
        assert diagnostics.ticks >= len(latencies_ms), "the learner answered without ticking"
        return latencies_ms


def _latencies_ms(ros: Ros, beams: int) -> list[float]:
    bridge = Bridge(ros.node, Burger(STAGE_2, Pose(0.0, 0.0, 0.0), seed=0, beams=beams))

    def scan() -> None:
        bridge.advance()
        ros.spin(PAUSE_S)
        bridge.publish_scan()

    def latency_ms() -> float:
        scan()
        ros.wait_for(bridge.is_answered)
        return 1e3 * (bridge.commanded_s - bridge.scanned_s)

    ros.wait_for(lambda: scan() or bridge.commanded_s)
    settled_s = time.monotonic() + SETTLING_S
    ros.wait_for(lambda: scan() or time.monotonic() > settled_s)
    latency_ms()
    return [latency_ms() for _ in range(scaled(1000))]
