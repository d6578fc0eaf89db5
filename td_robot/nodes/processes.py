"""Nodes as child processes that stay on this computer and do not outlive their parent.

This module does not import rclpy, so that a command can use it before ROS has started.
"""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from td_robot.base.errors import RunError

PARENT_VARIABLE = "TD_ROBOT_PARENT_PID"  # a node ends if this process is no longer its parent
STATUS_VARIABLE = "TD_ROBOT_STATUS_FD"  # the learner writes its progress here, as JSON lines
GRACE_S = 30.0


def loopback_only() -> dict[str, str]:
    """The environment variables that keep ROS discovery on this computer."""
    humble = {"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": "", **humble}


def child_environment(confined: bool = True) -> dict[str, str]:
    """What to add to the environment of a node that this process starts."""
    return {PARENT_VARIABLE: str(os.getpid())} | (loopback_only() if confined else {})


def assignments(overrides: Mapping[str, Any]) -> list[str]:
    """Overrides as the texts of a node's `set` parameter."""
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, default=str)}"
        for key, value in overrides.items()
    ]


@contextlib.contextmanager
def claim_name(names: Iterable[str], scope: str = "") -> Iterator[str]:
    """The first of `names` that no other process of this user holds within `scope`."""
    for name in names:
        with Path(tempfile.gettempdir(), f"td_robot-{os.getuid()}-{scope}{name}.lock").open(
            "a"
        ) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield name
            return
    raise RunError("every private ROS domain is in use; run fewer tests at once")


def free_namespace() -> contextlib.AbstractContextManager[str]:
    """`sim`, or `sim2` and so on while other simulations are running in this ROS domain."""
    domain = re.sub(r"^0+|\D", "", os.environ.get("ROS_DOMAIN_ID", ""))
    return claim_name(itertools.chain(["sim"], (f"sim{n}" for n in itertools.count(2))), domain)


class NodeProcess:
    """One of `learner`, `simulator` and `guard`. Its output is kept, for `output` to return."""

    def __init__(
        self,
        name: str,
        scenario: str | None = None,
        overrides: Mapping[str, Any] | None = None,
        *,
        namespace: str = "",
        remaps: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        # JSON is YAML, so ROS reads back exactly these texts.
        parameters: dict[str, Any] = {"scenario": scenario, "set": assignments(overrides or {})}
        if name == "guard":
            parameters = dict(overrides or {})
        command = [sys.executable, "-m", "td_robot.nodes", name, "--ros-args"]
        for source, target in {"__ns": f"/{namespace.strip('/')}", **(remaps or {})}.items():
            command += ["-r", f"{source}:={target}"]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"] if value else []
        self.name = name
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            env=os.environ | child_environment() | dict(environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            pass_fds=pass_fds,
            start_new_session=True,  # the parent decides who stops first
        )

    def output(self) -> str:
        size = os.fstat(self._output.fileno()).st_size
        return os.pread(self._output.fileno(), size, 0).decode(errors="replace")

    def stop(self, grace_s: float = GRACE_S) -> int:
        """Ask the node to end, kill it if it does not, and return its exit code."""
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(grace_s)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    def __enter__(self) -> NodeProcess:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._output.close()
