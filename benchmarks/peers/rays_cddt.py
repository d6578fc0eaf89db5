"""range_libc's CDDT, with one call for each scan. It works in cells."""

import numpy as np
import range_libc
from job import JOB, report

with np.load(JOB["scene"]) as scene:
    solid, poses, angles, reach = (scene[name] for name in ("solid", "poses", "angles", "reach"))
caster = range_libc.PyCDDTCast(range_libc.PyOMap(solid), float(reach), len(angles))
rays = np.repeat(poses[:, np.newaxis], len(angles), axis=1).astype(np.float32)
rays[:, :, 2] += angles
ranges = np.zeros(rays.shape[:2], np.float32)


def cast():
    for _ in range(JOB["rounds"]):
        for scan, row in zip(rays, ranges, strict=True):
            caster.calc_range_many(scan, row)


report(ranges.size * JOB["rounds"], cast)
np.save(JOB["ranges"], ranges)
