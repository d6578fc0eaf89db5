"""Charts written straight as SVG. Importing matplotlib would take longer than many a run."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from PIL import Image

from td_robot.base.jit import Floats
from td_robot.report.raster import Raster
from td_robot.report.style import FAINT, GREY, INK

WIDTH, HEIGHT, TALLEST = 440, 230, 440  # of the area within the axes, in pixels
LEFT, RIGHT, TOP, BOTTOM = 76, 24, 12, 46
MAP_PIXELS = 880

# Cividis at five points: its lightness rises evenly, whatever colours the reader can tell apart.
_RAMP = np.array([(0, 34, 78), (67, 78, 108), (125, 124, 120), (188, 174, 108), (254, 232, 56)])

Range = tuple[float, float]


class Chart:
    """Labelled axes to draw on in the data's own units. Without a label an axis has no numbers."""

    def __init__(self, x: Range, y: Range, x_label: str, y_label: str, to_scale: bool = False):
        self._x, self._y = _widened(x), _widened(y)
        self.width, self.height = float(WIDTH), float(HEIGHT)
        if to_scale:
            across, up = self._x[1] - self._x[0], self._y[1] - self._y[0]
            scale = min(WIDTH / across, TALLEST / up)
            self.width, self.height = across * scale, up * scale
        self._labels = x_label, y_label
        self.x_ticks = [(value, number(value)) for value in ticks(*self._x, self.width / 90)]
        self.y_ticks = [(value, number(value)) for value in ticks(*self._y, self.height / 50)]
        self._ruled = not to_scale
        self._drawn: list[str] = []

    def x(self, value: Any) -> Any:
        return (value - self._x[0]) / (self._x[1] - self._x[0]) * self.width

    def y(self, value: Any) -> Any:
        return (self._y[1] - value) / (self._y[1] - self._y[0]) * self.height

    def line(self, points: Floats, colour: str, dashes: Sequence[float] = ()) -> None:
        self._drawn.append(f'<polyline points="{self._pixels(points)}" {stroke(colour, dashes)}/>')

    def area(self, points: Floats, colour: str, opacity: float = 1.0) -> None:
        self._drawn.append(
            f'<polygon points="{self._pixels(points)}" fill="{colour}" opacity="{opacity}"/>'
        )

    def box(self, x: Range, y: Range, colour: str) -> None:
        self.area(np.array([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])]), colour)

    def symbols(self, shape: str, places: Any, colour: str) -> None:
        self._drawn += [symbol(shape, self.x(x), self.y(y), colour) for x, y in places]

    def arrow(self, x: float, y: float, left_deg: float, size_px: float, colour: str) -> None:
        """An arrow that points up, turned anticlockwise by `left_deg`."""
        self._drawn.append(
            f'<path d="M0 5V-5M-3-2L0-5L3-2" fill="none" stroke="{colour}" stroke-width="1.2" '
            f'transform="translate({self.x(x):.1f} {self.y(y):.1f}) rotate({-left_deg:.0f}) '
            f'scale({size_px / 10:.2f})"/>'
        )

    def text(self, x: float, y: float, words: str, colour: str = INK) -> None:
        self._drawn.append(_text(self.x(x), self.y(y) + 4, words, f'fill="{colour}"'))

    def image(self, picture: Image.Image, area: Raster) -> None:
        file = io.BytesIO()
        picture.save(file, "PNG")
        left, top = self.x(area.left_m), self.y(area.top_m)
        self._drawn.append(
            f'<image x="{left:.2f}" y="{top:.2f}" preserveAspectRatio="none" '
            f'width="{self.x(area.left_m + area.width_m) - left:.2f}" '
            f'height="{self.y(area.top_m - area.height_m) - top:.2f}" '
            f'href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/>'
        )

    def svg(self, title: str) -> str:
        width, height, (x_label, y_label) = self.width, self.height, self._labels
        rules = "".join(f"M0 {self.y(value):.1f}H{width}" for value, _ in self.y_ticks)
        marks = "".join(f"M{self.x(value):.1f} {height:.1f}v4" for value, _ in self.x_ticks)
        marks += "".join(f"M0 {self.y(value):.1f}h-4" for value, _ in self.y_ticks)
        return "".join(
            [
                f'<svg role="img" aria-label="{escape(title)}" text-anchor="middle" viewBox="'
                f'{-LEFT} {-TOP} {LEFT + WIDTH + RIGHT} {TOP + height + BOTTOM:.0f}">',
                f'<path d="{rules}" stroke="{FAINT}"/>' * self._ruled,
                *self._drawn,
                f'<path d="M0 0V{height:.1f}H{width:.1f}{marks}" fill="none" stroke="{GREY}"/>',
                *(_text(self.x(value), height + 18, words) for value, words in self.x_ticks),
                *(_text(-7, self.y(v) + 4, w, 'text-anchor="end"') for v, w in self.y_ticks),
                _text(width / 2, height + 38, x_label),
                _text(-height / 2, 13 - LEFT, y_label, 'transform="rotate(-90)"'),
                "</svg>",
            ]
        )

    def _pixels(self, points: Floats) -> str:
        pairs = zip(self.x(points[:, 0]).tolist(), self.y(points[:, 1]).tolist(), strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs)


