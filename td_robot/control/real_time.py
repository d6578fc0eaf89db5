"""A pilot in real time: sensors drive the ticks, and a steady clock notices their silence."""

from __future__ import annotations

from typing import Any

from td_robot.control.pacing import Pacer
from td_robot.control.pilot import Pilot
from td_robot.safety import reasons
from td_robot.sensing.messages import stamp_ns
from td_robot.sensing.signature import signature_of


class RealTime:
    """`settle_s` is how long the first readings wait for a latched `estop` and for TF."""

    def __init__(self, pilot: Pilot, settle_s: float = 0.0) -> None:
        settings = pilot.scene.settings
        self.pilot, self._settle_s = pilot, settle_s
        self.pacer = Pacer(settings.period_ns, settings.sensor_timeout_s)
        self._odometry: Any = None

    def on_odometry(self, message: Any, now_s: float) -> None:
        if self.pacer.odom.arrive(stamp_ns(message), now_s):
            self._odometry = message
            signature = signature_of(message)
            self.pacer.slowdown = max(1.0, 1.0 / signature.speed) if signature else 1.0

    def on_scan(self, message: Any, now_s: float, barred: int = reasons.CLEAR) -> bool:
        """Tick if it is time to and nothing bars it. Says whether there is a new command."""
        pilot, pacer = self.pilot, self.pacer
        if not pacer.scan.arrive(stamp_ns(message), now_s):
            return False
        if not pilot.started:
            pacer.restart()
            return False
        reason = pacer.staleness(now_s) or pacer.lag() or self._unsettled(message, now_s) or barred
        if reason:
            pilot.hold(reason)
            return True
        if not pacer.is_due():
            return False
        pilot.tick(self._odometry, message)
        return True

    def watch_over(self, now_s: float) -> bool:
        """Stop if a sensor has gone silent, and say whether that is news."""
        reason = self.pacer.staleness(now_s)
        if reason == reasons.CLEAR or not self.pilot.started or reason == self.pilot.reason:
            return False
        self.pilot.hold(reason)
        return True

    def _unsettled(self, scan: Any, now_s: float) -> int:
        bearings, signature = self.pilot.bearings, signature_of(self._odometry)
        if signature and signature.step_s and self._settle_s and not self.pilot.watches:
            return reasons.WRONG_CLOCK
        waited_s = now_s - self.pacer.scan.first_s
        if waited_s >= 2 * self._settle_s or self.pilot.watches:
            return reasons.CLEAR
        bearings.note_frames(self._odometry)
        bearings.mount(scan.header.frame_id)
        ready = waited_s >= self._settle_s and bearings.mount_is_from_tf
        return reasons.CLEAR if ready else reasons.SETTLING
