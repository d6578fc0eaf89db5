"""What a sweep is to run: every combination, checked, and packed so that it needs no files."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from td_robot.base.errors import InputError
from td_robot.base.files import MAX_YAML_BYTES, read_text
from td_robot.control.policy import Arrays, PolicyFile
from td_robot.control.scene import Scene
from td_robot.learning.learner import UNLIMITED
from td_robot.settings.scenario import Overrides, Scenario, parse_value
from td_robot.training.drivers import CellDriver, Driver, RobotDriver, new_driver
from td_robot.training.trainer import training_scene
from td_robot.worlds.loading import world_arrays

MAX_COMBINATIONS = 10_000
MAX_RUNS = 1_000_000
OWN_KEYS = ("run.out", "run.resume")


@dataclass(frozen=True, eq=False)
class Combination:
    values: dict[str, str]  # the varied settings, as typed
    scenario: Scenario
    world: Arrays
    policy: PolicyFile | None  # to go on learning from
    plugin: str  # the text of task.plugin
    rough_s: float  # a guess at one run's time, for batching only

    @property
    def label(self) -> str:
        return label_of(self.values)


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    combinations: list[Combination]
    seeds: int  # of each combination, counted from its run.seed
    episodes: int  # greedy ones, after each run

    def fingerprint(self) -> str:
        """Changes with anything that a run's result depends on, which the seed count is not."""
        digest = hashlib.sha256(str(self.episodes).encode())
        for combination in self.combinations:
            settings = combination.scenario.saved()
            del settings["world"]["file"], settings["task"]["plugin"]
            digest.update(json.dumps([combination.values, settings, combination.plugin]).encode())
            weights = [combination.policy.q] if combination.policy else []
            for array in [*combination.world.values(), *weights]:
                digest.update(array.tobytes())
        return digest.hexdigest()


def label_of(values: Mapping[str, str]) -> str:
    return " ".join(f"{key}={text}" for key, text in values.items())


def parse_variations(texts: Iterable[str]) -> dict[str, list[str]]:
    """From `key=a,b,c` texts. Commas within brackets and braces belong to their value."""
    variations: dict[str, list[str]] = {}
    for text in texts:
        key, _, listed = text.partition("=")
        key, values, depth = key.strip().lower(), [""], 0
        for letter in listed:
            depth += (letter in "[{") - (letter in "]}")
            if letter == "," and not depth:
                values.append("")
            else:
                values[-1] += letter
        values = [value.strip() for value in values if value.strip()]
        if not (key and values):
            raise InputError(f"--vary {text} is not key=a,b,c, such as learning.alpha=0.1,0.5")
        if key in variations or len(set(values)) < len(values):
            raise InputError(f"--vary {key} is given twice, or repeats a value; keep one")
        variations[key] = values
    return variations


def plan_sweep(
    source: str,
    variations: Mapping[str, Sequence[str]],
    overrides: Overrides | None = None,
    seeds: int = 10,
    episodes: int = 100,
) -> Plan:
    """Refuses the whole sweep if any combination would be refused."""
    overrides, count = dict(overrides or {}), math.prod(map(len, variations.values()))
    if "run.seed" in variations:
        raise InputError("run.seed cannot be varied; give the number of seeds with --seeds")
    for key in OWN_KEYS:
        if key in variations or key in overrides:
            raise InputError(f"{key} has no meaning in a sweep; use --{key.partition('.')[2]}")
    if both := variations.keys() & overrides.keys():
        raise InputError(f"{min(both)} is both set and varied; keep one")
    if not 1 <= episodes <= MAX_RUNS:
        raise InputError(f"--episodes is {episodes}; expected a number from 1 to {MAX_RUNS:,}")
    if seeds < 1 or count > MAX_COMBINATIONS or count * seeds > MAX_RUNS:
        raise InputError(
            f"--vary and --seeds give {count:,} combinations of {seeds:,} runs; a sweep has up to "
            f"{MAX_COMBINATIONS:,} combinations, and from 1 to {MAX_RUNS:,} runs in all"
        )
    combinations = []
    worlds: dict[str, Arrays] = {}
    for texts in itertools.product(*variations.values()):
        values = dict(zip(variations, texts, strict=True))
        try:
            varied = {key: parse_value(key, text) for key, text in values.items()}
            combinations.append(_pack(training_scene(source, overrides | varied), values, worlds))
        except InputError as error:
            raise InputError(
                f"with {label_of(values)}: {error}" if values else str(error)
            ) from None
    return Plan(combinations[0].scenario.name, combinations, seeds, episodes)


def _pack(scene: Scene, values: dict[str, str], worlds: dict[str, Arrays]) -> Combination:
    settings = scene.settings
    driver = new_driver(scene)  # which checks the world, the policy and the plugin
    file, plugin = settings.world.file, settings.task.plugin
    if settings.task.kind != "gym" and file not in worlds:
        worlds[file] = world_arrays(scene.world)
    return Combination(
        values,
        scene.scenario,
        worlds.get(file, {}),
        scene.policy and dataclasses.replace(scene.policy, world={}),
        read_text(Path(plugin), MAX_YAML_BYTES) if plugin else "",
        _rough_s(scene, driver),
    )


def _rough_s(scene: Scene, driver: Driver) -> float:
    limits = driver.learner.limits
    steps = int(limits.steps) if limits.steps < UNLIMITED else 50 * int(limits.episodes)
    step_s = {CellDriver: 5e-8, RobotDriver: 2e-6}.get(type(driver), 1e-5)
    return 1e-3 + steps * (step_s + 1e-7 * scene.settings.learning.planning_steps)
