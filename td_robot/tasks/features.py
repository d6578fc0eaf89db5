"""Discretization: measurements to bins, and bins to one active feature in each tiling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, Ints, inlined, unsigned
from td_robot.base.planar import bearing
from td_robot.base.records import Record
from td_robot.sensing.reading import Reading
from td_robot.sensing.scan import FAR_M, free_travel, scalars
from td_robot.tasks import plugins
from td_robot.tasks.plugins import Functions, Situation

# The measurements that need no parameters, in the order of `Encoder.measured`.
PLAIN_KINDS = (
    "goal_bearing",
    "goal_distance",
    "goal_clearance",
    "nearest",
    "x",
    "y",
    "heading",
    "linear_velocity",
    "angular_velocity",
    "last_action",
    "nearest_bearing",
    "closing_speed",
)
_PLAIN = len(PLAIN_KINDS)
_DEGREES = 180.0 / math.pi
_WEDGES = 2_048  # sector borders are rounded to wedges, of at most a quarter of a degree


class Feature(NamedTuple):
    """A measurement and its bin edges. A value on an edge belongs to the bin below."""

    kind: str
    edges: Sequence[float]
    from_deg: float = 0.0  # a sector runs anticlockwise from here
    to_deg: float = 0.0
    function: int = 0  # for a plugin feature, its place among the functions


class Reach(Record):
    sector_m: float  # points beyond the last edge of every sector change no bin
    corridor_m: float  # the half-width that goal_clearance needs, or 0 if it is unused
    slices: int
    first_function: int
    follows_nearest: bool  # some feature needs `note_nearest`
    needs_heading: bool


class Encoder(NamedTuple):
    reach: Reach
    slice_of_wedge: Ints  # all sector borders together cut the circle into slices
    sectors: Ints  # rows of first slice and number of slices
    sources: Ints  # for each feature, its place in `measured`
    edges: Floats  # of all features, one after the other
    edge_ends: Ints
    members: Ints  # the features of all tilings, one after the other
    member_ends: Ints
    strides: Ints  # for each member
    offsets: Ints  # the first row of each tiling
    slices: Floats
    measured: Floats
    bins: Ints


def tiling_sizes(features: Sequence[Feature], tilings: Sequence[Sequence[int]]) -> list[int]:
    return [math.prod(len(features[member].edges) + 1 for member in tiling) for tiling in tilings]


def new_encoder(
    features: Sequence[Feature], tilings: Sequence[Sequence[int]], corridor_m: float
) -> Encoder:
    """Tilings list features by position. Within a tiling the last feature varies fastest."""
    spans = sorted({_span(feature) for feature in features if feature.kind == "sector"})
    borders = sorted({border for span in spans for border in span}) or [0]
    sectors = [
        (borders.index(first), (borders.index(last) - borders.index(first) - 1) % len(borders) + 1)
        for first, last in spans
    ]
    first_function = _PLAIN + len(spans)

    def source(feature: Feature) -> int:
        if feature.kind == "sector":
            return _PLAIN + spans.index(_span(feature))
        if feature.kind == "plugin":
            return first_function + feature.function
        return PLAIN_KINDS.index(feature.kind)

    sources = np.array([source(feature) for feature in features], np.int64)
    tails = [tiling[place + 1 :] for tiling in tilings for place in range(len(tiling))]
    kinds = {feature.kind for feature in features}
    reach = Reach(
        sector_m=max((f.edges[-1] for f in features if f.kind == "sector"), default=0.0),
        corridor_m=corridor_m if "goal_clearance" in kinds else 0.0,
        slices=len(borders),
        first_function=first_function,
        follows_nearest=bool(kinds & {"nearest_bearing", "closing_speed"}),
        needs_heading="heading" in kinds,
    )
    return Encoder(
        reach,
        (np.searchsorted(borders, np.arange(_WEDGES), "right") - 1) % len(borders),
        np.array(sectors, np.int64).reshape(-1, 2),
        sources,
        np.array([edge for feature in features for edge in feature.edges], np.float64),
        np.cumsum([len(feature.edges) for feature in features]),
        np.array([member for tiling in tilings for member in tiling], np.int64),
        np.cumsum([len(tiling) for tiling in tilings]),
        np.array(tiling_sizes(features, tails), np.int64),
        np.cumsum([0, *tiling_sizes(features, tilings)[:-1]]),
        np.zeros(len(borders)),
        np.zeros(max(first_function, sources.max() + 1)),
        np.zeros(len(features), np.int64),
    )


def _span(sector: Feature) -> tuple[int, int]:
    """The wedges at which a sector starts and stops."""
    first, last = (math.radians(degrees % 360) for degrees in sector[2:4])
    return _wedge_of(math.cos(first), math.sin(first)), _wedge_of(math.cos(last), math.sin(last))


def _wedge_of(x: float, y: float) -> int:
    """Wedges count anticlockwise from ahead, evenly round a diamond, which needs no arctangent."""
    quarters = 1.0 - x / (abs(x) + abs(y) + 1e-300)
    quarters = 4.0 - quarters if y < 0.0 else quarters
    return int(quarters * (_WEDGES / 4) + 0.5) & (_WEDGES - 1)


_wedge_in_kernel = inlined(_wedge_of)  # setting up calls the plain one, and so compiles nothing


@inlined
def encode(
    encoder: Encoder,
    reading: Reading,
    now: Situation,
    goal: tuple[float, float],
    functions: Functions,
    features: Ints,
) -> None:
    """Fill `features` with one row number for each tiling. `goal` is in the base frame."""
    _measure(encoder, reading, now, goal)
    _measure_sectors(encoder, reading)
    measured, edges, bins = encoder.measured, encoder.edges, encoder.bins
    first, points = encoder.reach.first_function, reading.sight.points
    for index in range(len(measured) - first):
        xs, ys = reading.xs[:points], reading.ys[:points]
        measured[first + index] = plugins.call(functions, index, now, xs, ys)
    edge = member = 0
    for feature in range(len(bins)):
        value, passed = measured[unsigned(encoder.sources[feature])], 0
        end = encoder.edge_ends[feature]
        while edge < end:
            passed += 1 if value > edges[unsigned(edge)] else 0
            edge += 1
        bins[feature] = passed
    for tiling in range(len(features)):
        row = encoder.offsets[tiling]
        while member < encoder.member_ends[tiling]:
            place = unsigned(member)
            row += encoder.strides[place] * bins[unsigned(encoder.members[place])]
            member += 1
        features[tiling] = row


@inlined
def note_nearest(encoder: Encoder, bearing_rad: float, closing_m_s: float) -> None:
    """Give the next `encode` the measurements that follow an obstacle from tick to tick."""
    encoder.measured[10] = bearing_rad * _DEGREES
    encoder.measured[11] = closing_m_s


@inlined
def _measure(encoder: Encoder, reading: Reading, now: Situation, goal: tuple[float, float]) -> None:
    measured, distance_m = encoder.measured, now.goal_distance_m
    measured[0] = now.goal_bearing_rad * _DEGREES
    measured[1] = distance_m
    measured[2] = FAR_M
    if encoder.reach.corridor_m > 0.0 and distance_m > 0.0:
        cos, sin = goal[0] / distance_m, goal[1] / distance_m
        free_m = free_travel(reading, cos, sin, encoder.reach.corridor_m)
        measured[2] = free_m if free_m < distance_m else FAR_M
    measured[3] = now.nearest_m
    measured[4] = now.x_m
    measured[5] = now.y_m
    if encoder.reach.needs_heading:
        measured[6] = bearing(reading.pose.cos, reading.pose.sin) * _DEGREES
    measured[7] = now.linear_m_s
    measured[8] = now.angular_rad_s
    measured[9] = now.last_action


@inlined
def _measure_sectors(encoder: Encoder, reading: Reading) -> None:
    """Each sector's distance from the base's centre to its nearest point."""
    slices, count = scalars(encoder.slices), encoder.reach.slices
    xs, ys, squares = scalars(reading.xs), scalars(reading.ys), scalars(reading.squares)
    for index in range(count):
        slices[index] = FAR_M
    reach_square = encoder.reach.sector_m * encoder.reach.sector_m
    for point in range(reading.sight.points):
        if squares[point] <= reach_square:
            wedge = _wedge_in_kernel(xs[point], ys[point])
            index = unsigned(encoder.slice_of_wedge[unsigned(wedge)])
            slices[index] = min(slices[index], squares[point])
    for sector in range(len(encoder.sectors)):
        index, nearest = encoder.sectors[sector, 0], FAR_M
        for _ in range(encoder.sectors[sector, 1]):
            nearest = min(nearest, slices[unsigned(index)])
            index = index + 1 if index + 1 < count else 0
        encoder.measured[_PLAIN + sector] = math.sqrt(nearest)
