"""How our simulator signs its odometry, so that a learner can tell it from a real robot.

A planar robot reports huge variances for the motions that it cannot make. The simulator chooses
their digits. The signature is thus valid for any consumer, and is on each reading itself.
"""

from __future__ import annotations

from typing import Any, NamedTuple

_UNMEASURED = 1e6
_MARK = _UNMEASURED + 0.20041815
_CLIMB, _ROLL, _PITCH = 14, 21, 28  # places on the diagonal of a covariance


class Signature(NamedTuple):
    step_s: float  # in lockstep, else 0
    speed: float  # in real time
    instance: int  # tells one simulator process from another


def sign(odometry: Any, signature: Signature) -> None:
    covariance = odometry.twist.covariance
    covariance[_CLIMB] = _MARK
    covariance[_ROLL] = _UNMEASURED + signature.step_s
    covariance[_PITCH] = _UNMEASURED + signature.speed
    odometry.pose.covariance[_CLIMB] = _UNMEASURED + signature.instance


def signature_of(odometry: Any) -> Signature | None:
    covariance = odometry.twist.covariance
    if covariance[_CLIMB] != _MARK:
        return None
    return Signature(
        float(covariance[_ROLL]) - _UNMEASURED,
        float(covariance[_PITCH]) - _UNMEASURED,
        int(odometry.pose.covariance[_CLIMB] - _UNMEASURED),
    )
