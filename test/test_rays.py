"""Rays and clearances against brute-force geometry that shares no code with them."""

import cmath
import itertools
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from td_robot.base.validation import validate
from td_robot.sim.rays import cast_rays, new_rays
from td_robot.worlds.geometry import cell_geometry, clearance, move_obstacles, still_clearances
from td_robot.worlds.loading import load_world
from td_robot.worlds.shapes import ShapeFile, shape_geometry

ROOT = Path(__file__).parents[1]
quick = settings(max_examples=60, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32 - 1)


def cast(geometry, x, y, angles, yaw=0.0, max_range=100.0):
    ranges = np.full(len(angles), np.nan)
    cos, sin = math.cos(yaw), math.sin(yaw)
    cast_rays(geometry, new_rays(np.array(angles)), x, y, cos, sin, max_range, ranges)
    return ranges


def shapes(**content):
    return shape_geometry(validate(ShapeFile, {"bounds_m": [-3, -2, 3, 2], **content}))


def rectangle(centre, length, width, yaw=0.0):
    """Its edges, anticlockwise, as pairs of complex numbers."""
    signs = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
    corners = [centre + complex(i * length, j * width) / 2 * cmath.rect(1, yaw) for i, j in signs]
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def encloses(edges, point):
    return all(((point - a) / (b - a)).imag >= 0 for a, b in edges)


def exact_range(edges, circles, point, angle):
    """In the beam's own frame, the first crossing of the positive real axis."""
    turn = cmath.rect(1, -angle)
    a, b = (np.array(edges).T - point) * turn
    crosses = a.imag * b.imag < 0
    a, b = a[crosses], b[crosses]
    hits = list(a.real + (b.real - a.real) * a.imag / (a.imag - b.imag))
    for centre, radius in circles:
        seen = (centre - point) * turn
        if abs(seen.imag) < radius:
            hits.append(seen.real - math.sqrt(radius**2 - seen.imag**2))
    return min(hit for hit in hits if hit > 0)


def exact_clearance(edges, circles, point):
    a, b = np.array(edges).T
    feet = a + (b - a) * ((point - a) / (b - a)).real.clip(0, 1)
    return min([abs(feet - point).min(), *(abs(c - point) - r for c, r in circles)])


def assert_agrees(geometry, edges, circles, point, inside, rng):
    angles = rng.uniform(-7, 7, rng.integers(1, 50))
    yaw, max_range, limit = rng.uniform(-4, 4), rng.uniform(0.1, 8), rng.uniform(0.01, 2)
    expected, room = np.zeros(len(angles)), 0.0
    if not inside:
        expected = np.array([exact_range(edges, circles, point, yaw + a) for a in angles])
        expected[expected > max_range] = math.inf
        room = exact_clearance(edges, circles, point)
    x, y = point.real, point.imag
    assert cast(geometry, x, y, angles, yaw, max_range) == pytest.approx(expected, abs=1e-8)
    assert clearance(geometry, x, y, math.inf) == pytest.approx(room, abs=1e-9)
    assert clearance(geometry, x, y, limit) == pytest.approx(min(room, limit), abs=1e-9)


def random_shapes(rng):
    def point():
        return complex(rng.uniform(-3, 3), rng.uniform(-2, 2))

    def pair(z):
        return [z.real, z.imag]

    circles = [(point(), rng.uniform(0.01, 0.6)) for _ in range(rng.integers(4))]
    yaws = rng.choice([0, 90, -180, 270, *rng.uniform(-180, 180, 4)], rng.integers(5)).tolist()
    boxes = [(point(), *rng.uniform(0.01, 1.5, 2).tolist(), yaw) for yaw in yaws]
    segments = [(point(), point()) for _ in range(rng.integers(3))]
    geometry = shapes(
        circles=[{"at_m": pair(c), "radius_m": r} for c, r in circles],
        boxes=[{"at_m": pair(c), "size_m": [a, b], "yaw_deg": yaw} for c, a, b, yaw in boxes],
        segments=[{"from_m": pair(a), "to_m": pair(b)} for a, b in segments],
    )
    solids = [rectangle(c, a, b, math.radians(yaw)) for c, a, b, yaw in boxes]
    solids += [rectangle((a + b) / 2, abs(b - a), 0.02, cmath.phase(b - a)) for a, b in segments]
    return geometry, solids, circles


@quick
@given(seeds)
def test_shapes_agree_with_exact_geometry(seed):
    rng = np.random.default_rng(seed)
    geometry, solids, circles = random_shapes(rng)
    walls = rectangle(0, 6, 4)
    edges = [edge for solid in [walls, *solids] for edge in solid]
    for _ in range(5):
        point = complex(rng.uniform(-3.1, 3.1), rng.uniform(-2.1, 2.1))
        inside = any(encloses(solid, point) for solid in solids) or not encloses(walls, point)
        inside = inside or any(abs(c - point) < r for c, r in circles)
        assert_agrees(geometry, edges, circles, point, inside, rng)


