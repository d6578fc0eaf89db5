"""`guard_node`: the last line before the base. It passes commands on while they keep coming.

It is small on purpose, and needs no scenario, so that it starts fast and can run on the robot
while the learner runs elsewhere.
"""

from __future__ import annotations

import math
import time

from rclpy.node import Node

from td_robot.base.errors import InputError
from td_robot.nodes.runtime import Inbox, run_node
from td_robot.nodes.wiring import COMMAND_TYPES, CommandIn, CommandOut, Estop

TIMEOUT_S = 0.35  # the learner repeats its command at least every 0.25 s
MAX_TIMEOUT_S = 10.0
ZERO_PERIOD_S = 0.05
ZEROS_FOR_S = 1.0  # then the guard falls silent, and leaves the base to other drivers


class Guard:
    done = False

    def __init__(self, node: Node, inbox: Inbox) -> None:
        self._node = node
        self._timeout_s, cmd_vel_type = _settings(node)
        self._out = CommandOut(node, "cmd_vel", cmd_vel_type)
        self._estop_in = Estop(node, inbox, self._on_estop)
        self._in = CommandIn(node, inbox, "cmd_vel_raw", "auto", self._on_command)
        self._estop = False
        self._awaits_zero = False  # a sender that drove into estop must stop before it moves again
        self._expires_s = math.inf
        self._zeros_until_s = self._zero_due_s = 0.0
        self._clock_offset_ns: int | None = None
        self._listeners = 0

    def attend(self, now_s: float) -> float:
        if now_s >= self._expires_s:
            self._stop(now_s, f"no command for {self._timeout_s:g} s")
        if now_s >= self._zero_due_s and (self._estop or now_s < self._zeros_until_s):
            self._zero_due_s = now_s + ZERO_PERIOD_S
            self._out.send(0.0, 0.0, self._robot_time_ns())
        return self._expires_s

    def do_chores(self, now_s: float) -> None:
        self._out.fit(now_s)
        self._in.fit(now_s)
        self._estop_in.fit()
        listeners, self._listeners = self._listeners, self._out.listeners
        if self._listeners > listeners and self._expires_s == math.inf:
            self._zeros_until_s = now_s + ZEROS_FOR_S  # it may still obey a guard that was killed

    def close(self) -> None:
        self._out.send_last_zero(self._robot_time_ns)

    def _on_command(self, linear_m_s: float, angular_rad_s: float, stamp_ns: int) -> None:
        now_s, moves = time.monotonic(), bool(linear_m_s or angular_rad_s)
        self._clock_offset_ns = stamp_ns - time.monotonic_ns() if stamp_ns else None
        self._awaits_zero = moves and (self._awaits_zero or self._estop)
        if not math.isfinite(linear_m_s + angular_rad_s):
            self._stop(now_s, "a command is not finite")
        elif not self._awaits_zero:
            self._out.send(linear_m_s, angular_rad_s, stamp_ns)
            self._expires_s = now_s + self._timeout_s if moves else math.inf
            self._zeros_until_s = 0.0 if moves else now_s + ZEROS_FOR_S

    def _on_estop(self, engaged: bool) -> None:
        if engaged and not self._estop:
            self._awaits_zero = self._expires_s < math.inf
            self._stop(time.monotonic(), "estop")
        self._estop = engaged

    def _stop(self, now_s: float, why: str) -> None:
        self._out.send(0.0, 0.0, self._robot_time_ns())
        self._expires_s, self._zeros_until_s = math.inf, now_s + ZEROS_FOR_S
        self._node.get_logger().warning(f"stopped the base: {why}", throttle_duration_sec=1.0)

    def _robot_time_ns(self) -> int:
        """In the commands' clock. Without one it is 0, which diff_drive_controller takes as now."""
        return 0 if self._clock_offset_ns is None else time.monotonic_ns() + self._clock_offset_ns


def _settings(node: Node) -> tuple[float, str]:
    given = {name: one.value for name, one in node.get_parameters_by_prefix("").items()}
    timeout_s = given.get("safety.guard_timeout_s", TIMEOUT_S)
    if not isinstance(timeout_s, int | float) or not 0.0 < timeout_s <= MAX_TIMEOUT_S:
        raise InputError(f"safety.guard_timeout_s is {timeout_s}; expected up to 10 seconds")
    cmd_vel_type = str(given.get("robot.cmd_vel_type", "auto")).lower()
    if cmd_vel_type not in ("auto", *COMMAND_TYPES):
        raise InputError(
            f"robot.cmd_vel_type is {cmd_vel_type}; expected auto, twist or twist_stamped"
        )
    return float(timeout_s), cmd_vel_type


def main(argv: list[str] | None = None) -> int:
    return run_node("guard", Guard, argv)
