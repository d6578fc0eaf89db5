"""All settings together, and the combinations that have no meaning.

Each setting is declared once, with its default, bounds and help. YAML, `--set`, ROS parameters
and the reference page all derive from that.
"""

from __future__ import annotations

import math
from typing import Any, Literal

from td_robot.base.errors import InputError
from td_robot.base.validation import Section, pydantic, setting, suggestion
from td_robot.settings.learning import Exploration, Learning
from td_robot.settings.robot import Lidar, Robot, Safety, Sim
from td_robot.settings.task import Feature, Reward, Task, World

MAX_WEIGHTS = 50_000_000
MAX_ACTIONS = 256
MAX_FEATURES = 256
MAX_TILINGS = 256


class Run(Section):
    steps: int | None = setting(None, "The run's length in decisions.", ge=1, le=10**15)
    episodes: int | None = setting(
        None, "The run's length in episodes. Auto grows with a grid's size.", ge=1, le=10**15
    )
    seed: int = setting(0, "Seeds the agent, the task and the simulator.", ge=0, le=2**63 - 1)
    out: str = setting("", "The run folder. The default is a new one under `runs/`.")
    policy: str = setting("", "A `policy.npz` or run folder to drive, or to go on learning from.")
    mode: Literal["learn", "drive", "watch"] | None = setting(
        None,
        "Learn, drive a policy unchanged, or learn from another driver's `cmd_vel`. "
        "Auto drives if a policy is given, except in `train`.",
    )
    resume: bool = setting(False, "Continue from the checkpoint in `run.out`.")
    autostart: bool = setting(
        False, "Move without waiting for `~/start`. No scenario file sets it."
    )
    teleport: bool = setting(
        True, "In simulation, place the robot at each start. False rehearses hardware's episodes."
    )
    checkpoint_s: float = setting(5.0, "The time between checkpoints.", ge=0.01, le=86_400)


class Settings(Section):
    world: World = World()
    task: Task = Task()
    reward: Reward = Reward()
    features: dict[str, Feature] = setting(
        {}, "What the lidar tasks measure, by name.", expects="names, each with a kind and edges"
    )
    tilings: list[list[str]] = setting(
        [],
        "The features of each tiling. None means one table of all features.",
        expects="lists of feature names, such as [[bearing, front], [left, right]]",
    )
    actions: list[tuple[float, float]] = setting(
        [],
        "The lidar tasks' velocities.",
        expects="pairs of m/s and rad/s, such as [[0.2, 0], [0, 1.5]]",
    )
    learning: Learning = Learning()
    exploration: Exploration = Exploration()
    robot: Robot = Robot()
    lidar: Lidar = Lidar()
    safety: Safety = Safety()
    sim: Sim = Sim()
    run: Run = Run()

    @property
    def uses_lidar(self) -> bool:
        return self.task.kind in ("goal", "wander")

    @property
    def period_s(self) -> float:
        return max(self.robot.control_period_s, 1.0 / self.lidar.rate_hz)

    @property
    def period_ns(self) -> int:
        return round(self.period_s * 1e9)

    @property
    def radius_m(self) -> float:
        return max(self.robot.radius_m, self.task.collision_radius_m)

    @property
    def keep_clear_m(self) -> float:
        return self.radius_m + self.safety.margin_m

    @property
    def sensor_timeout_s(self) -> float:
        return self.safety.sensor_timeout_s or max(0.36, 1.5 / self.lidar.rate_hz)

    @property
    def tiling_names(self) -> list[list[str]]:
        return [[name.lower() for name in names] for names in self.tilings or [[*self.features]]]

    def edges(self, name: str) -> list[float]:
        """A feature's bin edges. `last_action` without any has a bin for each action."""
        return self.features[name].edges or [
            action + 0.5 for action in range(len(self.actions) - 1)
        ]

    def plain(self) -> dict[str, Any]:
        """The settings as a scenario file would give them."""
        data = self.dict(by_alias=True)
        data["learning"]["alpha"] = self.learning.alpha.plain()
        data["exploration"]["epsilon"] = self.exploration.epsilon.plain()
        data["exploration"]["temperature"] = self.exploration.temperature.plain()
        data["actions"] = [list(action) for action in self.actions]
        for key in ("start", "goal"):
            data["task"][key] = data["task"][key] and list(data["task"][key])
        data["features"] = {
            name: feature.dict(exclude_defaults=True) for name, feature in self.features.items()
        }
        return data

    @pydantic.root_validator(skip_on_failure=True)
    def _makes_sense(cls, values: dict[str, Any]) -> dict[str, Any]:
        settings = cls.construct(**values)
        for contradictory, message in _contradictions(settings):
            if contradictory:
                raise InputError(message)
        if settings.uses_lidar:
            _check_tilings(settings)
        return values


