"""The lidar tasks: reach a goal, or wander. Each tick is one decision.

Wandering is progress away from a point that trails the robot, so circling earns next to nothing.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from td_robot.base.jit import Floats, Ints, inlined, unsigned
from td_robot.base.outcomes import COLLISION, GOAL, RUNNING
from td_robot.base.planar import bearing, length
from td_robot.base.records import Record
from td_robot.base.streams import Stream, between
from td_robot.sensing.reading import Reading, into, out_of
from td_robot.sensing.scan import is_touching, nearest_spot
from td_robot.tasks import plugins
from td_robot.tasks.course import Course, Percept, awaits_placement, request_placement
from td_robot.tasks.features import Encoder, encode, note_nearest
from td_robot.tasks.places import Places, draw_goal, draw_start_and_goal
from td_robot.tasks.plugins import Functions, Situation
from td_robot.tasks.steering import Steering, steer

IDLE, RECOVERING, DRIVING = range(3)
TRAIL_S = 5.0  # the time constant of the point that trails a wanderer
RECOVERY_TICKS = 50
CLOSING_S = 0.5  # the time constant that smooths the closing speed
SAME_SPOT_M = 0.25  # a nearest spot that jumps further belongs to another obstacle


class Brief(Record):
    wanders: bool
    draws_goals: bool  # otherwise it waits to be given one
    goal_tolerance_m: float
    aim_m: float  # within the tolerance, go on to this distance for as long as the goal nears
    radius_m: float
    contact_m: float  # the radius, or 0 while ground truth is the judge
    clear_m: float  # a recovery ends this far from everything
    trail_share: float


class Rewards(Record):
    goal: float
    collision: float
    step: float
    progress: float
    proximity: float
    proximity_m: float
    blocked: float
    swerve: float
    function: int  # its place among the plugin's functions, or -1


class Errand(Record):
    phase: int
    has_goal: bool
    goal_given: bool
    goal_x_m: float
    goal_y_m: float
    recovery_ticks: int
    swerve_rad_s: float  # how much the latest action changed the turn rate
    spot_stamp_ns: int  # the nearest spot at the tick before, in the odometry frame
    spot_x_m: float
    spot_y_m: float
    closing_m_s: float


class LidarTask(NamedTuple):
    course: Course
    features: Ints
    brief: Brief
    rewards: Rewards
    errand: Errand
    now: Situation
    steering: Steering
    actions: Floats  # rows of linear and angular velocity
    encoder: Encoder
    places: Places
    functions: Functions
    stream: Stream


@inlined
def sense(task: LidarTask, reading: Reading, blocked: float) -> Percept:
    errand, now, pose = task.errand, task.now, reading.pose
    if awaits_placement(task.course, pose):
        return False, 0.0, RUNNING
    if errand.phase != DRIVING and not _sets_off(task, reading):
        return False, 0.0, RUNNING
    ahead_m, left_m = into(pose, errand.goal_x_m, errand.goal_y_m)
    distance_m = length(ahead_m, left_m)
    now.progress_m = now.goal_distance_m - distance_m
    if task.brief.wanders:
        now.progress_m = -now.progress_m
        errand.goal_x_m += task.brief.trail_share * (pose.x_m - errand.goal_x_m)
        errand.goal_y_m += task.brief.trail_share * (pose.y_m - errand.goal_y_m)
        distance_m *= 1.0 - task.brief.trail_share
    now.x_m, now.y_m = pose.x_m, pose.y_m
    now.goal_distance_m, now.goal_bearing_rad = distance_m, bearing(ahead_m, left_m)
    now.linear_m_s, now.angular_rad_s = reading.motion.linear_m_s, reading.motion.angular_rad_s
    now.nearest_m, now.blocked = reading.sight.nearest_m, blocked
    now.touching = is_touching(reading, task.brief.contact_m)
    now.reached = not task.brief.wanders and (_has_arrived(task) or reading.motion.arrived)
    if task.encoder.reach.follows_nearest:
        _follow_nearest(task, reading)
    encode(task.encoder, reading, now, (ahead_m, left_m), task.functions, task.features)
    outcome = COLLISION if now.touching else GOAL if now.reached else RUNNING
    return True, _reward(task, reading), outcome


@inlined
def begin(task: LidarTask, action: int, reading: Reading) -> None:
    if action >= 0:
        before = task.actions[unsigned(task.now.last_action), 1]
        task.errand.swerve_rad_s = abs(task.actions[unsigned(action), 1] - before)
        task.now.last_action = action
    else:
        restart(task, reading)


@inlined
def act(task: LidarTask, reading: Reading) -> tuple[float, float]:
    if task.errand.phase == DRIVING:
        action = unsigned(task.now.last_action)
        return task.actions[action, 0], task.actions[action, 1]
    if task.errand.phase == RECOVERING:
        return _escape(task, reading)
    return 0.0, 0.0


@inlined
def restart(task: LidarTask, reading: Reading) -> None:
    """Prepare the next episode. A given goal outlasts a contact, and nothing else."""
    errand, brief, places = task.errand, task.brief, task.places
    errand.goal_given = errand.has_goal = errand.goal_given and task.now.touching
    errand.phase, errand.recovery_ticks = IDLE, 0
    if task.course.teleports and brief.draws_goals and not errand.has_goal:
        start, goal = draw_start_and_goal(places, task.stream)
        yaw_rad = between(task.stream, -math.pi, math.pi)
        request_placement(task.course, places.starts[start, 0], places.starts[start, 1], yaw_rad)
        _take_goal(task, goal)
    elif task.now.touching:
        errand.phase = RECOVERING
    task.now.touching = False


def give_goal(task: LidarTask, x_m: float, y_m: float) -> None:
    """Head for a point of the world from the next tick on."""
    errand = task.errand
    errand.has_goal = errand.goal_given = True
    errand.goal_x_m, errand.goal_y_m = x_m, y_m
    if errand.phase == DRIVING:
        errand.phase = IDLE


@inlined
def _has_arrived(task: LidarTask) -> bool:
    brief, now = task.brief, task.now
    return now.goal_distance_m <= (brief.aim_m if now.progress_m > 0.0 else brief.goal_tolerance_m)


@inlined
def _take_goal(task: LidarTask, goal: int) -> None:
    task.errand.has_goal = True
    task.errand.goal_x_m, task.errand.goal_y_m = (
        task.places.goals[goal, 0],
        task.places.goals[goal, 1],
    )


@inlined
def _sets_off(task: LidarTask, reading: Reading) -> bool:
    """Begin an episode, if the robot is clear and has a goal."""
    errand, brief, pose = task.errand, task.brief, reading.pose
    if errand.phase == RECOVERING:
        errand.recovery_ticks += 1
        gives_up = errand.recovery_ticks > RECOVERY_TICKS
        if is_touching(reading, brief.contact_m if gives_up else brief.clear_m):
            return False
        errand.phase = IDLE
    if brief.wanders:
        errand.goal_x_m, errand.goal_y_m = pose.x_m, pose.y_m
    elif not errand.has_goal:
        goal = draw_goal(task.places, task.stream, pose.x_m, pose.y_m) if brief.draws_goals else -1
        if goal < 0:
            return False
        _take_goal(task, goal)
    errand.phase, errand.spot_stamp_ns = DRIVING, 0
    task.now.last_action = 0
    return True


@inlined
def _follow_nearest(task: LidarTask, reading: Reading) -> None:
    """Find how fast the nearest obstacle closes in by its own motion, whatever the robot's."""
    errand, stamp_ns = task.errand, reading.motion.stamp_ns
    x_m, y_m = nearest_spot(reading)
    old_x_m, old_y_m = into(reading.odom, errand.spot_x_m, errand.spot_y_m)
    elapsed_s = (stamp_ns - errand.spot_stamp_ns) * 1e-9
    follows = errand.spot_stamp_ns != 0 and elapsed_s > 0.0
    if follows and length(x_m - old_x_m, y_m - old_y_m) < SAME_SPOT_M:
        gained_m = length(old_x_m, old_y_m) - length(x_m, y_m)
        errand.closing_m_s = (CLOSING_S * errand.closing_m_s + gained_m) / (CLOSING_S + elapsed_s)
    else:
        errand.closing_m_s = 0.0
    errand.spot_x_m, errand.spot_y_m = out_of(reading.odom, x_m, y_m)
    errand.spot_stamp_ns = stamp_ns
    note_nearest(task.encoder, bearing(x_m, y_m), errand.closing_m_s)


