"""Real time: which scans call for a tick, and when the sensors count as stale."""

from __future__ import annotations

import math

from td_robot.safety import reasons


class Stream:
    """A sensor's stamps, and when they came. A repeated stamp is no sign of life."""

    def __init__(self) -> None:
        self.stamp_ns: int | None = None
        self.interval_ns = 0
        self.first_s = math.inf
        self.latest_s = -math.inf

    def arrive(self, stamp_ns: int, now_s: float) -> bool:
        if stamp_ns == self.stamp_ns:
            return False
        self.interval_ns = 0 if self.stamp_ns is None else stamp_ns - self.stamp_ns
        self.stamp_ns, self.first_s, self.latest_s = stamp_ns, min(self.first_s, now_s), now_s
        return True


class Pacer:
    """Stamps are in the robot's clock, `now_s` in a steady one. The two are never compared."""

    def __init__(self, period_ns: int, timeout_s: float) -> None:
        self.scan, self.odom = Stream(), Stream()
        self.slowdown = 1.0  # of a simulation that runs slower than the wall clock
        self._period_ns, self._timeout_s = period_ns, timeout_s
        self._due_ns: int | None = None
        self._usual_lag_ns: int | None = None

    def is_due(self) -> bool:
        """Whether the newest scan is the one nearest to the next control instant."""
        stamp_ns, period_ns = self.scan.stamp_ns or 0, self._period_ns
        if self._due_ns is None or self.scan.interval_ns < 0:
            self._due_ns = stamp_ns
        if stamp_ns + self.scan.interval_ns // 2 < self._due_ns:
            return False
        self._due_ns = max(self._due_ns + period_ns, stamp_ns + period_ns * 3 // 4)
        return True

    def staleness(self, now_s: float) -> int:
        """CLEAR, STALE_SCAN or STALE_ODOMETRY."""
        timeout_s = self._timeout_s * self.slowdown
        if self.odom.stamp_ns is None or now_s - self.odom.latest_s > timeout_s:
            return reasons.STALE_ODOMETRY
        if self.scan.stamp_ns is None or now_s - self.scan.latest_s > timeout_s:
            return reasons.STALE_SCAN
        return reasons.CLEAR

    def lag(self) -> int:
        """At a scan's arrival: whether one sensor keeps coming, but has fallen behind the other."""
        lag_ns = (self.odom.stamp_ns or 0) - (self.scan.stamp_ns or 0)
        if self._usual_lag_ns is None:
            self._usual_lag_ns = lag_ns
        excess_s = (lag_ns - self._usual_lag_ns) * 1e-9
        if abs(excess_s) > 2 * self._timeout_s:
            return reasons.STALE_SCAN if excess_s > 0 else reasons.STALE_ODOMETRY
        # The sensors may be on two computers, whose clocks drift apart.
        self._usual_lag_ns += (lag_ns - self._usual_lag_ns) // 100
        return reasons.CLEAR

    def restart(self) -> None:
        self._due_ns = self._usual_lag_ns = None

    def robot_time_ns(self, now_s: float) -> int:
        """The present in the robot's clock, or 0 before any odometry."""
        if self.odom.stamp_ns is None:
            return 0
        return self.odom.stamp_ns + round((now_s - self.odom.latest_s) / self.slowdown * 1e9)
