"""Text grids and shape worlds: what their files mean, and what is refused."""

import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from td_robot.base.errors import InputError
from td_robot.cli.world import describe, draw
from td_robot.sim.rays import cast_rays, new_rays
from td_robot.worlds.geometry import (
    clearance,
    fastest_mover_m_s,
    move_obstacles,
    mover_circles,
    private_copy,
)
from td_robot.worlds.grids import CLIFF, FLOOR, GOAL, WALL, moves_to
from td_robot.worlds.loading import load_world, world_arrays, world_from_arrays

WORLDS = Path(__file__).parents[1] / "config/worlds"
BOUNDS = "bounds_m: [-2, -2, 2, 2]\n"


def load(folder, text, name="world.txt"):
    (folder / name).write_bytes(text.encode())
    return load_world(folder / name)


def movers_at(geometry, time_s):
    move_obstacles(geometry, time_s)
    return mover_circles(geometry)


def test_a_grid_has_gymnasiums_cells_and_moves_with_its_start_at_the_origin(tmp_path):
    world = load(tmp_path, ".#G\n.S.\nC..\n")
    grid = world.grid
    assert grid.kinds.tolist() == [[FLOOR, WALL, GOAL], [FLOOR] * 3, [CLIFF, FLOOR, FLOOR]]
    assert grid.start == 4
    assert grid.neighbours[[0, 4, 8]].tolist() == [[0, 0, 3, 0], [4, 5, 7, 3], [5, 8, 8, 7]]
    assert (grid.left_m, grid.top_m) == pytest.approx((-0.6, 0.6))
    assert world.start == (0, 0, 0)
    assert clearance(world.geometry, 0.0, 0.0, 9.0) == pytest.approx(0.2)
    assert clearance(world.geometry, -0.4, -0.4, 9.0) == pytest.approx(0.6)


def test_routes_may_begin_on_a_cliff_or_goal_but_not_cross_one(tmp_path):
    assert moves_to(load(tmp_path, "GSG.\n#C##").grid, [0]).tolist() == [0, 1, 2, -1, -1, 2, -1, -1]
    cliff = load_world(WORLDS / "cliff.txt").grid
    assert moves_to(cliff, [47])[cliff.start] == 13


@pytest.mark.parametrize("text", ["\ufeffS.#\r\nC.G", "\n  s.#  \n\n  c.g\t\n\n", "S.#\rC.G\r"])
def test_a_grid_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    assert draw(load(tmp_path, text), 80, 24) == "S . #\nC . G"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("S..\n\n.G", "line 3, column 3: this row has 2 cells and line 1 has 3"),
        ("S.\n xG", "line 2, column 2: 'x' is not a cell"),
        ("..G", "no start"),
        ("S.G\n.S.", "line 2, column 2: a second start"),
        ("S..", "no goal;"),
        ("SC.\n.#G", "no goal can be reached"),
        pytest.param("SG" + "." * 30_000, "larger than the limit", id="long"),
    ],
)
def test_a_wrong_grid_is_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"world\.txt.*{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning: {alpha: 1}", "not a world"),
        ("boxes: []", "bounds_m is missing"),
        ("bounds_m: [2, 2, -2, -2]", "bounds_m must be"),
        ("bounds_m: [0, 0, 201, 1]", "bounds_m must be"),
        (BOUNDS + "boxs: []", "did you mean boxes"),
        (BOUNDS + "circles: [{at_m: [0, yes], radius_m: 1}]", r"circles\[0\].at_m is"),
        (BOUNDS + "circles: [{at_m: [0, 0], radius_m: -1}]", r"circles\[0\].radius_m is -1"),
        (BOUNDS + "boxes: [{at_m: [0, 0], size_m: [1, 0]}]", r"boxes\[0\].size_m must"),
        (BOUNDS + "segments: [{from_m: [0, 0], to_m: [0, 0]}]", r"segments\[0\].to_m must"),
        (BOUNDS + "patrollers: [{path_m: [[0, 0]], radius_m: 1, speed_m_s: 1}]", "two different"),
        (BOUNDS + "start: {at_m: [3, 0]}", "start.at_m is inside"),
        (BOUNDS + "goals_m: [[0, 0], [0, 5]]", r"goals_m\[1\] is inside"),
        pytest.param(BOUNDS + f"goals_m: {[[0, 0]] * 1001}", "up to 1,000", id="many"),
    ],
)
def test_a_wrong_shape_world_is_refused_with_the_field(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"world\.yaml.*{message}"):
        load(tmp_path, text, "world.yaml")


def test_orbiters_turn_either_way_and_copies_move_alone(tmp_path):
    orbiter = "{at_m: [1, 0.5], around_m: [0, 0.5], radius_m: 0.1, period_s: 8, clockwise: %s}"
    text = f"{BOUNDS}orbiters: [{orbiter % 'false'}, {orbiter % 'true'}]"
    geometry = load(tmp_path, text, "world.yaml").geometry
    expected = np.array([[0, 1.5, 0.1], [0, -0.5, 0.1]])
    assert movers_at(private_copy(geometry), 10.0) == pytest.approx(expected)
    assert mover_circles(geometry).tolist() == [[1, 0.5, 0.1]] * 2
    assert fastest_mover_m_s(geometry) == pytest.approx(math.tau / 8)


