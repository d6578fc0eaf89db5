"""One look for every chart. It stays legible in colour blindness and in greyscale."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

# Okabe and Ito's palette, without its yellow, which is faint on white.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
    "#000000",
)
INK, GREY, FAINT = "#222222", "#767676", "#e4e4e4"

# Lines also differ in dashes, given as lengths on and off in line widths.
DASHES: tuple[tuple[float, ...], ...] = ((), (4, 2), (1, 1.5), (5, 1.5, 1, 1.5))


def line_style(index: int) -> tuple[str, tuple[float, ...]]:
    """The colour and dashes of a chart's line. The first 28 all differ."""
    return COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]


@contextlib.contextmanager
def matplotlib_style() -> Iterator[None]:
    """Make and save matplotlib figures within this block. A `Figure` needs no display."""
    import matplotlib
    from matplotlib.rcsetup import cycler

    colours, dashes = zip(*itertools.islice(map(line_style, itertools.count()), 28), strict=True)
    lines = [(0, pattern) if pattern else "-" for pattern in dashes]
    settings: Any = {
        "axes.prop_cycle": cycler(color=colours, linestyle=lines),
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.figsize": (7.0, 4.0),
        "figure.constrained_layout.use": True,
        "font.size": 10,
        "grid.color": FAINT,
        "image.cmap": "cividis",
        "legend.frameon": False,
        "lines.linewidth": 1.8,
        "savefig.dpi": 130,
        "svg.hashsalt": "td_robot",  # the same figure gives the same file
    }
    with matplotlib.rc_context(settings):
        yield
