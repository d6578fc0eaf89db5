"""RViz markers from plain numbers. Colours are Okabe and Ito's, legible in colour blindness."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

Colour = tuple[float, float, float, float]

GREY: Colour = (0.45, 0.45, 0.45, 1.0)
BLACK: Colour = (0.05, 0.05, 0.05, 1.0)
BLUE: Colour = (0.0, 0.45, 0.70, 1.0)
GREEN: Colour = (0.0, 0.62, 0.45, 1.0)
ORANGE: Colour = (0.90, 0.62, 0.0, 1.0)
VERMILION: Colour = (0.84, 0.37, 0.0, 1.0)
_VIRIDIS = ((0.27, 0.0, 0.33), (0.13, 0.57, 0.55), (0.99, 0.91, 0.14))
HEIGHT_M = 0.15


def ramp(share: float, opacity: float = 1.0) -> Colour:
    """From dark purple at 0 through teal to yellow at 1."""
    position = 2 * min(max(share, 0.0), 1.0)
    stop = min(int(position), 1)
    red, green, blue = (
        low + (high - low) * (position - stop)
        for low, high in zip(_VIRIDIS[stop], _VIRIDIS[stop + 1], strict=True)
    )
    return red, green, blue, opacity


def cylinder(
    frame: str, name: str, number: int, x_m: float, y_m: float, radius_m: float, colour: Colour
) -> Marker:
    marker = _marker(frame, name, Marker.CYLINDER, (2 * radius_m, 2 * radius_m, HEIGHT_M), colour)
    marker.id = number
    marker.pose.position = Point(x=float(x_m), y=float(y_m), z=HEIGHT_M / 2)
    return marker


def many(
    frame: str,
    name: str,
    kind: int,
    scale: Sequence[float],
    points: Iterable[Sequence[float]],
    colours: Colour | list[Colour],
    z_m: float = 0.0,
) -> Marker:
    """A marker of points, such as a line strip, in one colour or with one for each point."""
    marker = _marker(frame, name, kind, scale, BLACK if isinstance(colours, list) else colours)
    marker.points = [Point(x=float(x), y=float(y), z=z_m) for x, y in points]
    marker.colors = [_rgba(colour) for colour in colours] if isinstance(colours, list) else []
    marker.action = Marker.ADD if marker.points else Marker.DELETE
    return marker


def text(frame: str, name: str, number: int, x_m: float, y_m: float, words: str) -> Marker:
    marker = _marker(frame, name, Marker.TEXT_VIEW_FACING, (0.0, 0.0, 0.06), BLACK)
    marker.id, marker.text = number, words
    marker.pose.position = Point(x=float(x_m), y=float(y_m), z=HEIGHT_M + 0.05)
    return marker


def _marker(frame: str, name: str, kind: int, scale: Sequence[float], colour: Colour) -> Marker:
    """The stamp stays zero, which has RViz use the latest transform whatever the robot's clock."""
    marker = Marker(ns=name, type=kind, color=_rgba(colour), frame_locked=True)
    marker.header.frame_id = frame
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, scale)
    return marker


def _rgba(colour: Colour) -> ColorRGBA:
    red, green, blue, opacity = map(float, colour)
    return ColorRGBA(r=red, g=green, b=blue, a=opacity)
