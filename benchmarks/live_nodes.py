"""Looking at running nodes from outside: their diagnostics, memory and processor time."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray

from td_robot.nodes.processes import NodeProcess
from td_robot.nodes.testing import Ros


@contextlib.contextmanager
def private_ros() -> Iterator[Ros]:
    """A namespace of its own, whose nodes are stopped at the end."""
    with contextlib.ExitStack() as stack:
        yield Ros(stack, int(os.environ["ROS_DOMAIN_ID"]))


class Diagnostics:
    """The learner's latest count of ticks, and how often it has given each reason."""

    def __init__(self, ros: Ros) -> None:
        self.ticks, self._namespace = 0, ros.namespace
        self.reasons: Counter[str] = Counter()
        ros.node.create_subscription(DiagnosticArray, "/diagnostics", self._note, 100)

    def _note(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.hardware_id == self._namespace:
                values = {one.key: one.value for one in status.values}
                self.ticks = int(values["ticks"])
                self.reasons[values["reason"]] += 1


def resident_mb(node: NodeProcess) -> float:
    pages = Path(f"/proc/{node.process.pid}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6


def processor_s(node: NodeProcess) -> float:
    """User and system time, of all its threads."""
    fields = Path(f"/proc/{node.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
