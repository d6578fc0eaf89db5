"""Where episodes of the lidar tasks start, and where their goals lie."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.jit import Floats, inlined
from td_robot.base.planar import length
from td_robot.base.records import Record
from td_robot.base.streams import Stream, below, uniform
from td_robot.worlds.free_space import free_points, points_within_path
from td_robot.worlds.world import World

PAIRED_STARTS, GOALS_EACH = 1_000, 8  # each start costs a search of the paths around it
TRIES = 1_000


class Spacing(Record):
    min_m: float
    max_m: float
    paired: bool  # goal i was drawn for start i
    fence_m: float  # goals stay this near to the fence's centre; 0 for anywhere
    fence_x_m: float
    fence_y_m: float


class Places(NamedTuple):
    spacing: Spacing
    starts: Floats
    goals: Floats


def new_places(
    world: World,
    stream: Stream,
    *,
    start: tuple[float, float] | None,
    goal: tuple[float, float] | None,
    radius_m: float,
    passage_m: float,
    start_clearance_m: float,
    min_m: float,
    max_m: float,
    by_path: bool,
) -> Places:
    """Free points of the region that holds the start. A given `start` or `goal` is the only one."""
    starts = np.array([start]) if start else free_points(world, start_clearance_m, passage_m, goal)
    goals = np.array([goal]) if goal else world.goals
    if not len(goals):
        goals = free_points(world, radius_m, passage_m, start)
        if world.goal_area:
            low, high = world.goal_area[:2], world.goal_area[2:]
            goals = goals[((goals >= low) & (goals <= high)).all(axis=1)]
    paired = by_path and max_m > 0.0
    if paired and len(starts) and len(goals):
        starts = starts[[below(stream, len(starts)) for _ in range(PAIRED_STARTS)]]
        starts = starts.repeat(GOALS_EACH, axis=0)
        picks = np.array([uniform(stream) for _ in starts])
        goals = points_within_path(world, passage_m, starts, goals, min_m, max_m, picks)
        found = ~np.isnan(goals[:, 0])
        starts, goals = starts[found], goals[found]
    if not (len(starts) and len(goals)):
        raise InputError(
            f"{world.name} has no room for a start and a goal; check robot.radius_m, "
            "task.start_clearance_m, task.min_goal_distance_m and task.max_goal_path_m"
        )
    spacing = Spacing(min_m=min_m, max_m=max_m or np.inf, paired=paired)
    return Places(spacing, np.array(starts, np.float64), np.array(goals, np.float64))


@inlined
def draw_start_and_goal(places: Places, stream: Stream) -> tuple[int, int]:
    start, goal = 0, 0
    for _ in range(TRIES):
        start = below(stream, len(places.starts))
        goal = start if places.spacing.paired else below(stream, len(places.goals))
        if _suits(places, goal, places.starts[start, 0], places.starts[start, 1]):
            break
    return start, goal


@inlined
def draw_goal(places: Places, stream: Stream, x_m: float, y_m: float) -> int:
    """A goal for a robot that stays where it is, or -1 if none was found."""
    for _ in range(TRIES):
        goal = below(stream, len(places.goals))
        if _suits(places, goal, x_m, y_m):
            return goal
    return -1


@inlined
def _suits(places: Places, goal: int, x_m: float, y_m: float) -> bool:
    spacing, goal_x, goal_y = places.spacing, places.goals[goal, 0], places.goals[goal, 1]
    return spacing.min_m <= length(goal_x - x_m, goal_y - y_m) <= spacing.max_m and (
        spacing.fence_m == 0.0
        or length(goal_x - spacing.fence_x_m, goal_y - spacing.fence_y_m) <= spacing.fence_m
    )