@quick
@given(
    seeds, st.sampled_from([(1, 1), (7, 30), (40, 25), (3, 700), (600, 300)]), st.integers(0, 80)
)
def test_cells_agree_with_exact_geometry(seed, shape, solid_cells):
    rng = np.random.default_rng(seed)
    solid = np.zeros(shape, bool)
    solid.flat[rng.integers(solid.size, size=solid_cells)] = True
    size, corner = 5 / max(shape), complex(*rng.uniform(-9, 9, 2))
    geometry = cell_geometry(solid, size, corner.real, corner.imag)
    span = complex(shape[1], shape[0]) * size
    edges = rectangle(corner + span / 2, span.real, span.imag)
    for row, column in np.argwhere(solid):
        edges += rectangle(corner + complex(column + 0.5, row + 0.5) * size, size, size)
    for row, column in rng.uniform((0, 0), shape, (5, 2)):
        point = corner + complex(column, row) * size
        assert_agrees(geometry, edges, [], point, solid[int(row), int(column)], rng)


@quick
@given(seeds)
def test_a_lattice_of_clearances_equals_single_ones(seed):
    geometry, _, _ = random_shapes(np.random.default_rng(seed))
    xs, ys = np.linspace(-3.2, 3.2, 15), np.linspace(2.2, -2.2, 11)
    expected = np.array([[clearance(geometry, x, y, 0.4) for x in xs] for y in ys])
    assert still_clearances(geometry, xs, ys, 0.4) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("size", [0.03, 0.05, 1.0])
@pytest.mark.parametrize("yaw", [0.0, 1e-15, -2e-9, 1e-7])
def test_beams_along_edges_and_through_corners_stop_at_a_diagonal_wall(size, yaw):
    rows, columns = np.indices((41, 41)) - 20
    geometry = cell_geometry(abs(rows) + abs(columns) == 9, size, -20.5 * size, -20.5 * size)
    angles = np.arange(16) * math.pi / 8
    for x, y in itertools.product((np.arange(-4, 5) * size / 2).tolist(), repeat=2):
        ranges = cast(geometry, x, y, angles, yaw)
        ends = (complex(x, y) + ranges * np.exp(1j * (angles + yaw))) / size
        assert abs(ends.real) + abs(ends.imag) == pytest.approx(8.5, abs=0.5001)


def test_beams_along_the_axes_measure_by_hand():
    angles = np.arange(4) * math.pi / 2
    geometry = shapes(
        boxes=[{"at_m": [2, 0], "size_m": [1, 1]}], circles=[{"at_m": [0, 1], "radius_m": 0.25}]
    )
    assert cast(geometry, 0.0, 0.0, angles) == pytest.approx([1.5, 0.75, 3, 2])
    assert cast(geometry, 0.0, 0.0, angles, max_range=2.0).tolist() == [1.5, 0.75, math.inf, 2]
    cells = cell_geometry(np.zeros((4, 6), bool), 0.5, 0.0, 0.0)
    assert cast(cells, 1.0, 0.5, angles) == pytest.approx([2, 1.5, 1, 0.5])


def test_beams_see_movers_where_they_are_now():
    geometry = load_world(ROOT / "config/worlds/tb3_stage3.yaml").geometry
    assert cast(geometry, 0.0, 0.0, [0.0]) == pytest.approx([2.35])
    move_obstacles(geometry, 10.0)
    assert cast(geometry, 0.0, 0.0, [0.0]) == pytest.approx([math.sqrt(2) - 0.15])
    assert clearance(geometry, 0.0, 1.0, 9.0) == pytest.approx(math.sqrt(2) - 1.15)


@pytest.mark.parametrize("x", [math.nan, math.inf, -1e300, 0.0, 4.0])
def test_a_position_off_the_map_is_inside_a_solid(x):
    geometry = cell_geometry(np.zeros((4, 4), bool), 1.0, 0.0, 0.0)
    assert cast(geometry, x, 1.0, [0.0, 3.0]).tolist() == [0, 0]
    assert clearance(geometry, x, 1.0, 1.0) == 0


DIGEST = """
import hashlib, math, pathlib, numpy as np
from td_robot.sim.rays import cast_rays, new_rays
from td_robot.worlds.free_space import free_points, points_within_path
from td_robot.worlds.geometry import clearance, move_obstacles
from td_robot.worlds.loading import load_world

digest, rng = hashlib.sha256(), np.random.default_rng(0)
rays, ranges = new_rays(np.arange(43) * math.tau / 43), np.zeros(43)
for name in ("rooms.yaml", "tb3_stage3.yaml", "gridworld.txt", "tb3_stage4.yaml"):
    world = load_world(pathlib.Path("config/worlds", name))
    for x, y, yaw, time in rng.uniform((-2, -2, -4, 0), (3, 3, 4, 300), (60, 4)).tolist():
        move_obstacles(world.geometry, time)
        cast_rays(world.geometry, rays, x, y, math.cos(yaw), math.sin(yaw), 3.5, ranges)
        digest.update(np.append(ranges, clearance(world.geometry, x, y, 1.0)).tobytes())
points = free_points(world, 0.3, 0.2, None)
digest.update(points_within_path(world, 0.2, points[::900], points, 0.5, 1.0, [0.4] * 5).tobytes())
print(digest.hexdigest())
"""


def test_plain_python_gives_the_bits_that_numba_does():
    pytest.importorskip("numba")
    compiled, plain = (
        subprocess.check_output(
            [sys.executable, "-W", "error::RuntimeWarning", "-c", DIGEST],
            cwd=ROOT,
            env={**os.environ, "NUMBA_DISABLE_JIT": disabled},
            timeout=120,
        )
        for disabled in "01"
    )
    assert compiled == plain
