"""The settings of the robot, real or simulated, and of its safety filter."""

from __future__ import annotations

from typing import Literal

from td_robot.base.validation import Section, setting


class Robot(Section):
    profile: str = setting(
        "turtlebot3_burger", "A shipped profile or a YAML file, which sets `robot` and `lidar`."
    )
    radius_m: float = setting(
        0.105, "The disc around the base that holds the robot.", ge=0.01, le=5
    )
    max_linear_m_s: float = setting(0.21, "The speed limit.", ge=0.01, le=10)
    max_angular_rad_s: float = setting(2.6, "The turn rate limit.", ge=0.01, le=20)
    linear_accel_m_s2: float = setting(2.5, "The acceleration and braking limit.", ge=0.01, le=1000)
    angular_accel_rad_s2: float = setting(10.0, "The angular acceleration limit.", ge=0.01, le=1000)
    may_reverse: bool = setting(True, "Whether the robot may drive backwards.")
    control_period_s: float = setting(0.2, "The sensor time between ticks.", ge=0.01, le=1)
    cmd_vel_type: Literal["auto", "twist", "twist_stamped"] = setting(
        "auto", "The command's message type. Auto takes the type that the base subscribes to."
    )
    cmd_vel_topic: str = setting("cmd_vel", "Where `robot.launch.py` and `check` find the base.")
    odom_topic: str = setting("odom", "Where `robot.launch.py`, `check` and bags have odometry.")
    scan_topic: str = setting("scan", "Where `robot.launch.py`, `check` and bags have the scan.")
    pose_frame: str = setting(
        "", "Take the pose in this TF frame, such as `map`, instead of plain odometry."
    )


class Lidar(Section):
    x_m: float = setting(-0.032, "The mounting, ahead of the base. TF overrides it.", ge=-5, le=5)
    y_m: float = setting(0.0, "The mounting, left of the base. TF overrides it.", ge=-5, le=5)
    yaw_deg: float = setting(0.0, "The mounting's yaw. TF overrides it.", ge=-360, le=360)
    upside_down: bool = setting(False, "Whether the lidar hangs. TF overrides it.")
    own_body_m: float = setting(
        0.0, "Ignore returns this near to the base's centre, such as from a mast.", ge=0, le=5
    )
    rate_hz: float = setting(5.0, "Scans a second. A slow lidar slows the ticks.", ge=1, le=100)
    beams: int = setting(360, "Simulated beams.", ge=8, le=16_384)
    fov_deg: float = setting(360.0, "The simulated field of view.", ge=10, le=360)
    range_min_m: float = setting(0.12, "The simulated blind zone.", ge=0, le=5)
    range_max_m: float = setting(3.5, "The simulated range.", gt=0, le=1000)


class Safety(Section):
    avoid_obstacles: bool = setting(True, "Slow down so as to halt short of obstacles.")
    margin_m: float = setting(0.05, "The gap to keep around the footprint.", ge=0, le=5)
    reaction_s: float = setting(0.1, "The delay allowed for, beyond one tick.", ge=0, le=5)
    sensor_timeout_s: float | None = setting(
        None,
        "Stop after this much silence. Auto is 0.36, or 1.5 scans of a slow lidar.",
        gt=0,
        le=60,
    )
    geofence_m: float | None = setting(
        None,
        "Stay this near to the start; 0 for no fence. Auto is none in simulation, and on hardware "
        "3, or just around a grid.",
        ge=0,
        le=10_000,
    )
    guard_timeout_s: float = setting(
        0.35, "The guard stops the base after this long without a command.", ge=0.3, le=10
    )


class Sim(Section):
    clock: Literal["lockstep", "realtime"] = setting(
        "realtime", "`run` and `sim.launch.py` choose lockstep. A scenario file cannot."
    )
    speed: float = setting(1.0, "In real time, simulated seconds for each second.", ge=0.01, le=100)
    command_timeout_s: float = setting(
        0.5, "The base stops after this long without a command; 0 for never.", ge=0, le=3600
    )
    range_noise_m: float = setting(0.0, "The standard deviation of each range.", ge=0, le=1)
    dropout: float = setting(0.0, "Each episode loses up to this share of beams.", ge=0, le=1)
    odom_drift: float = setting(
        0.0,
        "Each episode's odometry errs by up to this, in metres and radians a metre.",
        ge=0,
        le=0.5,
    )
    wheel_slip: float = setting(
        0.0, "Each episode loses up to this share of motion, unseen by odometry.", ge=0, le=0.9
    )
    command_delay_s: float = setting(0.0, "Each episode delays commands by up to this.", ge=0, le=1)
