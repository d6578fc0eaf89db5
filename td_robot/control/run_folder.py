"""A run's folder: `policy.npz`, `episodes.csv` and `scenario.yaml`, never another run's."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
import re
import time
from pathlib import Path

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.files import replacing
from td_robot.base.jit import Floats
from td_robot.control.episode_rows import HEADER, as_csv
from td_robot.control.policy import FILE_NAME

RUNS = Path("runs")
EPISODES = "episodes.csv"
SCENARIO = "scenario.yaml"


class RunFolder:
    """Holds a lock on the folder until `close`. Nothing is written before the first save."""

    def __init__(self, out: str, scenario_name: str, resume: bool) -> None:
        try:
            self.path = Path(out) if out else _new_folder(scenario_name)
            self._is_new = not out or not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise InputError(
                f"the run folder {error.filename} cannot be made: {error.strerror}; "
                "choose another with --out or run.out"
            ) from None
        self.policy_path = self.path / FILE_NAME
        self.episodes_bytes = 0
        as_csv(0, np.zeros((0, 3)))  # compile now, and not beside a robot that is moving
        if problem := self._claim(resume):
            os.close(self._lock)
            raise InputError(f"{self.path} {problem}; choose another with --out or run.out")

    def _claim(self, resume: bool) -> str:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return "is in use by another run"
        if not resume and any((self.path / n).exists() for n in (FILE_NAME, EPISODES, SCENARIO)):
            return "already holds a run, which --resume would continue"
        return "" if os.access(self.path, os.W_OK) else "is not writable"

    def write_scenario(self, text: str) -> None:
        with replacing(self.path / SCENARIO) as file:
            file.write(text.encode())

    def append_episodes(self, first: int, rows: Floats) -> None:
        """Add rows after the `episodes_bytes` that are known to be good, and drop any others."""
        with (self.path / EPISODES).open("ab") as file:
            if file.tell() < self.episodes_bytes:
                self.episodes_bytes = file.tell()
            file.truncate(self.episodes_bytes)
            text = (b"" if self.episodes_bytes else HEADER) + as_csv(first, rows)
            file.write(text)
        self.episodes_bytes += len(text)

    def close(self) -> None:
        if self._is_new:
            with contextlib.suppress(OSError):
                self.path.rmdir()  # succeeds only if nothing was saved
        os.close(self._lock)


def latest_folder(scenario_name: str) -> Path:
    """The newest run of a scenario under `runs/`."""
    pattern = re.compile(re.escape(_slug(scenario_name)) + r"-\d{8}-\d{6}(-\d+)?")
    policies = [p for p in RUNS.glob(f"*/{FILE_NAME}") if pattern.fullmatch(p.parent.name)]
    if not policies:
        raise InputError(f"{RUNS}/ has no run of {scenario_name} to resume; name one with --out")
    return max(policies, key=os.path.getmtime).parent


def _new_folder(scenario_name: str) -> Path:
    name = f"{_slug(scenario_name)}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        path = RUNS.absolute() / (name if attempt == 1 else f"{name}-{attempt}")
        with contextlib.suppress(FileExistsError):
            RUNS.mkdir(exist_ok=True)
            path.mkdir()
            return path
        if not RUNS.is_dir():
            break
    raise InputError(f"{RUNS} is not a folder; choose a run folder with --out or run.out")


def _slug(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:100]
