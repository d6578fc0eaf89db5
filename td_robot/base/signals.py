"""Turning the signals that end a process into a request, so that it can stop in good order."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Iterator

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def stop_requests() -> Iterator[list[int]]:
    """A list that gains each SIGINT, SIGTERM and SIGHUP that arrives within the block."""
    received: list[int] = []
    usual = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in ENDING_SIGNALS
    }
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
