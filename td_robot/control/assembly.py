"""From a scene to the records and arrays that the tick works on."""

from __future__ import annotations

import math

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.streams import Stream, new_stream
from td_robot.control.scene import Scene
from td_robot.control.tick import Controller
from td_robot.learning import schedules
from td_robot.learning.agent import new_agent
from td_robot.learning.learner import Learner, new_learner
from td_robot.safety.filter import Envelope, Filter, Verdict
from td_robot.sensing.reading import Frame, Mount, new_reading
from td_robot.settings.learning import Schedule
from td_robot.settings.schema import Settings
from td_robot.tasks import lidar
from td_robot.tasks.cells import MOVES, Cells, new_cells
from td_robot.tasks.course import Course
from td_robot.tasks.features import Feature, new_encoder, tiling_sizes
from td_robot.tasks.grid import new_grid_task
from td_robot.tasks.places import new_places
from td_robot.tasks.plugins import Situation, load_functions
from td_robot.tasks.steering import Steering
from td_robot.worlds import grids

LIDAR_EPISODE_STEPS = 300
MAP_GOAL_PATH_M = 3.0
MIN_GRID_EPISODES = 300
RECOVERY_ROOM_M = 0.03
# A robot that stops on the tolerance's very edge is outside it after the least drift.
DRIVING_AIM = 0.4
_SHAPES = {"linear": schedules.LINEAR, "exponential": schedules.EXPONENTIAL}


def new_controller(scene: Scene, use: str = "", real_time: bool = False) -> Controller:
    """A controller for a scene. `use` tells apart the random streams of one seed."""
    settings = scene.settings
    stream = new_stream(settings.run.seed, f"{use}task")
    if settings.task.kind == "gym":
        raise InputError(f"{scene.scenario.name} has no robot to drive; use `td-robot train`")
    if settings.task.kind == "grid":
        task = new_grid_task(scene.grid, scene_cells(scene, stream), _steering(settings))
        learner = scene_learner(scene, scene.grid.kinds.size, len(MOVES), use=use)
        return Controller(new_reading(settings.lidar.own_body_m), task, learner, _filter(settings))
    rows, tilings = tiling_rows(settings), len(settings.tiling_names)
    learner = scene_learner(scene, sum(rows), len(settings.actions), tilings, use)
    reading = new_reading(settings.lidar.own_body_m)
    return Controller(reading, _lidar_task(scene, stream, real_time), learner, _filter(settings))


def scene_learner(
    scene: Scene, rows: int, actions: int, tilings: int = 1, use: str = ""
) -> Learner:
    """The learner that the settings describe, with the weights of the scene's policy, if any."""
    settings = scene.settings
    learning, exploration = settings.learning, settings.exploration
    drives = settings.run.mode == "drive"
    agent = new_agent(
        rows,
        actions,
        new_stream(settings.run.seed, f"{use}agent"),
        tilings=tilings,
        algorithm=learning.algorithm,
        gamma=learning.gamma,
        lambda_=learning.lambda_,
        trace=learning.trace,
        initial_value=exploration.initial_value,
        trace_cutoff=learning.trace_cutoff,
        visit_power=learning.alpha.visit_power,
        bonus=0.0 if drives else exploration.bonus,
        softmax=exploration.strategy == "softmax" and not drives,
        frozen=drives,
        wary=settings.run.mode == "watch",
    )
    if policy := scene.policy:
        if policy.q.shape != agent.q.shape:
            raise InputError(
                f"{policy.path} holds {policy.q.shape} weights, but its features and actions "
                f"need {agent.q.shape}; train a new policy"
            )
        agent.q[:], agent.visits[:] = policy.q, policy.visits
    return new_learner(
        agent,
        _schedule(learning.alpha),
        schedules.constant(0.0) if drives else _schedule(exploration.epsilon),
        _schedule(exploration.temperature),
        planning_steps=0 if drives else learning.planning_steps,
        steps=settings.run.steps,
        episodes=settings.run.episodes or (None if drives else _usual_episodes(scene)),
        episode_steps=episode_step_limit(scene),
    )


def scene_cells(scene: Scene, stream: Stream) -> Cells:
    reward, slip = scene.settings.reward, scene.settings.task.slip
    return new_cells(
        scene.grid, stream, slip=slip, step=reward.step, goal=reward.goal, cliff=reward.cliff
    )


def episode_step_limit(scene: Scene) -> int | None:
    task = scene.settings.task
    if task.max_steps or task.kind == "gym":
        return task.max_steps
    return max(1_000, 10 * _open_cells(scene)) if task.kind == "grid" else LIDAR_EPISODE_STEPS


def goal_path_limit_m(scene: Scene) -> float:
    """How far by path a drawn goal may be, or 0 for anywhere."""
    task = scene.settings.task
    if task.kind != "goal" or task.goal:
        return 0.0
    if task.max_goal_path_m is None:
        return MAP_GOAL_PATH_M if scene.world.kind == "map" else 0.0
    return task.max_goal_path_m


