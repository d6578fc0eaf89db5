"""`Odometry` and `LaserScan` messages into a reading.

Messages are read by field name, so they may come from rclpy or from a bag.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from td_robot.sensing.reading import (
    Frame,
    Mount,
    Reading,
    ScanLayout,
    compose,
    inverse,
    set_layout,
    set_odometry,
)

# A scan is cut short if it has less than this share of the beams that its own angles call for,
COMPLETE_SHARE = 0.9
# or if it spans less than this share of the widest scan so far.
USUAL_SPAN_SHARE = 0.5


def stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def load_odometry(reading: Reading, message: Any) -> None:
    at, turn, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
    orientation, velocity = (turn.x, turn.y, turn.z, turn.w), (twist.linear.x, twist.angular.z)
    set_odometry(reading, stamp_ns(message), (at.x, at.y), orientation, velocity)


class ScanLoader:
    """Loads scans, whose layout may change from one to the next. Load odometry first."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._laid_out: tuple[ScanLayout, Mount] | None = None
        self._widest_rad = 0.0
        self._last_whole: tuple[float, float, float, float] | None = None

    def load(self, message: Any, mount: Mount) -> None:
        """One scan that is cut short is bridged with the one before. A second is unusable."""
        reading, odom = self._reading, self._reading.odom
        reading.motion.stamp_ns = stamp_ns(message)
        layout = ScanLayout(
            len(message.ranges),
            message.angle_min,
            message.angle_increment,
            message.range_min,
            message.range_max,
        )
        if self._is_cut_short(layout, message.angle_max):
            reading.sight.carried = self._last_whole is not None
            if self._last_whole is not None:
                self._carry_points(*self._last_whole)
            else:
                self._lay_out(layout._replace(beams=0), mount)
            self._last_whole = None
            return
        reading.sight.carried = False
        self._lay_out(layout, mount)
        beams = reading.lidar.beams
        reading.ranges[:beams] = np.asarray(message.ranges)[:beams]
        self._last_whole = odom.x_m, odom.y_m, odom.cos, odom.sin

    def forget(self) -> None:
        """The last scan is too old to stand in for the next."""
        self._last_whole = None

    def _is_cut_short(self, layout: ScanLayout, angle_max_rad: float) -> bool:
        span_rad = abs(layout.beams * layout.angle_increment_rad)
        if span_rad < 7.0:
            self._widest_rad = max(self._widest_rad, span_rad)
        promised_rad = abs(angle_max_rad - layout.angle_min_rad)
        return span_rad < max(COMPLETE_SHARE * promised_rad, USUAL_SPAN_SHARE * self._widest_rad)

    def _lay_out(self, layout: ScanLayout, mount: Mount) -> None:
        if (layout, mount) != self._laid_out:
            self._laid_out = layout, mount
            set_layout(self._reading, layout, mount)

    def _carry_points(self, x_m: float, y_m: float, cos: float, sin: float) -> None:
        reading, shift = self._reading, Frame()
        compose(inverse(reading.odom), Frame(x_m=x_m, y_m=y_m, cos=cos, sin=sin), shift)
        points = (reading.xs + 1j * reading.ys)[: reading.sight.points]
        points = points * complex(shift.cos, shift.sin) + complex(shift.x_m, shift.y_m)
        count = len(points)
        reading.xs[:count], reading.ys[:count] = points.real, points.imag
        reading.squares[:count] = np.abs(points) ** 2
