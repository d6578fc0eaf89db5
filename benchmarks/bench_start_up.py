"""How long a user waits for the first step."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping

from inputs import MAP_NAME, warehouse_file
from live_nodes import private_ros
from measuring import Row, Timing, median, new_folder, row, td_robot, train
from nav_msgs.msg import Odometry

WARM_S, FIRST_EVER_S = 1.5, 20


def start_up() -> Iterator[Row]:
    """Seconds from starting the process to the first step. First ever means an empty kernel cache.

    For `train` and `run` that is until a run of one step has saved its policy, and for the learner
    node until a simulator that was already running has obeyed its first command.
    """
    for name, measure in {
        "`train cliff`": lambda environment: _train_s("cliff", environment),
        "`train tb3_stage2`": lambda environment: _train_s("tb3_stage2", environment),
        "Learner node, stage 2": _node_s,
    }.items():
        cache = {"XDG_CACHE_HOME": str(new_folder().resolve())}
        yield row(f"{name}, first ever", measure(cache), at_most=FIRST_EVER_S)
        warm_s = median(lambda measure=measure, cache=cache: measure(cache))
        yield row(f"{name}, warm", warm_s, at_most=WARM_S)
    yield row("`run tb3_stage2`, warm", median(_run_s), at_most=WARM_S)


def warehouse() -> Iterator[Row]:
    """How soon a map of 1.7 million pixels is ready, with warm kernels."""
    path = warehouse_file()
    yield row(f"`world` on {MAP_NAME}, s", median(lambda: td_robot("world", path).wall_s))
    runs = [train("tb3_stage2", {"world.file": str(path), "run.steps": 1}) for _ in range(2)]
    yield row("`train` to its first step, s", _until_saved_s(runs[-1]))
    yield row("`train`, peak MB", runs[-1].peak_mb)


def _train_s(scenario: str, environment: Mapping[str, str]) -> float:
    return _until_saved_s(train(scenario, {"run.steps": 1}, environment=environment))


def _run_s() -> float:
    return _until_saved_s(td_robot("run", "tb3_stage2", "--no-report", settings={"run.steps": 1}))


def _until_saved_s(run: Timing) -> float:
    return os.path.getmtime(run.result["policy"]) - run.began_at


def _node_s(environment: Mapping[str, str]) -> float:
    with private_ros() as ros:
        waiting_at = ros.simulator("tb3_stage2").reading.odom.header.stamp
        odoms, began_s = ros.listen(Odometry, "odom"), time.perf_counter()
        settings = {"sim.clock": "lockstep", "run.autostart": True}
        ros.start("learner", "tb3_stage2", settings, environment=environment)
        ros.wait_for(lambda: odoms and odoms[-1].header.stamp != waiting_at, timeout_s=300)
        return time.perf_counter() - began_s