@pytest.mark.parametrize(
    ("loop", "time_s", "place"),
    [
        (False, 4, (0.3, 0.1)),
        (False, 8, (0.3, 0.3)),
        (False, 15, (0.1, 0)),
        (False, -1, (0.1, 0)),
        (True, 9.5, (0.15, 0.2)),
        (True, 12, (0, 0)),
    ],
)
def test_a_patroller_turns_back_or_loops(tmp_path, loop, time_s, place):
    path = "[[0, 0], [0.3, 0], [0.3, 0], [0.3, 0.4]]"
    text = f"{BOUNDS}patrollers: [{{path_m: {path}, radius_m: 0.1, speed_m_s: 0.1, loop: {loop}}}]"
    geometry = load(tmp_path, text, "world.yaml").geometry
    assert movers_at(geometry, float(time_s))[0, :2] == pytest.approx(place)


@pytest.mark.parametrize("path", sorted(WORLDS.iterdir()), ids=lambda path: path.name)
def test_a_shipped_world_starts_clear_and_survives_embedding(path):
    world = load_world(path)
    assert clearance(world.geometry, *world.start[:2], 1.0) >= (0.19 if world.grid else 0.3)
    copy = world_from_arrays(world_arrays(world), "policy.npz", 0.4)
    assert (copy.kind, copy.start, copy.goal_area) == (world.kind, world.start, world.goal_area)
    assert np.array_equal(copy.geometry.shapes, world.geometry.shapes)
    assert draw(copy, 60, 30) == draw(world, 60, 30)


@pytest.mark.parametrize(
    "arrays", [{}, {"grid": np.zeros(3)}, {"shapes": np.array([255], np.uint8)}, {"map": np.eye(2)}]
)
def test_a_damaged_embedded_world_is_refused(arrays):
    with pytest.raises(InputError, match=r"policy\.npz.*damaged"):
        world_from_arrays(arrays, "policy.npz", 0.4)


def test_counts_are_of_a_grids_own_cells_and_of_a_shape_worlds_raster(tmp_path):
    keys = "width", "height", "resolution", "free", "occupied", "unknown"
    grid = describe(load(tmp_path, "S.#\nC.G"))
    assert [grid[key] for key in keys] == [3, 2, 0.4, 5, 1, 0]
    box = describe(load(tmp_path, BOUNDS + "boxes: [{at_m: [0, 0], size_m: [1, 1]}]", "w.yaml"))
    assert [box[key] for key in keys] == [82, 82, 0.05, 80**2 - 20**2, 82**2 - 80**2 + 20**2, 0]


def test_the_thinnest_wall_shows_in_the_raster(tmp_path):
    text = BOUNDS + "segments: [{from_m: [0, -2], to_m: [0, 2], thickness_m: 0.001}]"
    assert (load(tmp_path, text, "world.yaml").occupancy.cells[:, 40:42] == 100).all()


@pytest.mark.parametrize(("columns", "rows"), [(80, 24), (20, 50), (1, 1)])
def test_a_drawing_fits_and_marks_the_start(columns, rows):
    lines = draw(load_world(WORLDS / "tb3_stage4.yaml"), columns, rows).split("\n")
    assert len(lines) <= rows and max(map(len, lines)) <= columns
    assert "".join(lines).count("S") == 1


def assert_usable_or_refused(folder, text, name):
    try:
        world = load(folder, text, name)
    except InputError as error:
        assert name in str(error)
        return
    ranges = np.zeros(5)
    move_obstacles(world.geometry, 12.3)
    cast_rays(world.geometry, new_rays(np.arange(5.0)), 0.01, 0.01, 1.0, 0.0, 5.0, ranges)
    assert (ranges >= 0).all() and np.isfinite(world.geometry.shapes).all()
    assert describe(world)["width"] > 0


fuzz = settings(max_examples=200, derandomize=True, deadline=None)
scalars = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=4))
extremes = st.sampled_from([10**400, 1e-320, 1e7, -1e7, "1e-3", "\0", "a" * 5000, "."])
values = st.recursive(
    scalars | extremes,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(scalars, inner, max_size=2),
    max_leaves=5,
)
SAMPLES = [
    *((WORLDS / name).read_text() for name in ("rooms.yaml", "tb3_stage3.yaml", "tb3_stage4.yaml")),
    "{image: fuzz.pgm, resolution: 1, origin: [-1, -1, 0], negate: 0, mode: scale,"
    " free_thresh: 0.2, occupied_thresh: 0.6}",
]


@fuzz
@given(st.text("...#CSGsg\n\n\r \t\x0cß", max_size=14) | st.text(max_size=9))
def test_any_text_is_a_grid_or_is_refused(tmp_path_factory, text):
    assert_usable_or_refused(tmp_path_factory.getbasetemp(), text, "fuzz.txt")


@fuzz
@given(st.sampled_from(SAMPLES), st.data(), values)
def test_any_value_in_a_yaml_world_loads_or_is_refused(tmp_path_factory, sample, data, value):
    folder = tmp_path_factory.getbasetemp()
    (folder / "fuzz.pgm").write_text("P2 2 2 255 0 255 255 128\n")
    content = child = yaml.safe_load(sample)
    while child is content or (isinstance(child, list | dict) and data.draw(st.integers(0, 3))):
        parent = child
        keys = list(parent if isinstance(parent, dict) else range(len(parent)))
        key = data.draw(st.sampled_from(keys))
        child = parent[key]
    parent[key] = value
    assert_usable_or_refused(folder, yaml.safe_dump(content, sort_keys=False), "fuzz.yaml")
