"""pytest fixtures for topic-level tests: real nodes, on a private domain, cleaned up afterwards.

Enable them with `pytest_plugins = ["td_robot.nodes.testing"]` in a `conftest.py`.
"""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import pytest
import rclpy
from geometry_msgs.msg import PoseWithCovarianceStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger

from td_robot.base.planar import quaternion
from td_robot.nodes.processes import NodeProcess, claim_name, loopback_only
from td_robot.nodes.wiring import RELIABLE

# Above the domains that labs commonly use, and below the ports that Linux hands out.
PRIVATE_DOMAINS = range(60, 100)
PATIENCE_S = 90.0  # the first start compiles the kernels
RESEND_AFTER_S = 0.2
CALL_AGAIN_AFTER_S = 20.0
STOP_GRACE_S = 10.0

Found = TypeVar("Found")


class Reading(NamedTuple):
    odom: Odometry
    scan: LaserScan


class Ros:
    """A test's own ROS graph. The nodes that it starts share the namespace of its `node`."""

    def __init__(self, stack: contextlib.ExitStack, domain: int) -> None:
        self.domain, self.namespace = domain, f"/test_{uuid.uuid4().hex[:8]}"
        self._stack, self._processes = stack, list[NodeProcess]()
        context = rclpy.Context()
        rclpy.init(context=context, domain_id=domain)
        stack.callback(context.try_shutdown)
        self.node = rclpy.create_node("test", namespace=self.namespace, context=context)
        stack.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        stack.callback(self._executor.shutdown)

    def start(
        self,
        name: str,
        scenario: str | None = None,
        settings: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> NodeProcess:
        """Start `learner`, `simulator` or `guard`. `options` are those of `NodeProcess`."""
        node = NodeProcess(name, scenario, settings, **{"namespace": self.namespace, **options})
        self._stack.enter_context(node)
        self._stack.callback(node.stop, STOP_GRACE_S)
        self._processes.append(node)
        return node

    def simulator(self, scenario: str, settings: Mapping[str, Any] | None = None) -> SteppedRobot:
        """A simulator in lockstep, which moves only when the test steps it."""
        self.start("simulator", scenario, {**(settings or {}), "sim.clock": "lockstep"})
        return SteppedRobot(self)

    def listen(self, kind: type, topic: str, qos: Any = 100) -> list[Any]:
        """A list that gains each message of a topic while the test waits or spins."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def spin(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left_s)

    def wait_for(self, condition: Callable[[], Found], timeout_s: float = PATIENCE_S) -> Found:
        """Spin until `condition` returns something true, or fail with the nodes' output."""
        end_s = time.monotonic() + timeout_s
        while not (found := condition()):
            if time.monotonic() > end_s:
                logs = "".join(f"\n--- {p.name}\n{p.output()[-3000:]}" for p in self._processes)
                pytest.fail(f"still waiting after {timeout_s:g} s{logs}")
            self._executor.spin_once(timeout_sec=0.02)
        return found

    def call(self, service: str) -> Any:
        """Call a `Trigger` service, such as "learner/start", and return its response."""
        client: Any = self.node.create_client(Trigger, service)
        self.wait_for(client.service_is_ready)
        calls = [client.call_async(Trigger.Request())]
        # Fast DDS drops the response if a busy server has yet to discover this new client.
        timer = self.node.create_timer(
            CALL_AGAIN_AFTER_S, lambda: calls.append(client.call_async(Trigger.Request()))
        )
        answered = self.wait_for(lambda: [call for call in calls if call.done()])
        self.node.destroy_timer(timer)
        self.node.destroy_client(client)
        return answered[0].result()


class SteppedRobot:
    """`reading` is the simulator's latest. Each call advances it by one control period."""

    def __init__(self, ros: Ros) -> None:
        self._ros = ros
        self._odoms, self._scans = ros.listen(Odometry, "odom"), ros.listen(LaserScan, "scan")
        self._commands = ros.node.create_publisher(TwistStamped, "cmd_vel", RELIABLE)
        self._poses = ros.node.create_publisher(PoseWithCovarianceStamped, "initialpose", RELIABLE)
        self.reading: Reading = ros.wait_for(self._newest)  # type: ignore[assignment]

    def step(self, linear_m_s: float = 0.0, angular_rad_s: float = 0.0) -> Reading:
        message = TwistStamped()
        message.twist.linear.x, message.twist.angular.z = float(linear_m_s), float(angular_rad_s)
        return self._send(self._commands, message)

    def place(self, x_m: float, y_m: float, yaw_rad: float = 0.0) -> Reading:
        message = PoseWithCovarianceStamped()
        pose = message.pose.pose
        pose.position.x, pose.position.y = float(x_m), float(y_m)
        pose.orientation.z, pose.orientation.w = quaternion(float(yaw_rad))
        return self._send(self._poses, message)

    def _newest(self) -> Reading | None:
        del self._odoms[:-1], self._scans[:-1]
        if (
            self._odoms
            and self._scans
            and self._odoms[0].header.stamp == self._scans[0].header.stamp
        ):
            return Reading(self._odoms[0], self._scans[0])
        return None

    def _send(self, publisher: Any, message: Any) -> Reading:
        message.header.stamp = self.reading.odom.header.stamp
        resend_s = 0.0

        def has_advanced() -> bool:
            nonlocal resend_s
            self.reading = self._newest() or self.reading
            if self.reading.odom.header.stamp != message.header.stamp:
                return True
            if time.monotonic() >= resend_s:
                resend_s = time.monotonic() + RESEND_AFTER_S
                publisher.publish(message)
            return False

        self._ros.wait_for(has_advanced)
        return self.reading


@pytest.fixture
def ros(monkeypatch: pytest.MonkeyPatch) -> Iterator[Ros]:
    """A `Ros`. Any other process that the test starts inherits its domain too."""
    with (
        claim_name(f"domain-{number}" for number in PRIVATE_DOMAINS) as name,
        contextlib.ExitStack() as stack,
    ):
        domain = name.removeprefix("domain-")
        for key, value in (loopback_only() | {"ROS_DOMAIN_ID": domain}).items():
            monkeypatch.setenv(key, value)
        yield Ros(stack, int(domain))
