"""A node's life: start without rclpy's signal handlers, run a loop, and always say a last word.

rclpy's own handlers shut the context down at once, so that a last zero command would race them.
"""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable
from typing import Any, Protocol

import rclpy
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from td_robot.base.errors import InputError, RunError
from td_robot.base.signals import stop_requests
from td_robot.nodes.processes import PARENT_VARIABLE
from td_robot.nodes.transport import prefer_udp

CHORE_PERIOD_S = 0.02
BUSY_S = 0.2  # after a request, the executor is kept going for the answer
LOOK_PERIOD_S = 0.5  # ... and at other times it looks for slow answers and QoS events


class Inbox:
    """The subscriptions of the control path, served ahead of the executor.

    The executor rebuilds its whole wait set in Python for each message, which costs more than a
    tick. So these are waited on directly, and the executor is called only when it has work.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._entries: list[tuple[Any, Callable[[Any], None], bool]] = []
        self._wait_set: Any = None
        self._requests: Any = None

    def subscribe(
        self,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        qos: Any,
        newest: bool = False,
    ) -> Any:
        """With `newest`, messages that queued up behind a later one are dropped."""
        unserved = _Unserved()
        subscription = self._node.create_subscription(
            kind, topic, callback, qos, callback_group=unserved
        )
        self._entries.append((subscription, callback, newest))
        self._wait_set = None
        return subscription

    def unsubscribe(self, subscription: Any) -> None:
        self._entries = [entry for entry in self._entries if entry[0] is not subscription]
        self._wait_set = None
        self._node.destroy_subscription(subscription)

    def serve(self, timeout_s: float) -> None:
        """Wait for messages, and hand them over in the order of subscribing."""
        if not self._entries:
            return time.sleep(max(timeout_s, 0.0))
        if self._wait_set is None:
            self._wait_set = self._new_wait_set(subscriptions=len(self._entries))
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription, _, _ in self._entries:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(max(round(timeout_s * 1e9), 0))
        for index, (subscription, callback, newest) in enumerate(self._entries):
            if wait_set.is_ready("subscription", index):
                take, kind = subscription.handle.take_message, subscription.msg_type
                taken = take(kind, False)
                while newest and (later := take(kind, False)) is not None:
                    taken = later
                if taken is not None:
                    callback(taken[0])
        return None

    def has_request(self) -> bool:
        """Whether any of the node's services, which all exist by now, has been called."""
        services = list(self._node.services)
        if self._requests is None:
            self._requests = self._new_wait_set(services=len(services))
        self._requests.clear_entities()
        for service in services:
            self._requests.add_service(service.handle)
        self._requests.wait(0)
        return bool(self._requests.get_ready_entities("service"))

    def _new_wait_set(self, subscriptions: int = 0, services: int = 0) -> Any:
        context: Any = self._node.context.handle
        return rclpy_implementation.WaitSet(subscriptions, 0, 0, 0, services, 0, context)


class _Unserved(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Program(Protocol):
    done: bool

    def attend(self, now_s: float) -> float:
        """Do what is due after each wait, and return the steady time by which to come back."""

    def do_chores(self, now_s: float) -> None:
        """Do what can wait for a fiftieth of a second."""

    def close(self) -> None:
        """Called however the loop ends, while the node can still publish."""


def run_node(
    name: str, build: Callable[[Node, Inbox], Program], argv: list[str] | None = None
) -> int:
    """Run until the program is done or a signal comes. Bad input exits with 2."""
    prefer_udp()
    with stop_requests() as stops:
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name, automatically_declare_parameters_from_overrides=True)
        try:
            inbox = Inbox(node)
            program = build(node, inbox)
            with contextlib.closing(program):
                _loop(node, inbox, program, stops)
        except (InputError, RunError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            return 2 if isinstance(error, InputError) else 1
        finally:
            node.destroy_node()
            rclpy.shutdown()
    return 0


def _loop(node: Node, inbox: Inbox, program: Program, stops: list[int]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    parent = int(os.environ.get(PARENT_VARIABLE, 0))
    chores_s = busy_until_s = look_s = 0.0
    while not (stops or program.done):
        now_s = time.monotonic()
        if now_s >= chores_s:
            chores_s = now_s + CHORE_PERIOD_S
            if parent and os.getppid() != parent:
                return
            if inbox.has_request():
                busy_until_s = now_s + BUSY_S
            if now_s < busy_until_s or now_s >= look_s:
                look_s = now_s + LOOK_PERIOD_S
                executor.spin_once(timeout_sec=0)
            program.do_chores(now_s)
            now_s = time.monotonic()
        inbox.serve(min(program.attend(now_s), chores_s) - now_s)
