"""Nav2 maps, read by the rule of Jazzy's map server."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from td_robot.base.errors import InputError
from td_robot.cli.world import describe, draw
from td_robot.worlds.free_space import default_start, free_points
from td_robot.worlds.geometry import clearance
from td_robot.worlds.grids import WALL, cut_into_cells, moves_to
from td_robot.worlds.loading import load_world, world_arrays, world_from_arrays

MAPS = Path(__file__).parents[2] / "shared/data/maps"
needs_maps = pytest.mark.skipif(not MAPS.is_dir(), reason=f"the real maps are not in {MAPS}")

FIELDS = {
    "image": "map.png",
    "resolution": 0.05,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}
GREYS = np.array([[0, 89, 90], [205, 206, 254]], np.uint8)
CELLS = [[-1, 0, 0], [100, 100, -1]]


def load(folder, pixels=None, **fields):
    fields = {key: value for key, value in (FIELDS | fields).items() if value is not None}
    if pixels is not None:
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(folder / fields["image"])
    (folder / "map.yaml").write_text(yaml.safe_dump(fields))
    return load_world(folder / "map.yaml")


@pytest.mark.parametrize(
    ("fields", "cells"),
    [
        ({}, CELLS),
        ({"free_thresh": 0.25}, [[0, 0, 0], [100, 100, -1]]),
        ({"negate": 1}, [[100, 100, 100], [0, -1, -1]]),
        ({"negate": True, "mode": "Raw"}, [[-1, -1, -1], [0, 89, 90]]),
        ({"mode": "scale", "free_thresh": 0, "occupied_thresh": 1}, [[20, 19, 0], [100, 65, 65]]),
        ({"occupied_thresh": 1}, [[-1, 0, 0], [100, -1, -1]]),
        ({"made_by": "another tool"}, CELLS),
    ],
)
def test_greys_become_cells_with_the_bottom_row_first(tmp_path, fields, cells):
    assert load(tmp_path, GREYS, **fields).occupancy.cells.tolist() == cells


@pytest.mark.parametrize("suffix", ["png", "bmp", "gif", "tiff"])
@pytest.mark.parametrize("mode", ["L", "P", "RGB"])
def test_each_format_and_colour_mode_reads_alike(tmp_path, suffix, mode):
    world = load(tmp_path, Image.fromarray(GREYS).convert(mode), image=f"map.{suffix}")
    assert world.occupancy.cells.tolist() == CELLS


@pytest.mark.parametrize(
    "content",
    [
        b"P2\n# an editor's comment\n3 2\n255\n0 89 90\n205 206 254\n",
        b"P2\r\n3 2\r\n1000\r\n0 300 400\r\n700 900 1000\r\n",
        b"P5 3 2 255\n" + GREYS.tobytes(),
        b"P5 3 2 65535\n" + (GREYS.astype(int) * 257).astype(">u2").tobytes(),
    ],
)
def test_each_form_of_pgm_reads_alike(tmp_path, content):
    (tmp_path / "map.pgm").write_bytes(content)
    assert load(tmp_path, image="map.pgm").occupancy.cells.tolist() == CELLS


def test_sixteen_bits_and_one_bit_are_scaled(tmp_path):
    assert load(tmp_path, GREYS.astype(np.uint16) * 257).occupancy.cells.tolist() == CELLS
    assert load(tmp_path, np.array([[True, False]])).occupancy.cells.tolist() == [[0, 100]]


@pytest.mark.parametrize("channels", [2, 4])
def test_a_pixel_that_is_not_opaque_is_unknown(tmp_path, channels):
    pixels = np.full((1, 3, channels), 255, np.uint8)
    pixels[..., -1] = 255, 254, 0
    assert load(tmp_path, pixels).occupancy.cells.tolist() == [[0, -1, -1]]


def test_a_transparent_palette_entry_is_unknown(tmp_path):
    Image.fromarray(GREYS).convert("P").save(tmp_path / "map.png", transparency=254)
    assert load(tmp_path).occupancy.cells.tolist() == [[-1, 0, -1], [100, 100, -1]]


def test_unknown_cells_are_solid_and_the_origins_yaw_is_ignored_with_a_note(tmp_path):
    world = load(tmp_path, GREYS, resolution=1, origin=[10, 20, 1.5])
    assert world.occupancy.origin == (10, 20, 0)
    assert clearance(world.geometry, 10.5, 20.5, 9.0) == 0
    assert clearance(world.geometry, 11.25, 20.5, 9.0) == 0.25
    assert "yaw" in describe(world)["notes"][0]


def test_unexplored_grey_that_reads_as_free_gets_a_note(tmp_path):
    assert load(tmp_path, GREYS).notes == ()
    assert "0.196" in load(tmp_path, GREYS, free_thresh=0.25).notes[0]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *((field, None) for field in FIELDS),
        ("image", ""),
        ("resolution", 0),
        ("resolution", "fine"),
        ("origin", [0, 0]),
        ("origin", [0, float("nan"), 0]),
        ("free_thresh", 0.9),
        ("negate", "perhaps"),
        ("mode", "binary"),
    ],
)
def test_a_malformed_map_names_the_file_and_the_field(tmp_path, field, value):
    with pytest.raises(InputError, match=rf"map\.yaml: {field} "):
        load(tmp_path, **{field: value})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"P5 7000 7000 255\n", "7,000 x 7,000 pixels; the limit"),
        (b"P5 900000 900000 255\n", "too large"),
        (b"P5 3 2 255\nab", "cannot be read"),
        (b"", "cannot be read"),
    ],
)
def test_a_huge_or_damaged_image_is_refused(tmp_path, content, message):
    (tmp_path / "map.pgm").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path, image="map.pgm")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(["pgm", "png", "bmp"]), st.integers(0, 70), st.binary(max_size=4))
def test_a_corrupted_image_loads_or_is_refused(tmp_path_factory, suffix, place, patch):
    path = tmp_path_factory.getbasetemp() / f"corrupted.{suffix}"
    Image.fromarray(GREYS).save(path)
    content = path.read_bytes()
    path.write_bytes(content[:place] + patch + content[place + 2 :])
    try:
        assert set(np.unique(load(path.parent, image=path.name).occupancy.cells)) <= {-1, 0, 100}
    except InputError as error:
        assert path.name in str(error)


def test_an_embedded_map_outlives_its_file(tmp_path):
    arrays = world_arrays(load(tmp_path, GREYS, origin=[1, -2, 0]))
    copy = world_from_arrays(arrays, "policy.npz", 0.4).occupancy
    assert (copy.cells.tolist(), copy.resolution_m, copy.origin) == (CELLS, 0.05, (1, -2, 0))
    for damage in ({"map": np.zeros(3, np.int8)}, {"map_placement": np.full(3, np.nan)}):
        with pytest.raises(InputError, match="damaged"):
            world_from_arrays(arrays | damage, "policy.npz", 0.4)


def test_the_default_region_is_the_building_and_not_the_free_outdoors(tmp_path):
    pixels = np.full((200, 200), 254, np.uint8)
    pixels[79:121, 79:121] = 0
    pixels[80:120, 80:120] = 254
    points = free_points(load(tmp_path, pixels), 0.2, 0.2, None)
    assert 4.2 <= points.min() < points.max() <= 5.8


def test_a_drawing_crops_unknown_margins_and_keeps_a_thin_wall(tmp_path):
    pixels = np.full((900, 900), 205, np.uint8)
    pixels[100:300, 100:500] = 254
    pixels[100:300, 333] = 0
    assert draw(load(tmp_path, pixels), 8, 8) == "    #\n    #"


@needs_maps
@pytest.mark.parametrize("suffix", ["pgm", "png", "bmp"])
def test_nav2s_own_test_maps_match_its_expectation(tmp_path, suffix):
    folder = MAPS / "nav2_map_server_tests"
    fields = yaml.safe_load((folder / "testmap.yaml").read_text())
    world = load(tmp_path, **fields | {"image": str(folder / f"testmap.{suffix}")})
    expected = json.loads((folder / "expected.json").read_text())
    assert world.occupancy.cells.ravel().tolist() == expected["data"]


@needs_maps
def test_real_maps_load_and_a_missing_image_is_named():
    for path in MAPS.glob("*/*.yaml"):
        if path.parent.name == "packt":
            with pytest.raises(InputError, match=r"catkin_TTB3/src/map_stage_2\.pgm is not a file"):
                load_world(path)
        else:
            world = load_world(path)
            assert clearance(world.geometry, *default_start(world, 0.15)[:2], 1.0) >= 0.15


@needs_maps
@pytest.mark.parametrize("clearance_m", [0.17, 0.24])
def test_cells_join_up_across_the_whole_maze(clearance_m):
    grid = cut_into_cells(load_world(MAPS / "turtlebot4/maze.yaml"), 0.4, clearance_m, None, None)
    moves = moves_to(grid, [grid.start])
    assert (moves[grid.kinds.ravel() != WALL] >= 0).all()
    assert moves.max() > 50