def _contradictions(settings: Settings) -> list[tuple[Any, str]]:
    learning, task, run, lidar = settings.learning, settings.task, settings.run, settings.lidar
    algorithm, by_lidar = learning.algorithm, settings.uses_lidar
    return [
        (run.steps and run.episodes, "run.steps and run.episodes are both given; keep one"),
        (run.resume and not run.out, "run.resume needs run.out, the folder to continue in"),
        (
            run.mode == "drive" and not run.policy,
            "run.mode is drive, but there is nothing to drive; set run.policy",
        ),
        (
            run.mode == "watch" and algorithm != "q_learning",
            f"learning.algorithm {algorithm} cannot learn from another driver; use q_learning",
        ),
        (
            run.mode == "watch" and settings.exploration.bonus,
            "exploration.bonus has no meaning when another driver chooses; set it to 0",
        ),
        (
            settings.exploration.bonus and algorithm in ("double_q", "true_online_sarsa"),
            f"exploration.bonus changes the target that {algorithm} is defined by; "
            "set it to 0, or use q_learning or sarsa_lambda",
        ),
        (
            learning.planning_steps and algorithm in ("double_q", "true_online_sarsa"),
            f"learning.planning_steps would change weights behind the back of {algorithm}; "
            "set it to 0, or use q_learning or sarsa_lambda",
        ),
        (
            learning.alpha.visit_power and algorithm == "true_online_sarsa",
            "learning.alpha by visits does not fit the dutch trace of true_online_sarsa; "
            "give a number or a schedule",
        ),
        (
            not by_lidar and (settings.features or settings.actions or settings.reward.function),
            f"features, actions and reward.function have no meaning for task.kind {task.kind}; "
            "remove them, or start from tb3_stage2 or wander",
        ),
        (
            task.kind != "grid" and task.slip,
            "task.slip is for grids; use sim.wheel_slip for a robot that slips",
        ),
        (
            (task.kind == "gym") != bool(task.environment) or ":" in task.environment,
            "task.environment needs task.kind gym and a registered ID; use gym:ID as the scenario",
        ),
        (
            by_lidar and not 2 <= len(settings.actions) <= MAX_ACTIONS,
            f"actions needs from 2 to {MAX_ACTIONS} pairs of m/s and rad/s",
        ),
        (
            by_lidar and not 1 <= len(settings.features) <= MAX_FEATURES,
            f"features needs from 1 to {MAX_FEATURES} entries",
        ),
        (len(settings.tilings) > MAX_TILINGS, f"tilings has more than {MAX_TILINGS} entries"),
        (
            lidar.range_min_m >= lidar.range_max_m,
            "lidar.range_min_m is not below lidar.range_max_m; change one",
        ),
        (
            lidar.own_body_m > settings.robot.radius_m,
            "lidar.own_body_m would hide real obstacles; keep it within robot.radius_m",
        ),
        (
            settings.sim.command_delay_s > settings.period_s,
            "sim.command_delay_s is longer than a tick; keep it within robot.control_period_s",
        ),
    ]


def _check_tilings(settings: Settings) -> None:
    states = 0
    for index, names in enumerate(settings.tiling_names):
        for name in names:
            if name not in settings.features:
                hint = suggestion(name, settings.features)
                raise InputError(f"tilings[{index}] names no feature {name}; {hint}")
        if not names or len(set(names)) < len(names):
            raise InputError(f"tilings[{index}] must name at least one feature, and each only once")
        states += math.prod(len(settings.edges(name)) + 1 for name in names)
    if unused := settings.features.keys() - {n for names in settings.tiling_names for n in names}:
        raise InputError(f"features.{min(unused)} is in no tiling; add it to tilings, or remove it")
    if (weights := states * len(settings.actions)) > MAX_WEIGHTS:
        raise InputError(
            f"features give {states:,} states and {weights:,} weights "
            f"({weights * 8 // 10**6:,} MB), past the limit of {MAX_WEIGHTS:,} weights; "
            "use fewer edges, or several small tilings"
        )
