"""Rays on occupancy maps: their speed and their accuracy."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

import numba
import numpy as np
from measuring import Failed, Row, median, row, scaled
from peer_venvs import peer_rate
from scipy import ndimage

from td_robot.sim.rays import cast_rays, new_rays
from td_robot.worlds.geometry import cell_geometry

SIDE_CELLS, CELL_M, POSES, CHECKED_POSES = 384, 0.05, 1000, 20
ANGLES_RAD = np.linspace(0.0, math.tau, 360, endpoint=False)


def rays() -> Iterator[Row]:
    """Rays a second on maps of 384 × 384 cells, in scans of 360 beams from 1,000 poses.

    Ours are cast from a compiled loop, as the simulator does; CDDT gets one Python call a scan.
    Accuracy is judged by intersecting each ray with every solid cell.
    """
    random, rounds = np.random.default_rng(0), scaled(40)
    nine = [(x, y, 0.15) for x in (-1.1, 0, 1.1) for y in (-1.1, 0, 1.1)]
    forty = random.uniform((-8.5, -8.5, 0.15), (8.5, 8.5, 0.5), (40, 3))
    for name, solid, reach_m in (("Arena", _map(2.5, nine), 3.5), ("Hall", _map(9.5, forty), 12.0)):
        # Poses and ranges are in cells.
        roomy = np.argwhere(ndimage.distance_transform_edt(~solid) > 4)[:, ::-1]
        poses = random.uniform(0, (1, 1, math.tau), (POSES, 3))
        poses[:, :2] += random.choice(roomy, POSES)
        reach, ranges = reach_m / CELL_M, np.zeros((POSES, len(ANGLES_RAD)))
        ours = _our_rate(solid, poses, reach, ranges, rounds)
        np.savez("scene.npz", solid=solid, poses=poses, angles=ANGLES_RAD, reach=reach)
        job = {"scene": "scene.npz", "ranges": "cddt.npy", "rounds": rounds}
        cddt = peer_rate("rays_cddt", "range_libc", **job)
        yield row(name, ours, "range_libc CDDT", cddt, at_least=2)
        exact = np.minimum([_exact_scan(solid, pose) for pose in poses[:CHECKED_POSES]], reach)
        work = f"{name}, % within one cell"
        yield row(work, _percent_near(ranges, exact, reach), at_least=99)
        if not isinstance(cddt, Failed):
            theirs = _percent_near(np.load("cddt.npy"), exact, reach)
            yield row(work, _percent_near(ranges, exact, reach), "range_libc CDDT", theirs)


def _map(half_side_m, pillars_m):
    y_m, x_m = (np.indices((SIDE_CELLS, SIDE_CELLS)) + 0.5 - SIDE_CELLS / 2) * CELL_M
    pillars = [np.hypot(x_m - x, y_m - y) < radius for x, y, radius in pillars_m]
    return np.any([abs(x_m) > half_side_m, abs(y_m) > half_side_m, *pillars], axis=0)


def _our_rate(solid, poses, reach, ranges, rounds):
    arguments = cell_geometry(solid, 1.0, 0.0, 0.0), new_rays(ANGLES_RAD), poses, reach, ranges

    def rate():
        began_s = time.perf_counter()
        for _ in range(rounds):
            _cast_from_each(*arguments)
        return ranges.size * rounds / (time.perf_counter() - began_s)

    _cast_from_each(*arguments)
    return median(rate)


@numba.njit(_nrt=False, error_model="numpy")
def _cast_from_each(geometry, beams, poses, reach, ranges):
    for pose in range(len(poses)):
        x, y, yaw = poses[pose, 0], poses[pose, 1], poses[pose, 2]
        cast_rays(geometry, beams, x, y, math.cos(yaw), math.sin(yaw), reach, ranges[pose])


def _exact_scan(solid, pose):
    corners = np.argwhere(solid & ndimage.binary_dilation(~solid))[:, ::-1] - pose[:2]
    ways = np.array([np.cos(ANGLES_RAD + pose[2]), np.sin(ANGLES_RAD + pose[2])])[:, :, np.newaxis]
    near, far = corners.T[:, np.newaxis] / ways, (corners.T[:, np.newaxis] + 1) / ways
    enters, leaves = np.minimum(near, far).max(axis=0), np.maximum(near, far).min(axis=0)
    return np.where((enters > 0) & (enters <= leaves), enters, np.inf).min(axis=1)


def _percent_near(ranges, exact, reach):
    return 100 * np.mean(abs(np.minimum(ranges[: len(exact)], reach) - exact) <= 1)
