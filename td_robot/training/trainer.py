"""Offline training: a driver run to its end, with checkpoints and progress on the way."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from td_robot.base.errors import InputError
from td_robot.control.scene import Scene, open_scene
from td_robot.control.session import Session
from td_robot.learning.learner import is_finished
from td_robot.settings.scenario import Overrides
from td_robot.training.drivers import new_driver

SLICE_S = 0.05  # between looks at the clock, the disk and Ctrl-C
MAX_SLICE = 10**8  # a full episode log cuts a slice short, however much was asked for

Status = dict[str, Any]


def training_scene(source: str, overrides: Overrides | None = None) -> Scene:
    """The scene to train in. A policy given with it is fine-tuned."""
    scene = open_scene(source, {"run.mode": "learn", **(overrides or {})})
    run = scene.settings.run
    if run.mode != "learn":
        other = "evaluate" if run.mode == "drive" else "watch"
        raise InputError(f"run.mode is {run.mode}, but this command learns; use td-robot {other}")
    if scene.settings.task.goals == "topic":
        raise InputError("task.goals is topic, but there are no topics offline; set it to drawn")
    return scene


def train(
    scene: Scene,
    on_status: Callable[[Status], None] = lambda status: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Status:
    """Learn until the run ends or `should_stop`, and save. `learn_s` is the time in the loop."""
    driver = new_driver(scene)
    session = Session(scene, driver.learner, driver.parts)
    try:
        driver.begin(session.restored)
        learn_s, amount, shown_at = 0.0, 16, 0.0
        while not (is_finished(driver.learner) or should_stop()):
            began = time.perf_counter()
            driver.advance(amount)
            took_s = time.perf_counter() - began
            learn_s += took_s
            amount = max(1, min(4 * amount, MAX_SLICE, int(amount * SLICE_S / max(took_s, 1e-6))))
            session.collect()
            if failure := session.failure():
                raise failure
            if session.checkpoint_is_due():
                session.save()
            if began - shown_at >= SLICE_S:
                shown_at = began
                session.flush_episodes()
                on_status(session.status() | driver.view() | {"learn_s": learn_s})
        session.save().result()
        on_status(session.status() | driver.view() | {"learn_s": learn_s})
        finished = is_finished(driver.learner)
        return session.status() | {
            "learn_s": learn_s,
            "policy": session.policy_path,
            "finished": finished,
        }
    finally:
        session.close()
