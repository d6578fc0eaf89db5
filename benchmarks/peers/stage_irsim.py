"""irsim-x, headless: a robot circles in stage 2 and reads its lidar. Nothing learns."""

import json
import math
import tempfile

import irsim
import numpy as np
from job import JOB, report

MIDDLE_M, SIDE_M = 2.35, 4.7
CORNERS = [[0, 0], [SIDE_M, 0], [SIDE_M, SIDE_M], [0, SIDE_M], [0, 0]]
SPAN_RAD = math.tau * (1 - 1 / JOB["beams"])  # a whole turn would be wrapped to none
LIDAR = {"name": "lidar2d", "number": JOB["beams"], "angle_range": SPAN_RAD, "range_max": 3.5}
ROBOT = {
    "kinematics": {"name": "diff"},
    "shape": {"name": "circle", "radius": 0.105},
    "state": [MIDDLE_M, MIDDLE_M - 0.5, 0],
    "goal": [0.3, 0.3, 0],
    "sensors": [LIDAR],
}
WALLS = {"shape": {"name": "linestring", "vertices": CORNERS}, "state": [0, 0, 0]}
PILLARS = [
    {"shape": {"name": "circle", "radius": 0.15}, "state": [MIDDLE_M + x, MIDDLE_M + y, 0]}
    for x in (-1, 1)
    for y in (-1, 1)
]


def drive(steps):
    velocity = np.array([[0.2], [0.4]])
    for _ in range(steps):
        world.step(velocity)
        scan = world.get_lidar_scan()
    assert not world.robot.collision and len(scan["ranges"]) == JOB["beams"]
    assert min(scan["ranges"]) < MIDDLE_M < max(scan["ranges"])


with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
    size = {"width": SIDE_M, "height": SIDE_M, "step_time": 0.2}
    json.dump({"world": size, "robot": [ROBOT], "obstacle": [WALLS, *PILLARS]}, file)
    file.flush()
    world = irsim.make(file.name, display=False, disable_all_plot=True, log_level="ERROR")
drive(20)
report(JOB["steps"], lambda: drive(JOB["steps"]))
