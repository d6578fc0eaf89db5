"""Why the robot is not moving as the agent asked."""

(
    CLEAR,
    OBSTACLE,
    GEOFENCE,
    NO_REVERSE,
    UNUSABLE_SCAN,
    BAD_ODOMETRY,
    ODOMETRY_JUMP,
    STALE_SCAN,
    STALE_ODOMETRY,
    ESTOP,
) = range(10)

NAMES = (
    "clear",
    "obstacle",
    "geofence",
    "no_reverse",
    "unusable_scan",
    "bad_odometry",
    "odometry_jump",
    "stale_scan",
    "stale_odometry",
    "estop",
)

EXPLANATIONS = (
    "driving",
    "an obstacle is within stopping distance",
    "the geofence is reached (safety.geofence_m)",
    "reversing is not allowed, or the lidar does not see behind (robot.may_reverse)",
    "the scan is unusable: it has no valid return, or does not cover the way ahead",
    "odometry holds NaN or infinity",
    "odometry jumped; put the robot back at the start and call ~/start",
    "the scan is stale: the lidar is silent, or its stamps stand still",
    "odometry is stale: it is silent, or its stamps stand still",
    "estop is engaged",
)
