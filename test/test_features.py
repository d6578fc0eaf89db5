"""Features against geometry worked out by hand."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from td_robot.base.errors import InputError
from td_robot.sensing.reading import Mount, ScanLayout, new_reading, set_layout
from td_robot.sensing.scan import add_point, nearest_spot, read_scan
from td_robot.settings.scenario import load_scenario
from td_robot.tasks.features import Feature, encode, new_encoder
from td_robot.tasks.plugins import Situation, load_functions

QUARTERS = [
    Feature("sector", [0.5, 1.0], start, start + 90) for start in (-45, 45, 135, -135)
]  # ahead, left, behind, right


def scanned(returns, mount=None, beams=360):
    """A reading in which only the given degrees of the lidar's own frame have a range."""
    reading = new_reading()
    set_layout(reading, ScanLayout(beams, 0.0, math.tau / beams, 0.12, 3.5), mount or Mount())
    reading.ranges[:beams] = np.inf
    for degrees, range_m in returns.items():
        reading.ranges[round(degrees * beams / 360) % beams] = range_m
    read_scan(reading)
    return reading


def rows(features, tilings, reading, goal=(1.0, 0.0), **now):
    found = np.zeros(len(tilings), np.int64)
    situation = Situation(goal_distance_m=math.hypot(*goal), **now)
    encoder = new_encoder(features, tilings, 0.2)
    encode(encoder, reading, situation, goal, load_functions(None, []), found)
    return found.tolist()


def bins(features, reading, **more):
    return [rows(features, [[index]], reading, **more)[0] for index in range(len(features))]


@pytest.mark.parametrize("beams", [60, 260, 720])
def test_sectors_are_angles_whatever_the_beam_count(beams):
    reading = scanned({10: 0.9, 350: 0.4, 100: 0.7, 200: 3.0}, beams=beams)
    assert bins(QUARTERS, reading) == [0, 1, 2, 2]


@pytest.mark.parametrize("degrees", [140, 180, 220])
def test_a_sector_wraps_round_behind(degrees):
    assert bins(QUARTERS, scanned({degrees: 0.4})) == [2, 2, 0, 2]


@pytest.mark.parametrize(
    ("mount", "expected"),
    [
        (Mount(), [2, 1, 2, 2]),
        (Mount(yaw_rad=math.pi / 2), [2, 2, 1, 2]),
        (Mount(yaw_rad=math.pi), [2, 2, 2, 1]),
        (Mount(upside_down=True), [2, 2, 2, 1]),
        (Mount(yaw_rad=math.pi / 2, upside_down=True), [1, 2, 2, 2]),
        (Mount(y_m=-0.2), [2, 0, 2, 2]),  # 0.4 m from the base
        (Mount(x_m=0.7), [1, 2, 2, 2]),  # at (0.7, 0.6), which is 41 degrees and 0.92 m
    ],
)
def test_sectors_lie_in_the_base_frame(mount, expected):
    assert bins(QUARTERS, scanned({90: 0.6}, mount)) == expected


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(-180, 180), st.integers(1, 360)), min_size=1, max_size=4),
    st.dictionaries(st.integers(0, 359), st.floats(0.15, 2.0), max_size=30),
)
def test_overlapping_sectors_hold_their_nearest_point(spans, returns):
    edges = [0.3333, 0.6666, 1.2345]
    sectors = [Feature("sector", edges, start, start + width) for start, width in spans]
    reading = scanned(returns, Mount(yaw_rad=math.radians(0.5)))  # no beam is on a border
    nearest = [
        min((r for at, r in returns.items() if (at + 0.5 - start) % 360 < width), default=9)
        for start, width in spans
    ]
    assert bins(sectors, reading) == np.searchsorted(edges, nearest).tolist()


def test_tilings_follow_each_other_and_their_last_feature_varies_fastest():
    features = [Feature("x", [0.0]), Feature("y", [1.0, 2.0]), Feature("last_action", [0.5, 1.5])]
    found = rows(features, [[0, 1, 2], [1], [2, 0]], scanned({}), x_m=4, y_m=1.5, last_action=2)
    assert found == [1 * 9 + 1 * 3 + 2, 18 + 1, 21 + 2 * 2 + 1]


def test_a_value_on_an_edge_belongs_to_the_bin_below():
    assert bins([Feature("x", [1.0, 2.0])], scanned({}), x_m=2.0) == [1]


def test_goal_clearance_is_the_free_travel_short_of_the_goal():
    clearance, reading = [Feature("goal_clearance", [0.79, 0.81])], scanned({90: 1.0})
    assert bins(clearance, reading, goal=(0.0, 2.0)) == [1]  # 1 m, less the robot's 0.2
    assert bins(clearance, reading, goal=(0.0, 0.5)) == [2]
    assert bins(clearance, reading, goal=(2.0, 0.0)) == [2]


def test_the_nearest_spot_is_the_foot_of_the_nearer_wall():
    left = {90 + off: 0.3 / math.cos(math.radians(off)) for off in range(-40, 41)}
    right = {270 + off: 0.31 / math.cos(math.radians(off)) for off in range(-40, 41)}
    reading = scanned(left | right)
    assert nearest_spot(reading) == pytest.approx((0.0, 0.3), abs=1e-9)
    add_point(reading, 0.25, 0.0)  # as the geofence does
    assert nearest_spot(reading) == pytest.approx((0.25, 0.0))


def test_a_state_space_too_large_is_refused_with_its_size():
    features = {f"f{n}": {"kind": "x", "edges": list(range(9))} for n in range(8)}
    with pytest.raises(InputError, match="100,000,000 states and 700,000,000 weights"):
        load_scenario("tb3_stage2", {"features": features})
