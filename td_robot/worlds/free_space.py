"""Where a robot can be and go among the still obstacles, sampled on a square lattice."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.base.errors import InputError
from td_robot.base.jit import Floats, Ints, inlined, kernel, unsigned
from td_robot.base.planar import Pose, length
from td_robot.worlds.geometry import still_clearances
from td_robot.worlds.world import World

SPACING_M = 0.05
MAX_LATTICE_POINTS = 4_000_000

# Steps to 16 neighbours, costed in twelfths of the spacing. A path's length comes out
# never short, and at most 3.3% long.
_UNIT = 12
_STEP_COSTS = {1: _UNIT, 2: 17, 5: 27}
_STEPS = [(i, j) for i in range(-2, 3) for j in range(-2, 3) if i * i + j * j in _STEP_COSTS]
_STEP_COUNT = len(_STEPS)
_MARGIN = 2  # closed points around the lattice, so that no step leaves it
_BUCKETS = 4  # a step reaches at most three buckets ahead
_CLOSED, _UNSEEN = -1, 2**31 - 1


class _Lattice(NamedTuple):
    xs_m: Floats
    ys_m: Floats
    spacing_m: float
    passage_m: float
    clearances_m: Floats
    passable: NDArray[np.bool_]

    def nearest(self, points: Floats) -> Ints:
        """The flat index of the lattice point nearest to each of `points`."""
        steps = np.rint((points - (self.xs_m[0], self.ys_m[0])) / self.spacing_m)
        last = np.array([len(self.xs_m), len(self.ys_m)]) - 1 - _MARGIN
        columns, rows = np.nan_to_num(steps).clip(_MARGIN, last).astype(np.int64).T
        return rows * len(self.xs_m) + columns


def free_points(
    world: World, clearance_m: float, passage_m: float, around: tuple[float, float] | None = None
) -> Floats:
    """Points `clearance_m` clear of still obstacles, that a disc of `passage_m` can travel among.

    They lie in the region of `around`, or else of the world's start, or else in the main region.
    """
    lattice = _lattice(world, passage_m, clearance_m)
    if around is None and world.start is not None:
        around = world.start.x_m, world.start.y_m
    region = _region(world, lattice, passage_m, around)
    rows, columns = np.nonzero(region & (lattice.clearances_m >= clearance_m))
    if not len(rows):
        raise _no_room(world, clearance_m)
    return np.column_stack([lattice.xs_m[columns], lattice.ys_m[rows]])


def default_start(world: World, clearance_m: float) -> Pose:
    """The world's own start, or else the main region's point nearest the origin, facing +x."""
    if world.start is not None:
        return world.start
    points = free_points(world, clearance_m, clearance_m)
    x_m, y_m = points[np.square(points).sum(axis=1).argmin()].tolist()
    return Pose(x_m, y_m, 0.0)


def _lattice(world: World, passage_m: float, limit_m: float = 0.0) -> _Lattice:
    layout = world.geometry.layout
    width_m, height_m = layout.right_m - layout.left_m, layout.top_m - layout.bottom_m
    spacing_m = max(
        SPACING_M,
        math.sqrt(width_m * height_m / MAX_LATTICE_POINTS),
        10 * (width_m + height_m) / MAX_LATTICE_POINTS,
    )
    xs_m, ys_m = (
        edge_m + spacing_m * (np.arange(-_MARGIN, math.ceil(span_m / spacing_m) + _MARGIN) + 0.5)
        for edge_m, span_m in ((layout.left_m, width_m), (layout.bottom_m, height_m))
    )
    # With this much room at both ends, not even the longest step can cross a wall.
    passage_m = max(passage_m, 1.12 * spacing_m)
    room_m = still_clearances(world.geometry, xs_m, ys_m, max(passage_m, limit_m))
    return _Lattice(xs_m, ys_m, spacing_m, passage_m, room_m, room_m >= passage_m)


def _region(
    world: World, lattice: _Lattice, passage_m: float, around: tuple[float, float] | None
) -> NDArray[np.bool_]:
    from scipy import ndimage

    labels, count = ndimage.label(lattice.passable, np.ones((3, 3)))
    if not count:
        raise _no_room(world, passage_m)
    label = _label_at(lattice, labels, around or (0.0, 0.0))
    if around is not None and not label:
        raise InputError(
            f"{world.name}: the start ({around[0]:g}, {around[1]:g}) has no room for a robot "
            f"that needs {passage_m:g} m of clearance; choose a start in free space"
        )
    return labels == (label or _main_label(world, lattice, labels))


def _main_label(world: World, lattice: _Lattice, labels: Ints) -> int:
    """The largest region, unless it is the outdoors around a building of some size.

    Many saved maps have their unexplored surroundings read as free.
    """
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    largest = int(sizes.argmax())
    outdoors_size, sizes[largest] = sizes[largest], 0
    second = int(sizes.argmax())
    # Just far enough from the edges to be passable, the outdoors runs all around the map.
    inset = _MARGIN + math.ceil(lattice.passage_m / lattice.spacing_m) + 1
    inner = labels[inset:-inset, inset:-inset]
    rim = np.concatenate([inner[:1], inner[-1:], inner[:, :1], inner[:, -1:]], axis=None)
    is_outdoors = world.kind == "map" and np.count_nonzero(rim == largest) > len(rim) / 2
    return second if is_outdoors and sizes[second] > outdoors_size / 50 else largest


def _label_at(lattice: _Lattice, labels: Ints, point: tuple[float, float]) -> int:
    """The region of a passable corner of the lattice square around `point`, or 0."""
    near_x = np.abs(lattice.xs_m - point[0]) <= lattice.spacing_m
    near_y = np.abs(lattice.ys_m - point[1]) <= lattice.spacing_m
    return int(labels[np.ix_(near_y, near_x)].max(initial=0))


def _no_room(world: World, clearance_m: float) -> InputError:
    return InputError(
        f"{world.name} has no free place {clearance_m:g} m clear of obstacles; "
        "check the world with `td-robot world`, or use a smaller robot"
    )


class _Search(NamedTuple):
    """The lattice as a graph, and room to search it."""

    offsets: Ints  # of each step, in flat indices
    step_costs: Ints
    costs: NDArray[np.int32]  # of the best path to each point so far
    buckets: Ints  # points to expand, by whole units of cost
    sizes: Ints
    reached: Ints


def points_within_path(
    world: World,
    passage_m: float,
    starts: Floats,
    candidates: Floats,
    min_m: float,
    max_path_m: float,
    picks: Floats,
) -> Floats:
    """For each start a candidate at least `min_m` away, and at most `max_path_m` by path.

    The start's pick, in [0, 1), chooses uniformly among them. NaN stands where there is none.
    """
    lattice = _lattice(world, passage_m)
    starts, candidates = (np.array(p, float).reshape(-1, 2) for p in (starts, candidates))
    homes = lattice.nearest(candidates)
    order = np.argsort(homes, kind="stable")
    points = lattice.passable.size
    firsts = np.concatenate([[0], np.bincount(homes, minlength=points).cumsum()])
    search = _Search(
        offsets=np.array([i * len(lattice.xs_m) + j for i, j in _STEPS]),
        step_costs=np.array([_STEP_COSTS[i * i + j * j] for i, j in _STEPS]),
        costs=np.where(lattice.passable, _UNSEEN, _CLOSED).astype(np.int32).ravel(),
        buckets=np.empty((_BUCKETS, points), np.int64),
        sizes=np.zeros(_BUCKETS, np.int64),
        reached=np.empty(points, np.int64),
    )
    max_cost = int(min(max_path_m / lattice.spacing_m * _UNIT, _UNSEEN - 1))
    chosen = np.full(starts.shape, np.nan)
    picks, found = np.array(picks, float).reshape(len(starts)), np.empty(len(candidates), np.int64)
    candidates = candidates[order]
    for index, source in enumerate(lattice.nearest(starts).tolist()):
        x_m, y_m = starts[index]
        if index == 0 or (x_m, y_m) != tuple(starts[index - 1]):  # a repeated start is free
            reached = search.reached[: _reach(search, source, max_cost)]
            count = _gather(reached, firsts, candidates, x_m, y_m, float(min_m), found)
        if count:
            chosen[index] = candidates[found[int(picks[index] * count)]]
    return chosen


@kernel
def _reach(search: _Search, source: int, max_cost: int) -> int:
    """List the points within `max_cost` of `source` in `search.reached`, and count them.

    This is Dijkstra's search with Dial's buckets. No step costs less than a bucket is wide,
    so the points in one bucket cannot improve each other, and need no sorting.
    """
    costs, sizes = search.costs, search.sizes
    if costs[source] == _CLOSED:
        return 0
    _improve(search, source, 0)
    count = level = 0
    while sizes[0] + sizes[1] + sizes[2] + sizes[3]:
        bucket = level % _BUCKETS
        for place in range(sizes[bucket]):
            point = search.buckets[bucket, place]
            cost = int(costs[unsigned(point)])
            if cost < level * _UNIT:
                continue  # it has moved to an earlier bucket since
            search.reached[count] = point
            count += 1
            for step in range(_STEP_COUNT):
                other, total = point + search.offsets[step], cost + search.step_costs[step]
                if total < costs[unsigned(other)] and total <= max_cost:
                    _improve(search, other, total)
        sizes[bucket] = 0
        level += 1
    for place in range(count):
        costs[unsigned(search.reached[place])] = _UNSEEN
    return count


@inlined
def _improve(search: _Search, point: int, cost: int) -> None:
    level = cost // _UNIT
    if level < search.costs[unsigned(point)] // _UNIT:
        bucket = unsigned(level % _BUCKETS)
        search.buckets[bucket, unsigned(search.sizes[bucket])] = point
        search.sizes[bucket] += 1
    search.costs[unsigned(point)] = cost


@kernel
def _gather(
    points: Ints,
    firsts: Ints,
    candidates: Floats,
    x_m: float,
    y_m: float,
    min_m: float,
    found: Ints,
) -> int:
    """List the candidates at `points` that are `min_m` or more from (x_m, y_m), and count them."""
    count = 0
    for place in range(len(points)):
        point = points[place]
        for index in range(firsts[point], firsts[point + 1]):
            if length(candidates[index, 0] - x_m, candidates[index, 1] - y_m) >= min_m:
                found[count] = index
                count += 1
    return count
