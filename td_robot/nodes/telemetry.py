"""What the learner tells the world: diagnostics, episode results and learning curves."""

from __future__ import annotations

import json
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Float64, String

from td_robot.base import outcomes
from td_robot.base.jit import Floats
from td_robot.safety import reasons

DIAGNOSTICS_PERIOD_S = 1.0
CURVES = ("return", "steps", "success", "epsilon")


class Telemetry:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._episodes = node.create_publisher(String, "~/episodes", 1000)
        self._curves = {name: node.create_publisher(Float64, f"~/{name}", 100) for name in CURVES}
        self._due_s = 0.0
        self._said: tuple[int, str] = (reasons.CLEAR, "")

    def episodes(self, rows: Floats, status: dict[str, Any]) -> None:
        """Publish the episodes that have just ended; `status` counts them already."""
        first = status["episodes"] - len(rows) + 1
        for number, (steps, total, outcome) in enumerate(rows.tolist(), first):
            result = {"episode": number, "steps": int(steps), "return": total}
            text = json.dumps(result | {"outcome": outcomes.NAMES[int(outcome)]})
            self._episodes.publish(String(data=text))
            for name, value in (status | result).items():
                if name in self._curves:
                    self._curves[name].publish(Float64(data=float(value)))

    def is_due(self, now_s: float, reason: int, warning: str) -> bool:
        return now_s >= self._due_s or (reason, warning) != self._said

    def diagnose(self, now_s: float, reason: int, warning: str, values: dict[str, Any]) -> None:
        """Publish why the robot does or does not move, and log each change worth a line."""
        logger, explanation = self._node.get_logger(), reasons.EXPLANATIONS[reason]
        if reason != self._said[0] and reasons.is_fault(reason):
            logger.warning(explanation)
        elif reason != self._said[0] and max(reason, self._said[0]) >= reasons.NO_GOAL:
            logger.info(explanation)
        if warning and warning != self._said[1]:
            logger.warning(warning)
        self._due_s, self._said = now_s + DIAGNOSTICS_PERIOD_S, (reason, warning)
        level = DiagnosticStatus.WARN if reason or warning else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if reasons.is_fault(reason) else level,
            name=f"{self._node.get_name()}: control",
            message="; ".join(filter(None, (explanation, warning))),
            hardware_id=self._node.get_namespace(),
            values=[
                KeyValue(key=key, value=str(value))
                for key, value in ({"reason": reasons.NAMES[reason]} | values).items()
            ],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(message)