@inlined
def _escape(task: LidarTask, reading: Reading) -> tuple[float, float]:
    """Turn away from what is near, and edge forwards."""
    away_x, away_y = 0.0, 0.0
    for point in range(reading.sight.points):
        depth_m = task.brief.clear_m - math.sqrt(reading.squares[point])
        if depth_m > 0.0:
            away_x -= depth_m * reading.xs[point]
            away_y -= depth_m * reading.ys[point]
    scale = 0.05 / max(length(away_x, away_y), 1e-12)
    return steer(task.steering, scale * away_x, scale * away_y)


@inlined
def _reward(task: LidarTask, reading: Reading) -> float:
    rewards, now = task.rewards, task.now
    if now.touching:
        now.reward = rewards.collision
    elif now.reached:
        now.reward = rewards.goal
    else:
        span_m = max(rewards.proximity_m - task.brief.radius_m, 1e-9)
        closeness = min(max(rewards.proximity_m - now.nearest_m, 0.0) / span_m, 1.0)
        now.reward = (
            rewards.step
            + rewards.progress * now.progress_m
            + rewards.proximity * closeness
            + rewards.blocked * now.blocked
            + rewards.swerve * task.errand.swerve_rad_s
        )
    if rewards.function >= 0:
        points = reading.sight.points
        xs, ys = reading.xs[:points], reading.ys[:points]
        return plugins.call(task.functions, rewards.function, now, xs, ys)
    return now.reward
