"""Shape worlds: the file's fields, and their geometry and occupancy map."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.planar import Pose
from td_robot.base.validation import REQUIRED, Section, pydantic, setting
from td_robot.worlds.coordinates import Pair, Quadruple
from td_robot.worlds.geometry import (
    COLUMNS,
    Geometry,
    Layout,
    move_obstacles,
    still_clearances,
)
from td_robot.worlds.occupancy import FREE, OCCUPIED, OccupancyMap

MAX_EXTENT_M = 200.0
MAX_ITEMS = 1000
RESOLUTION_M = 0.05
_MAX_SIDE_CELLS = 1000

Row = tuple[float, ...]


def _point(help_text: str, default: Any = REQUIRED) -> Any:
    return setting(default, help_text, expects="a point, [x, y]")


def _area(help_text: str, default: Any = REQUIRED) -> Any:
    return setting(default, help_text, expects="[left, bottom, right, top]")


def _size(help_text: str, default: Any = REQUIRED) -> Any:
    return setting(default, help_text, ge=0.001, le=MAX_EXTENT_M)


def _yaw() -> Any:
    return setting(0.0, "Anticlockwise from the x axis.", ge=-360, le=360)


def _items(help_text: str, each: str) -> Any:
    return setting(
        [], help_text, max_items=MAX_ITEMS, expects=f"a list of up to {MAX_ITEMS:,}, each {each}"
    )


class Start(Section):
    at_m: Pair = _point("The robot's centre.")
    yaw_deg: float = _yaw()


class Circle(Section):
    at_m: Pair = _point("The centre.")
    radius_m: float = _size("The radius.")


class Box(Section):
    at_m: Pair = _point("The centre.")
    size_m: Pair = setting(REQUIRED, "Along x and y, before turning.", expects="[length, width]")
    yaw_deg: float = _yaw()

    @pydantic.validator("size_m")
    def _has_area(cls, size: Pair) -> Pair:
        if not all(0 < side <= MAX_EXTENT_M for side in size):
            raise InputError(f"must have sides above 0 and up to {MAX_EXTENT_M:g}")
        return size

    def row(self) -> Row:
        cos, sin = math.cos(math.radians(self.yaw_deg)), math.sin(math.radians(self.yaw_deg))
        if self.yaw_deg % 90 == 0:  # exactly, which cos and sin would miss
            cos, sin = round(cos), round(sin)
        return _box_row(self.at_m, self.size_m[0], self.size_m[1], cos, sin)


class Segment(Section):
    from_m: Pair = _point("One end.")
    to_m: Pair = _point("The other end.")
    thickness_m: float = _size("The thickness.", 0.02)

    @pydantic.validator("to_m")
    def _has_length(cls, end: Pair, values: dict[str, Any]) -> Pair:
        if "from_m" in values and math.dist(values["from_m"], end) < 0.001:
            raise InputError("must be at least 0.001 from from_m")
        return end

    def row(self) -> Row:
        (x0, y0), (x1, y1) = self.from_m, self.to_m
        span_m, middle = math.dist(self.from_m, self.to_m), ((x0 + x1) / 2, (y0 + y1) / 2)
        return _box_row(middle, span_m, self.thickness_m, (x1 - x0) / span_m, (y1 - y0) / span_m)


class Orbiter(Circle):
    around_m: Pair = _point("The centre of the orbit.")
    period_s: float = setting(REQUIRED, "The time of one turn.", ge=0.1, le=1_000_000)
    clockwise: bool = setting(False, "The sense of the orbit.")

    def motion(self) -> tuple[float, float, list[Row]]:
        """The period, the speed and the legs."""
        (x_m, y_m), (hub_x_m, hub_y_m) = self.at_m, self.around_m
        leg = (hub_x_m, hub_y_m, x_m - hub_x_m, y_m - hub_y_m, -1.0 if self.clockwise else 1.0, 0.0)
        return self.period_s, math.tau * math.dist(self.at_m, self.around_m) / self.period_s, [leg]


class Patroller(Section):
    path_m: list[Pair] = setting(
        REQUIRED,
        "The points that the centre passes.",
        max_items=MAX_ITEMS,
        expects=f"a list of 2 to {MAX_ITEMS:,} points, each [x, y]",
    )
    radius_m: float = _size("The radius.")
    speed_m_s: float = setting(REQUIRED, "The speed.", ge=0.001, le=10)
    loop: bool = setting(False, "Go on from the last point to the first, instead of turning back.")

    @pydantic.validator("path_m")
    def _goes_somewhere(cls, path: list[Pair]) -> list[Pair]:
        if not _legs(path):
            raise InputError("must hold at least two different points")
        return path

    def motion(self) -> tuple[float, float, list[Row]]:
        """The period, the speed and the legs."""
        legs = _legs(self.path_m + (self.path_m[:1] if self.loop else self.path_m[-2::-1]))
        marks_m = [0.0, *itertools.accumulate(math.dist(*leg) for leg in legs)]
        lap_m = marks_m[-1]
        rows: list[Row] = []
        for (a, b), (begins_m, ends_m) in zip(legs, itertools.pairwise(marks_m), strict=True):
            scale = lap_m / math.dist(a, b)
            rate = (b[0] - a[0]) * scale, (b[1] - a[1]) * scale
            rows.append((*a, *rate, begins_m / lap_m, ends_m / lap_m))
        return lap_m / self.speed_m_s, self.speed_m_s, rows


class ShapeFile(Section):
    """The YAML file of a shape world."""

    bounds_m: Quadruple = _area("The inner faces of the outer walls.")
    start: Start | None = setting(None, "Where the robot starts.")
    goals_m: list[Pair] = _items("Fixed goals to draw from.", "[x, y]")
    goal_area_m: Quadruple | None = _area("Where drawn goals may lie.", None)
    boxes: list[Box] = _items("Rectangles.", "with at_m and size_m")
    circles: list[Circle] = _items("Discs.", "with at_m and radius_m")
    segments: list[Segment] = _items("Thin walls.", "with from_m and to_m")
    orbiters: list[Orbiter] = _items(
        "Discs that circle a point.", "with at_m, radius_m, around_m and period_s"
    )
    patrollers: list[Patroller] = _items(
        "Discs that follow a path.", "with path_m, radius_m and speed_m_s"
    )

    @pydantic.validator("bounds_m", "goal_area_m")
    def _is_an_area(cls, area: Quadruple | None) -> Quadruple | None:
        if area and not all(0.1 <= area[i + 2] - area[i] <= MAX_EXTENT_M for i in (0, 1)):
            raise InputError(
                f"must be [left, bottom, right, top], from 0.1 to {MAX_EXTENT_M:g} wide and high"
            )
        return area


def shape_geometry(file: ShapeFile) -> Geometry:
    """The geometry at time 0."""
    movers: list[Orbiter | Patroller] = [*file.orbiters, *file.patrollers]
    circles = [(*circle.at_m, circle.radius_m, 0.0, 0.0, 0.0) for circle in file.circles]
    boxes = [box.row() for box in file.boxes] + [segment.row() for segment in file.segments]
    ends = list(itertools.accumulate([len(movers), len(circles), len(boxes)]))
    moving: list[Row] = []
    legs: list[Row] = []
    for mover in movers:
        period_s, speed_m_s, own_legs = mover.motion()
        moving.append((0.0, 0.0, mover.radius_m, period_s, speed_m_s, ends[-1] + len(legs)))
        legs += own_legs
    left_m, bottom_m, right_m, top_m = file.bounds_m
    layout = Layout(
        left_m=left_m,
        bottom_m=bottom_m,
        right_m=right_m,
        top_m=top_m,
        orbiters_end=len(file.orbiters),
        movers_end=ends[0],
        circles_end=ends[1],
        boxes_end=ends[2],
    )
    shapes = np.array([*moving, *circles, *boxes, *legs], float).reshape(-1, COLUMNS)
    geometry = Geometry(layout, shapes, np.zeros((0, 0, 0), np.uint8))
    if movers:
        move_obstacles(geometry, 0.0)
    return geometry


def rasterised(geometry: Geometry) -> OccupancyMap:
    """The still shapes and a one-cell outer wall. No wall is too thin to show."""
    layout = geometry.layout
    spans_m = layout.right_m - layout.left_m, layout.top_m - layout.bottom_m
    cell_m = RESOLUTION_M * math.ceil(max(spans_m) / RESOLUTION_M / _MAX_SIDE_CELLS)
    origin = Pose(float(layout.left_m - cell_m), float(layout.bottom_m - cell_m), 0.0)
    xs_m, ys_m = (
        corner_m + cell_m * (np.arange(math.ceil(span_m / cell_m - 1e-6) + 2) + 0.5)
        for corner_m, span_m in zip(origin[:2], spans_m, strict=True)
    )
    # Just under half a cell, so that a face on a cell's edge leaves that cell free.
    reach_m = 0.495 * cell_m
    touched = still_clearances(geometry, xs_m, ys_m, reach_m) < reach_m
    return OccupancyMap(np.where(touched, OCCUPIED, FREE).astype(np.int8), cell_m, origin)


def _box_row(centre: Row, length_m: float, width_m: float, cos: float, sin: float) -> Row:
    """A box along the axes is stored unturned, which rays are cast on faster."""
    if cos == 0:
        length_m, width_m = width_m, length_m
    if cos == 0 or sin == 0:
        cos, sin = 1.0, 0.0
    return (*centre, length_m / 2, width_m / 2, cos, sin)


def _legs(points: list[Pair]) -> list[tuple[Pair, Pair]]:
    return [leg for leg in itertools.pairwise(points) if math.dist(*leg) > 1e-9]