def world_chart(raster: Raster) -> Chart:
    x = raster.left_m, raster.left_m + raster.width_m
    chart = Chart(x, (raster.top_m - raster.height_m, raster.top_m), "x (m)", "y (m)", True)
    chart.image(raster.image(MAP_PIXELS), raster)
    return chart


def stroke(colour: str, dashes: Sequence[float] = ()) -> str:
    pattern = " ".join(f"{1.8 * length:g}" for length in dashes) or "none"
    return f'fill="none" stroke="{colour}" stroke-width="1.8" stroke-dasharray="{pattern}"'


def symbol(shape: str, x: float, y: float, colour: str) -> str:
    outline = {
        "cross": "m-4-4l8 8m0-8l-8 8",
        "ring": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
        "dot": "m-1.5 0a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0",
        "diamond": "m0-6l6 6l-6 6l-6-6z",
    }[shape]
    return f'<path d="M{x:.1f} {y:.1f}{outline}" fill="none" stroke="{colour}" stroke-width="1.8"/>'


def key(label: str, colour: str, look: str | Sequence[float] = "area") -> str:
    """An entry of a legend. `look` is "area", a symbol's shape, or a line's dashes."""
    if look == "area":
        sample = f'<rect x="4" y="1" width="18" height="12" fill="{colour}"/>'
    elif isinstance(look, str):
        sample = symbol(look, 13, 7, colour)
    else:
        sample = f'<path d="M0 7H26" {stroke(colour, look)}/>'
    return f'<span><svg width="26" height="14">{sample}</svg> {escape(label)}</span>'


def ramp_key(label: str, low: float, high: float) -> str:
    stops = ",".join(f"rgb({red},{green},{blue})" for red, green, blue in _RAMP)
    bar = f'<i style="background:linear-gradient(90deg,{stops})"></i>'
    return f"<span>{escape(label)}: {_rounded(low)} {bar} {_rounded(high)}</span>"


def shares_of(values: Floats) -> Floats:
    """Where each value lies from the least, 0, to the greatest, 1. NaN stays NaN."""
    low, high = np.nanmin(values), np.nanmax(values)
    return (values - low) / (high - low or 1.0)


def heat_image(shares: Floats) -> Image.Image:
    """Dark for 0, bright for 1, and clear for NaN."""
    stops, known = np.linspace(0, 1, len(_RAMP)), np.nan_to_num(shares)
    channels = [np.interp(known, stops, channel) for channel in _RAMP.T]
    return Image.fromarray(np.dstack([*channels, 255 * ~np.isnan(shares)]).astype(np.uint8))


def ink_on(share: float) -> str:
    return "#fff" if share < 0.55 else "#000"


def ticks(low: float, high: float, about: float) -> list[float]:
    """Round numbers from `low` to `high`, about `about` steps apart in all."""
    rough = (high - low) / max(about, 1.5)
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * min((1, 2, 5, 10), key=lambda factor: abs(math.log(factor * power / rough)))
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def number(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size and (value % (size / 100) == 0):
            return f"{value / (1e3 if suffix == 'k' else size):g}{suffix}"
    return f"{value + 0.0:,.12g}"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"


def _widened(span: Range) -> Range:
    low, high = float(span[0]), float(span[1])
    pad = max(1.0, 1e-3 * abs(low))
    return (low, high) if high - low > 1e-5 * pad else (low - pad, high + pad)


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'
