"""Why the robot is not moving as the agent asked. Kernels hold a reason as its number."""

from __future__ import annotations

NAMES: list[str] = []
EXPLANATIONS: list[str] = []


def _reason(name: str, explanation: str) -> int:
    NAMES.append(name)
    EXPLANATIONS.append(explanation)
    return len(NAMES) - 1


CLEAR = _reason("clear", "driving")

# The filter slows the robot, and the agent carries on.
OBSTACLE = _reason("obstacle", "an obstacle is within stopping distance")
GEOFENCE = _reason("geofence", "the geofence around the start is reached (safety.geofence_m)")
NO_REVERSE = _reason("no_reverse", "the robot may not reverse, or its lidar does not see behind")

# The learner waits.
NO_GOAL = _reason("no_goal", "waiting for a goal on goal_pose")
NOT_STARTED = _reason("not_started", "waiting for ~/start")
STOPPED = _reason("stopped", "stopped on request; call ~/start to go on")
SETTLING = _reason("settling", "listening for estop and TF before the first command")
NO_SIMULATOR = _reason("no_simulator", "waiting for td_robot's simulator; lockstep moves no other")
ESTOP_RELEASED = _reason("estop_released", "estop is released; call ~/start to go on")

# Faults.
ESTOP = _reason("estop", "estop is engaged")
UNUSABLE_SCAN = _reason(
    "unusable_scan", "the scan is unusable: no valid return, cut short, or blind ahead"
)
BAD_ODOMETRY = _reason("bad_odometry", "odometry holds NaN or infinity")
ODOMETRY_JUMP = _reason(
    "odometry_jump", "odometry jumped; ~/start takes the robot's place then as the start"
)
LOST = _reason(
    "lost", "the robot is outside its geofence or grid; ~/start takes its place then as the start"
)
STALE_SCAN = _reason("stale_scan", "the scan is stale: silent, repeated or behind odometry")
STALE_ODOMETRY = _reason("stale_odometry", "odometry is stale: silent, repeated or behind the scan")
NO_TRANSFORM = _reason("no_transform", "TF has no transform from robot.pose_frame to odometry")
NO_BASE = _reason("no_base", "nothing subscribes to cmd_vel; check its name and type")
RIVAL_ODOMETRY = _reason(
    "rival_odometry", "odom has a second source; give the simulation a namespace of its own"
)
WRONG_CLOCK = _reason(
    "wrong_clock", "the simulator has another sim.clock or control period; give both the same"
)


def is_fault(reason: int) -> bool:
    return reason >= ESTOP
