"""What the learner sees and believes, for RViz. Nothing is built while nobody subscribes.

Markers are in the odometry frame, which exists in simulation and on any robot.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from td_robot.base.jit import Floats
from td_robot.control.pilot import Pilot
from td_robot.nodes import shapes
from td_robot.sensing.reading import Frame, inverse, pose_of
from td_robot.tasks.grid import GridTask
from td_robot.tasks.lidar import LidarTask
from td_robot.worlds import grids

PERIOD_S = 0.2
VALUE_MAP_PERIOD_S = 1.0
TRAIL_POINTS = 300
MAX_DRAWN_CELLS = 900  # those nearest the robot; building more would hold up a tick
TELEPORT_M = 0.6
_DIRECTIONS = np.array([1j, 1, -1j, -1])  # up, right, down, left
_ARROW = np.array([-0.3, 0.3, 0.3, 0.1 + 0.15j, 0.3, 0.1 - 0.15j])
_KIND_COLOURS = {grids.WALL: shapes.GREY, grids.CLIFF: shapes.VERMILION, grids.GOAL: shapes.GREEN}


class Markers:
    """Points of the plane are complex numbers here, so that a product turns them."""

    def __init__(self, node: Node, pilot: Pilot) -> None:
        self._pilot, self._controller = pilot, pilot.controller
        self._publisher = node.create_publisher(MarkerArray, "~/markers", 1)
        self._trail: deque[complex] = deque(maxlen=TRAIL_POINTS)
        self._due_s = self._map_due_s = 0.0

    def publish(self, now_s: float) -> None:
        if now_s < self._due_s:
            return
        self._due_s = now_s + PERIOD_S
        if not (self._pilot.ticks and self._publisher.get_subscription_count()):
            return
        task = self._controller.task
        markers = [*self._robot(), self._fence()]
        if isinstance(task, LidarTask):
            markers += [self._goal(task), self._sectors(task), *self._arcs(task)]
        else:
            markers += self._moves(task)
            if now_s >= self._map_due_s:
                self._map_due_s = now_s + VALUE_MAP_PERIOD_S
                markers += self._value_map(task)
        self._publisher.publish(MarkerArray(markers=markers))

    @property
    def _frame(self) -> str:
        return self._pilot.bearings.odom_frame

    def _from_base(self, points: np.ndarray) -> Floats:
        return _placed(points, self._controller.reading.odom)

    def _from_world(self, points: np.ndarray) -> Floats:
        return _placed(points, inverse(self._controller.reading.placement))

    def _lines(
        self, name: str, points: Floats, colours: shapes.Colour | list[shapes.Colour], kind: int
    ) -> Marker:
        return shapes.many(self._frame, name, kind, (0.015, 0, 0), points.tolist(), colours, 0.03)

    def _robot(self) -> list[Marker]:
        odom, radius_m = self._controller.reading.odom, self._pilot.scene.settings.robot.radius_m
        here = complex(odom.x_m, odom.y_m)
        if self._trail and abs(here - self._trail[-1]) > TELEPORT_M:
            self._trail.clear()
        self._trail.append(here)
        trail = _placed(np.array([self._trail[0], *self._trail]), Frame(cos=1.0))
        nose = self._from_base(np.array([0, 1.6 * radius_m]))
        return [
            shapes.cylinder(self._frame, "robot", 0, here.real, here.imag, radius_m, shapes.BLUE),
            self._lines("heading", nose, shapes.BLACK, Marker.LINE_LIST),
            self._lines("trail", trail, shapes.BLUE, Marker.LINE_STRIP),
        ]

    def _fence(self) -> Marker:
        envelope = self._controller.safety.envelope
        ring = envelope.fence_m * np.exp(
            1j * np.linspace(0, math.tau, 73 if envelope.fence_m else 0)
        )
        points = self._from_world(complex(envelope.fence_x_m, envelope.fence_y_m) + ring)
        return self._lines("geofence", points, shapes.VERMILION, Marker.LINE_STRIP)

    def _goal(self, task: LidarTask) -> Marker:
        x_m, y_m = self._from_world(
            np.array([complex(task.errand.goal_x_m, task.errand.goal_y_m)])
        )[0]
        marker = shapes.cylinder(
            self._frame, "goal", 0, x_m, y_m, task.brief.goal_tolerance_m, (*shapes.GREEN[:3], 0.6)
        )
        marker.action = (
            Marker.ADD if task.errand.has_goal and not task.brief.wanders else Marker.DELETE
        )
        return marker

    def _sectors(self, task: LidarTask) -> Marker:
        """Each sector as a fan out to the far edge of its bin, darker for nearer bins."""
        corners: list[complex] = []
        colours: list[shapes.Colour] = []
        features = self._pilot.scene.settings.features.values()
        for feature, bin_number in zip(features, task.encoder.bins.tolist(), strict=False):
            if feature.from_deg is not None and feature.to_deg is not None:
                reach_m = [*feature.edges, 1.15 * feature.edges[-1]][bin_number]
                rim = reach_m * np.exp(
                    1j * np.radians(np.linspace(feature.from_deg, feature.to_deg, 7))
                )
                corners += [corner for i in range(6) for corner in (0j, rim[i], rim[i + 1])]
                colours += [shapes.ramp(bin_number / len(feature.edges), 0.4)] * 18
        points = self._from_base(np.array(corners, complex)).tolist()
        return shapes.many(
            self._frame, "sectors", Marker.TRIANGLE_LIST, (1, 1, 1), points, colours, 0.01
        )

    def _arcs(self, task: LidarTask) -> list[Marker]:
        """Where each action leads in a second and a half. A turn on the spot circles the robot."""
        times_s, paths = np.linspace(0.0, 1.5, 7), []
        for linear, angular in task.actions.tolist():
            turned = np.exp(1j * angular * times_s)
            arc = linear * (turned - 1) / (1j * angular) if angular else linear * times_s + 0j
            paths.append(arc if linear else 1.3 * task.brief.radius_m * turned)
        return self._action_values(task, [self._from_base(path) for path in paths])

    def _moves(self, task: GridTask) -> list[Marker]:
        middle = self._centres(task, np.array([task.cells.walk.cell]))
        reach = task.layout.cell_size_m * np.array([0.3, 0.8])
        return self._action_values(
            task, [self._from_world(middle + way * reach) for way in _DIRECTIONS]
        )

    def _action_values(self, task: GridTask | LidarTask, paths: list[Floats]) -> list[Marker]:
        values = self._controller.learner.agent.q[task.features].sum(axis=0)
        segments = [np.repeat(path, 2, axis=0)[1:-1] for path in paths]
        colours = [
            shapes.ramp(share)
            for share, part in zip(_shares(values), segments, strict=True)
            for _ in part
        ]
        labels = [
            shapes.text(
                self._frame, "action_labels", action, path[-1, 0], path[-1, 1], f"{value:.3g}"
            )
            for action, (path, value) in enumerate(zip(paths, values, strict=True))
        ]
        return [
            self._lines("action_values", np.vstack(segments), colours, Marker.LINE_LIST),
            *labels,
        ]

    def _value_map(self, task: GridTask) -> list[Marker]:
        agent, layout = self._controller.learner.agent, task.layout
        reach = (
            MAX_DRAWN_CELLS if len(agent.q) <= MAX_DRAWN_CELLS else math.isqrt(MAX_DRAWN_CELLS) // 2
        )
        rows, columns = (
            np.arange(max(at - reach, 0), min(at + reach, count))
            for at, count in zip(
                divmod(task.trip.here, layout.columns), (layout.rows, layout.columns), strict=True
            )
        )
        cells = (rows[:, None] * layout.columns + columns).ravel()
        kinds = task.cells.kinds[cells]
        fixed, known = cells[kinds != grids.FLOOR], cells[agent.visits[cells].any(axis=1)]
        size_m = float(layout.cell_size_m)
        ways = _DIRECTIONS[agent.q[known].argmax(axis=1)]
        arrows = (self._centres(task, known)[:, None] + size_m * ways[:, None] * _ARROW).ravel()
        values = [shapes.ramp(share, 0.8) for share in _shares(agent.q[known].max(axis=1))]
        return [
            self._tiles(task, "world", fixed, [_KIND_COLOURS[k] for k in task.cells.kinds[fixed]]),
            self._tiles(task, "values", known, values),
            self._lines("policy", self._from_world(arrows), shapes.BLACK, Marker.LINE_LIST),
        ]

    def _tiles(
        self, task: GridTask, name: str, cells: np.ndarray, colours: list[shapes.Colour]
    ) -> Marker:
        """Cubes keep the axes of their marker, so this one's pose is that of the world."""
        side_m, centres = 0.96 * task.layout.cell_size_m, self._centres(task, cells)
        points = zip(centres.real, centres.imag, strict=True)
        marker = shapes.many(
            self._frame, name, Marker.CUBE_LIST, (side_m, side_m, 0.01), points, colours
        )
        x_m, y_m, yaw_rad = pose_of(inverse(self._controller.reading.placement))
        marker.pose.position.x, marker.pose.position.y = x_m, y_m
        marker.pose.orientation.z = math.sin(yaw_rad / 2)
        marker.pose.orientation.w = math.cos(yaw_rad / 2)
        return marker

    @staticmethod
    def _centres(task: GridTask, cells: np.ndarray) -> np.ndarray:
        layout = task.layout
        rows, columns = np.divmod(cells, layout.columns)
        offsets = columns + 0.5 - 1j * (rows + 0.5)
        return complex(layout.left_m, layout.top_m) + layout.cell_size_m * offsets


def _placed(points: np.ndarray, frame: Frame) -> Floats:
    moved = points * complex(frame.cos, frame.sin) + complex(frame.x_m, frame.y_m)
    return np.column_stack([moved.real, moved.imag])


def _shares(values: Floats) -> list[float]:
    """Each value's place between the least and the greatest."""
    if not len(values):
        return []
    return list((values - values.min()) / (np.ptp(values) or 1.0))
