"""What `train` and `run` show on stderr while they go on."""

from __future__ import annotations

import contextlib
import itertools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from td_robot.cli.drawing import Sketch, scene_sketch
from td_robot.control.scene import Scene
from td_robot.training.rollouts import centres, driving

if TYPE_CHECKING:
    from rich.console import Console

REDRAW_S = 0.25  # a full 80 x 24 screen at this rate is about 8 kB/s
LOG_S = 5.0
SHOW_FRAMES, SHOW_FRAME_S = 80, 0.08
STILL_TICKS = 1_000
TEXT_ROWS = 4  # beside the world, with one to spare so that the terminal does not scroll
COMPILING = "(only the first use compiles, for up to a minute)"

Status = dict[str, Any]
_COLOURS = {"[#~.]+": "dim", "C+": "yellow", "o": "yellow", r"\*+": "cyan", "[GS]": "bold green"}
_COLOURS |= {"[@^>v<]": "bold reverse"}


@contextlib.contextmanager
def live_view(scene: Scene) -> Iterator[Callable[[Status], None]]:
    """A function that takes the latest status. Drawing happens on another thread."""
    panel = Panel(scene)
    if sys.stderr.isatty():
        panel.picture(80, 24)  # so that the world loads, or fails to, on this thread
    with _repeating(lambda *size: (panel.picture(*size), panel.lines(size[0])), panel.log_line):
        yield panel.update


def trying_policy() -> contextlib.AbstractContextManager[None]:
    """Says why nothing is happening, if the block takes a while."""
    words = f"trying the policy {COMPILING}"
    return _repeating(lambda *size: ("", [words]), lambda: words)


def show_driving(scene: Scene) -> None:
    """Animate the first episode of an evaluation scene, and leave its last picture on stdout."""
    views = []
    with trying_policy():
        for view in itertools.islice(driving(scene), STILL_TICKS):
            views.append(view)
            if view["outcome"] != "running":
                break
    panel, trail = Panel(scene), [view["pose"] for view in views]
    size = 80, 24
    if console := _terminal():
        size = console.size
        with contextlib.suppress(KeyboardInterrupt), _screen(console) as show:
            for tick in range(0, len(views), -(-len(views) // SHOW_FRAMES)):
                panel.update(views[tick] | {"trail": trail[:tick]})
                clock = f"The learned policy, driving: {tick * scene.settings.period_s:.0f} s"
                show(panel.picture(*size), [clock])
                time.sleep(SHOW_FRAME_S)
    panel.update(views[-1] | {"trail": trail})
    ending = {"goal": "reached the goal", "collision": "collided"}.get(views[-1]["outcome"])
    seconds = len(views) * scene.settings.period_s
    print(panel.picture(*size))
    print(f"The robot {ending or 'was still going'} after {seconds:.0f} s of simulated time.")


class Panel:
    """The words and the picture for the latest status."""

    def __init__(self, scene: Scene, clock: Callable[[], float] = time.monotonic) -> None:
        self._scene, self._clock, self._began_s = scene, clock, clock()
        self._status: Status = {}
        self._first: tuple[float, Status] | None = None  # a resumed run does not start from 0
        self._sketch: tuple[tuple[int, int], Sketch] | None = None

    def update(self, status: Status) -> None:
        self._first = self._first or (self._clock(), status)
        self._status = status

    def picture(self, columns: int, rows: int) -> str:
        scene, view = self._scene, self._status
        if scene.settings.task.kind == "gym" or rows <= TEXT_ROWS + 1:
            return ""
        if not self._sketch or self._sketch[0] != (columns, rows):
            self._sketch = (columns, rows), scene_sketch(scene, columns, rows - TEXT_ROWS)
        if "pose" not in view and view.get("cell", -1) >= 0:
            view = view | {"pose": centres(scene.grid, [view["cell"]])[0].tolist()}
        return self._sketch[1].draw(view)

    def lines(self, columns: int) -> list[str]:
        status, name = self._status, printable(self._scene.scenario.name)[:24]
        if "steps" not in status:
            return [f"{name}: {self._clock() - self._began_s:.0f} s", f"starting {COMPILING}"]
        width = max(min(columns, 80) - len(name) - 24, 5)
        bar = ("=" * round(status["progress"] * width)).ljust(width)
        return [f"{name} [{bar}] {self._progress()}", self._counts(), self._scores()]

    def log_line(self) -> str:
        name = printable(self._scene.scenario.name)
        if "steps" not in self._status:
            return f"{name}: starting {COMPILING}"
        return f"{name}: {self._progress()}  {self._counts()}  {self._scores()}"

    def _rate(self, key: str) -> float:
        assert self._first is not None
        since_s, first = self._first
        return float(self._status[key] - first[key]) / max(self._clock() - since_s, 1e-9)

    def _progress(self) -> str:
        share, rate = self._status["progress"], self._rate("progress")
        if rate <= 0 or (left_s := (1 - share) / rate) > 1e6:
            return f"{share:.0%}"
        left = f"{left_s:.0f} s" if left_s < 120 else f"{left_s / 60:.0f} min"
        return f"{share:.0%}, {left} left"

    def _counts(self) -> str:
        steps, episodes = self._status["steps"], self._status["episodes"]
        return f"{steps:,} steps  {episodes:,} episodes  {self._rate('steps'):,.0f} steps/s"

    def _scores(self) -> str:
        status = self._status
        scores = "no episode has ended"
        if status["return"] is not None:
            scores = f"return {status['return']:,.1f}  success {status['success']:.0%}"
        return f"{scores}  epsilon {status['epsilon']:.3f}"


def printable(text: str) -> str:
    """A user's text without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _terminal() -> Console | None:
    if not sys.stderr.isatty():
        return None
    from rich.console import Console

    console = Console(stderr=True)
    return console if console.is_interactive else None


@contextlib.contextmanager
def _repeating(
    frame: Callable[[int, int], tuple[str, list[str]]], log_line: Callable[[], str]
) -> Iterator[None]:
    """Within the block, keep redrawing the frame, or without a terminal keep logging."""
    console, done = _terminal(), threading.Event()
    with _screen(console) if console else contextlib.nullcontext() as show:

        def repeat() -> None:
            with contextlib.suppress(OSError):  # a closed terminal must not end the run
                while not done.wait(REDRAW_S if console else LOG_S):
                    if console and show:
                        show(*frame(*console.size))
                    else:
                        print(log_line(), file=sys.stderr, flush=True)

        thread = threading.Thread(target=repeat, name="live view", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


@contextlib.contextmanager
def _screen(console: Console) -> Iterator[Callable[[str, list[str]], None]]:
    """A function that shows a picture above some lines. It sends nothing if nothing changed."""
    from rich.live import Live
    from rich.text import Text

    shown = Text()

    def show(picture: str, lines: list[str]) -> None:
        nonlocal shown
        text = Text(picture + "\n" * bool(picture), no_wrap=True, overflow="crop")
        for pattern, colour in _COLOURS.items():
            text.highlight_regex(pattern, colour)
        text.append("\n".join(lines))
        if text != shown:
            live.update(shown := text, refresh=True)

    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    try:
        live.start()
        yield show
    finally:
        with contextlib.suppress(OSError):
            live.stop()
