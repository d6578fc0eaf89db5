"""A learner's run as it goes to disk: episodes and checkpoints, written beside the control loop."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from td_robot.base import outcomes
from td_robot.base.errors import RunError
from td_robot.base.jit import Floats
from td_robot.control.checkpoint import Parts, capture, index_traces, restore, sealed
from td_robot.control.policy import Arrays, write_policy
from td_robot.control.run_folder import RunFolder
from td_robot.control.scene import Scene
from td_robot.learning.learner import OUTCOME, RETURN, Learner, collect_episodes, progress
from td_robot.worlds.loading import world_arrays

RECENT_EPISODES = 100
_NOT_KEPT = ("run.out", "run.policy", "run.resume", "run.autostart", "sim.clock", "task.plugin")


class Session:
    """`parts` gives the state to checkpoint. A drive is saved only if it is given a folder."""

    def __init__(self, scene: Scene, learner: Learner, parts: Callable[[], Parts]) -> None:
        self.scene, self.learner, self._parts = scene, learner, parts
        run = scene.settings.run
        self.restored: set[str] = set()
        if scene.policy and run.resume and not run.policy:
            self.restored = restore(scene.policy, parts())
            index_traces(learner)
        self.folder: RunFolder | None = None
        if run.out or run.mode != "drive":
            self.folder = RunFolder(run.out, scene.scenario.name, run.resume)
            if self.restored and scene.policy:
                self.folder.episodes_bytes = scene.policy.about["episodes_bytes"]
        self._recent: deque[list[float]] = deque(maxlen=RECENT_EPISODES)
        self._unwritten: deque[tuple[int, Floats]] = deque()
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._writing: Future[None] | None = None
        self._saved_at = time.monotonic()

    @property
    def policy_path(self) -> str:
        return str(self.folder.policy_path) if self.folder else self.scene.settings.run.policy

    def collect(self) -> Floats:
        """Take the episodes that have just ended. Raises if the values have diverged."""
        if self.learner.agent.memory.diverged:
            raise RunError(
                f"the values diverged at step {self.learner.tally.steps:,}, and the last good "
                "checkpoint is kept; lower learning.alpha, learning.lambda or learning.gamma"
            )
        rows = collect_episodes(self.learner)
        if len(rows):
            self._recent.extend(rows[-RECENT_EPISODES:].tolist())
            if self.folder:
                self._unwritten.append((int(self.learner.tally.episodes) - len(rows), rows))
        return rows

    def status(self) -> dict[str, Any]:
        """Plain numbers for progress displays. Means are over the latest episodes."""
        success = outcomes.TIMEOUT if self.scene.settings.task.kind == "wander" else outcomes.GOAL
        tally, recent = self.learner.tally, np.array(self._recent).reshape(-1, 3)
        return {
            "steps": int(tally.steps),
            "episodes": int(tally.episodes),
            "progress": min(float(progress(self.learner.limits, tally)), 1.0),
            "epsilon": float(self.learner.agent.rule.epsilon),
            "return": float(recent[:, RETURN].mean()) if len(recent) else None,
            "success": float(np.mean(recent[:, OUTCOME] == success)) if len(recent) else None,
        }

    def checkpoint_is_due(self, patience: float = 1.0) -> bool:
        waited_s = time.monotonic() - self._saved_at
        idle = self._writing is None or self._writing.done()
        return idle and waited_s >= patience * self.scene.settings.run.checkpoint_s

    def failure(self) -> BaseException | None:
        """Why the latest checkpoint could not be written, if it could not."""
        return self._writing.exception() if self._writing and self._writing.done() else None

    def save(self) -> Future[None]:
        """Copy the state now, and write it on another thread."""
        self.collect()
        self._saved_at = time.monotonic()
        agent, tally, overrides = self.learner.agent, self.learner.tally, self.scene.overrides
        about = {
            "name": self.scene.scenario.name,
            "settings": self.scene.scenario.saved(),
            "overrides": {key: value for key, value in overrides.items() if key not in _NOT_KEPT},
            "steps": int(tally.steps),
            "episodes": int(tally.episodes),
        }
        arrays = {"q": agent.q.copy(), "visits": agent.visits.copy()} if self.folder else {}
        self._writing = self._writer.submit(self._write, about, arrays, capture(self._parts()))
        return self._writing

    def flush_episodes(self) -> None:
        """Write the episodes so far, without a checkpoint. A failure shows at the next save."""
        self._writer.submit(self._write_episodes, int(self.learner.tally.episodes))

    def close(self) -> None:
        self._writer.shutdown()
        if self.folder:
            self.folder.close()

    def _write_episodes(self, up_to: int) -> None:
        while self.folder and self._unwritten and self._unwritten[0][0] < up_to:
            self.folder.append_episodes(*self._unwritten[0])
            self._unwritten.popleft()

    def _write(self, about: dict[str, Any], arrays: Arrays, state: Arrays) -> None:
        if self.folder is None:
            return
        if self.scene.settings.task.kind != "gym":
            arrays |= {f"world.{name}": a for name, a in world_arrays(self.scene.world).items()}
        try:
            self._write_episodes(about["episodes"])
            self.folder.append_episodes(about["episodes"], np.zeros((0, 3)))
            self.folder.write_scenario(self.scene.scenario.to_yaml())
            about["episodes_bytes"] = self.folder.episodes_bytes
            write_policy(self.folder.policy_path, about, arrays | sealed(state, about))
        except OSError as error:
            raise RunError(
                f"{self.folder.path} cannot be written: {error.strerror}; "
                "the last checkpoint is whole, so make room and use --resume"
            ) from None