def tiling_rows(settings: Settings) -> list[int]:
    """How many rows of `q` each tiling has."""
    return tiling_sizes(*_features(settings))


def profile_mount(settings: Settings) -> Mount:
    mounting = settings.lidar
    return Mount(mounting.x_m, mounting.y_m, math.radians(mounting.yaw_deg), mounting.upside_down)


def _open_cells(scene: Scene) -> int:
    return int((scene.grid.kinds != grids.WALL).sum())


def _usual_episodes(scene: Scene) -> int | None:
    if scene.settings.run.steps:
        return None
    cells = _open_cells(scene) if scene.settings.task.kind == "grid" else 0
    return max(MIN_GRID_EPISODES, 6 * cells)


def _schedule(schedule: Schedule) -> schedules.Schedule:
    shape = _SHAPES.get(schedule.shape, schedules.INVERSE)
    return schedules.Schedule(
        curve=shape, start=schedule.start, end=schedule.end, over=schedule.over
    )


def _limits(settings: Settings) -> dict[str, float]:
    robot = settings.robot
    return {
        "max_linear_m_s": robot.max_linear_m_s,
        "max_angular_rad_s": robot.max_angular_rad_s,
        "linear_accel_m_s2": robot.linear_accel_m_s2,
        "angular_accel_rad_s2": robot.angular_accel_rad_s2,
    }


def _steering(settings: Settings) -> Steering:
    return Steering(**_limits(settings), delay_s=settings.period_s + settings.safety.reaction_s / 2)


def _filter(settings: Settings) -> Filter:
    envelope = Envelope(
        **_limits(settings),
        avoids_obstacles=settings.safety.avoid_obstacles,
        may_reverse=settings.robot.may_reverse,
        keep_clear_m=settings.keep_clear_m,
        period_s=settings.period_s,
        delay_s=settings.period_s + settings.safety.reaction_s,
        max_gap_ns=round(1e9 * max(settings.sensor_timeout_s - 0.02, 1.75 * settings.period_s)),
    )
    return Filter(envelope, Verdict(), Frame())


def _function_names(settings: Settings) -> list[str]:
    names = [feature.function for feature in settings.features.values()]
    return [name for name in dict.fromkeys(names) if name]


def _features(settings: Settings) -> tuple[list[Feature], list[list[int]]]:
    names, functions = list(settings.features), _function_names(settings)
    features = [
        Feature(
            feature.kind,
            settings.edges(name),
            feature.from_deg or 0.0,
            feature.to_deg or 0.0,
            functions.index(feature.function) if feature.function else 0,
        )
        for name, feature in settings.features.items()
    ]
    return features, [[names.index(name) for name in tiling] for tiling in settings.tiling_names]


def _lidar_task(scene: Scene, stream: Stream, real_time: bool) -> lidar.LidarTask:
    settings = scene.settings
    task, reward, wanders = settings.task, settings.reward, settings.task.kind == "wander"
    functions = _function_names(settings)
    # Driving needs no reward, so a policy drives without the file that shaped its rewards.
    rewarded = bool(reward.function and (task.plugin or settings.run.mode != "drive"))
    brief = lidar.Brief(
        wanders=wanders,
        draws_goals=True,
        goal_tolerance_m=task.goal_tolerance_m,
        aim_m=task.goal_tolerance_m * (DRIVING_AIM if settings.run.mode == "drive" else 1.0),
        radius_m=settings.radius_m,
        contact_m=settings.radius_m,
        clear_m=settings.keep_clear_m + RECOVERY_ROOM_M,
        trail_share=min(settings.period_s / lidar.TRAIL_S, 1.0),
    )
    rewards = lidar.Rewards(
        **reward.dict(exclude={"cliff", "function"}), function=len(functions) if rewarded else -1
    )
    places = new_places(
        scene.world,
        stream,
        start=task.start,
        goal=task.goal,
        radius_m=settings.radius_m,
        passage_m=settings.keep_clear_m,
        start_clearance_m=max(task.start_clearance_m, settings.keep_clear_m),
        min_m=0.0 if wanders else task.min_goal_distance_m,
        max_m=goal_path_limit_m(scene),
        by_path=not real_time,  # measuring paths would take a robot without numba minutes
    )
    return lidar.LidarTask(
        Course(),
        np.zeros(len(settings.tiling_names), np.int64),
        brief,
        rewards,
        lidar.Errand(),
        Situation(),
        _steering(settings),
        np.array(settings.actions, np.float64),
        new_encoder(*_features(settings), settings.keep_clear_m),
        places,
        load_functions(task.plugin, functions + [reward.function] * rewarded),
        stream,
    )
