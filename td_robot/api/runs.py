"""What the commands `train`, `evaluate` and `value` do. `settings` has the keys of `--set`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from td_robot.base.validation import validate
from td_robot.training import evaluation, trainer, values

Location = str | os.PathLike[str]
Settings = Mapping[str, Any]


def train(
    scenario: Location,
    settings: Settings | None = None,
    *,
    seed: int | None = None,
    out: Location | None = None,
    resume: bool = False,
) -> dict[str, Any]:
    """Learn offline into a run folder. The result has `policy`, `steps`, `episodes`, `learn_s`."""
    overrides = plain_settings(settings, seed=seed, out=out, resume=resume or None)
    return trainer.train(trainer.training_scene(os.fspath(scenario), overrides))


def evaluate(
    policy: Location,
    settings: Settings | None = None,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    baselines: bool = False,
) -> dict[str, Any]:
    """Score greedy episodes on ground truth. The result is that of `td-robot evaluate --json`."""
    scene = evaluation.evaluation_scene(os.fspath(policy), plain_settings(settings, seed=seed))
    return evaluation.evaluate(scene, episodes, baselines)


def estimate_values(
    policy: Location,
    settings: Settings | None = None,
    *,
    episodes: int | None = None,
    lambda_: float | None = None,
    alpha: float | None = None,
    trace: str | None = None,
    seed: int | None = None,
) -> values.Estimate:
    """Estimate a policy's state values by TD(λ). The defaults are those of `td-robot value`."""
    given = {"episodes": episodes, "lambda": lambda_, "alpha": alpha, "trace": trace}
    prediction = validate(values.Prediction, {k: v for k, v in given.items() if v is not None})
    scene = evaluation.evaluation_scene(os.fspath(policy), plain_settings(settings, seed=seed))
    return values.estimate_values(scene, prediction)


def plain_settings(settings: Settings | None, **run: Any) -> dict[str, Any]:
    """Settings as YAML would give them, with those of `run` that are not None on top."""
    given = {f"run.{key}": value for key, value in run.items() if value is not None}
    return _plain({**(settings or {}), **given})


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
