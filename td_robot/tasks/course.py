"""What every task shares: its answer to a reading, and its requests to be placed."""

from __future__ import annotations

from td_robot.base.jit import inlined
from td_robot.base.planar import length
from td_robot.base.records import Record
from td_robot.sensing.reading import Frame

PLACED_WITHIN_M = 0.05

# Whether a decision is due, the reward since the last one, and the episode's outcome.
Percept = tuple[bool, float, int]


class Course(Record):
    teleports: bool  # the robot is placed at each start; otherwise it has to drive
    placing: bool  # a reset request is open
    requested: bool  # ... and has gone out
    x_m: float
    y_m: float
    yaw_rad: float


@inlined
def request_placement(course: Course, x_m: float, y_m: float, yaw_rad: float) -> None:
    course.placing, course.requested = True, False
    course.x_m, course.y_m, course.yaw_rad = x_m, y_m, yaw_rad


@inlined
def awaits_placement(course: Course, pose: Frame) -> bool:
    """Close the reset request once odometry shows that it was met."""
    if course.placing and course.requested:
        course.placing = length(pose.x_m - course.x_m, pose.y_m - course.y_m) > PLACED_WITHIN_M
    return course.placing
