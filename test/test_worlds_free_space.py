"""Regions, path lengths and cells, in two rooms whose answers are known by hand."""

import math

import numpy as np
import pytest
import yaml

from td_robot.base.errors import InputError
from td_robot.worlds.free_space import default_start, free_points, points_within_path
from td_robot.worlds.grids import GOAL, RIGHT, cut_into_cells, moves_to
from td_robot.worlds.loading import load_world


@pytest.fixture
def rooms(tmp_path):
    """A 2 mm wall on x = 0 between rooms 2 and 3 m wide, with a doorway at the top."""

    def build(door_m, **more):
        wall = {"from_m": [0, -2], "to_m": [0, 2 - door_m], "thickness_m": 0.002}
        content = {"bounds_m": [-2, -2, 3, 2], "segments": [wall], **more}
        (tmp_path / "rooms.yaml").write_text(yaml.safe_dump(content))
        return load_world(tmp_path / "rooms.yaml")

    return build


def test_a_region_ends_at_a_doorway_narrower_than_the_robot(rooms):
    left = free_points(rooms(0.3), 0.3, 0.2, (-1, 0))
    assert left.min(axis=0) == pytest.approx([-1.675, -1.675])
    assert left[left[:, 1] < 1.5].max(axis=0)[0] == pytest.approx(-0.325)
    assert left[:, 0].max() < 0 < free_points(rooms(0.5), 0.3, 0.2, (-1, 0))[:, 0].max()


def test_not_even_a_point_robot_passes_a_thin_wall(rooms):
    assert free_points(rooms(0), 0.0, 0.0, (-1, 0))[:, 0].max() < 0


def test_the_default_region_holds_the_start_or_else_is_the_largest(rooms):
    assert free_points(rooms(0, start={"at_m": [-1, 0]}), 0.2, 0.2, None)[:, 0].max() < 0
    assert free_points(rooms(0), 0.2, 0.2, None)[:, 0].min() > 0
    assert default_start(rooms(0), 0.3) == pytest.approx((0.325, 0, 0), abs=0.026)


def test_a_robot_without_room_is_refused(rooms):
    with pytest.raises(InputError, match=r"the start \(0.1, 0\) has no room"):
        free_points(rooms(0), 0.3, 0.3, (0.1, 0))
    with pytest.raises(InputError, match=r"no free place 1\.6 m clear"):
        free_points(rooms(0), 1.6, 0.2, None)


def test_a_goal_behind_a_wall_is_as_far_as_the_way_around(rooms):
    start, goal, radius = [[-0.525, 0.025]], [[0.525, 0.025]], 0.15
    to_tip = math.hypot(0.525, 0.975)
    arc = math.tau - 2 * math.atan2(0.525, 0.975) - 2 * math.acos(radius / to_tip)
    path = 2 * math.sqrt(to_tip**2 - radius**2) + radius * arc
    short, enough = (
        points_within_path(rooms(1), radius, start, goal, 0.5, share * path, [0.0])
        for share in (0.99, 1.05)
    )
    assert np.isnan(short).all()
    assert enough.tolist() == goal


def test_picks_choose_evenly_among_the_candidates_in_the_ring(rooms):
    world, start = rooms(0), np.array([1.525, 0.025])
    candidates = free_points(world, 0.2, 0.2, None)[::7]
    picks = (np.arange(400) + 0.5) / 400
    goals = points_within_path(world, 0.2, np.tile(start, (400, 1)), candidates, 0.5, 1.0, picks)
    distances = np.hypot(*(candidates - start).T)
    chosen, counts = np.unique(goals, axis=0, return_counts=True)
    surely = candidates[(distances > 0.501) & (distances < 1 / 1.033)]
    possibly = candidates[(distances > 0.499) & (distances < 1.001)]
    assert {*map(tuple, surely)} <= {*map(tuple, chosen)} <= {*map(tuple, possibly)}
    assert counts.max() - counts.min() <= 1


def test_a_move_between_two_floor_cells_does_not_cross_a_thin_wall(rooms):
    grid = cut_into_cells(rooms(1), 0.5, 0.2, (-0.25, 0), (0.25, 0))
    assert grid.kinds.flat[grid.start + 1] == GOAL
    assert grid.neighbours[grid.start, RIGHT] == grid.start
    assert moves_to(grid, [grid.start + 1])[grid.start] == 7  # three up, across and three down
    row, column = divmod(grid.start, grid.kinds.shape[1])
    centre = grid.left_m + (column + 0.5) * 0.5, grid.top_m - (row + 0.5) * 0.5
    assert centre == pytest.approx((-0.25, 0))


def test_the_default_goal_is_the_farthest_cell(rooms):
    grid = cut_into_cells(rooms(1), 0.5, 0.2, (-0.25, 0), None)
    assert moves_to(grid, np.flatnonzero(grid.kinds == GOAL))[grid.start] == 3 + 6 + 6


@pytest.mark.parametrize(
    ("size_m", "start", "goal", "message"),
    [
        (0.5, (0.1, 0), None, "the start .* has no room"),
        (0.5, (-1, 0), (0, 0), "the goal .* no room"),
        (0.5, (-1, 0), (1, 0), "cannot be reached"),
        (0.5, (-1, 0), (9, 0), "outside the world"),
        (0.5, (-1, 0), (-1.1, 0), "in the start's cell"),
        (3.0, (-1, 0), None, "cannot leave"),
        (0.001, (-1, 0), None, "use larger cells"),
    ],
)
def test_an_impossible_route_is_refused(rooms, size_m, start, goal, message):
    with pytest.raises(InputError, match=message):
        cut_into_cells(rooms(0), size_m, 0.2, start, goal)
