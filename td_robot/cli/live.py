"""Progress while a run goes on."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import Progress

from td_robot.control.scene import Scene


@contextlib.contextmanager
def live_view(scene: Scene) -> Iterator[Callable[[dict[str, Any]], None]]:
    """A function that shows a status."""
    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("learning", total=1.0)
        yield lambda status: progress.update(bar, completed=status["progress"])
