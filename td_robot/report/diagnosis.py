"""Why a run is not learning, in plain words, and the setting to try.

Every measure is a share or a ratio, so the scale of the rewards and of the world do not matter.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from td_robot.base import outcomes
from td_robot.report.runs import Run, joined
from td_robot.training.rollouts import Trace

GOOD_ENOUGH = 0.8  # at this success rate, thin or coarse states are doing no great harm
FEW_TRIES = 3  # for each action of a state
STUCK_SHARE = 0.99  # in an open arena a sound sector comes near this, so the run must also struggle
LEAST_STEPS = 1_000  # to say that a feature is stuck
HIDDEN_RATIO = 1.5
WINDOW_STEPS = 60
CONFINED_SHARE = 0.25  # of the way that the robot could have driven in the window


class Finding(NamedTuple):
    name: str
    problem: str
    advice: str
    setting: str  # the first one that the advice names


Findings = Iterator[Finding]


def diagnose(run: Run) -> list[Finding]:
    """Causes come before their symptoms."""
    findings = [*_pays_for_stalling(run), *_stuck_features(run)]
    if run.greedy.traces:
        for check in (_overriding_filter, _early_greed, _thin_states, _hidden_states, _circling):
            findings += check(run)
    return findings


def td_error_ratio(run: Run) -> float:
    """The greedy policy's RMS TD error, over the spread of the values that it meets."""
    values, errors = [], []
    for trace in run.greedy.traces:
        value = run.action_values(trace.features).max(axis=1)
        error = trace.rewards + run.settings.learning.gamma * np.append(value[1:], 0.0) - value
        values.append(value)
        errors.append(error if trace.outcome > outcomes.TIMEOUT else error[:-1])
    error, spread = np.concatenate(errors), np.concatenate(values).std()
    return float(np.sqrt(np.mean(error**2)) / spread) if len(error) and spread > 0 else 0.0


def thin_share(run: Run) -> float:
    """The share of greedy decisions in states that training hardly met, in some tiling."""
    visits = run.policy.visits[joined("features", run.greedy)]
    return float(np.mean(visits.sum(axis=2).min(axis=1) < FEW_TRIES * visits.shape[2]))


def _struggles(run: Run) -> bool:
    return bool(run.score().get("success_rate", 1.0) < GOOD_ENOUGH)


def _pays_for_stalling(run: Run) -> Findings:
    settings, reward = run.settings, run.settings.reward
    if settings.task.kind == "gym":
        return
    idle, setting = reward.step, "reward.step"
    if reward.function:
        stalls = [t.rewards[-WINDOW_STEPS:].mean() for t in run.greedy.traces if _stalls(run, t)]
        if not stalls:
            return
        idle, setting = float(np.median(stalls)), "reward.function"
    elif settings.uses_lidar and (bribe := max(reward.blocked, reward.proximity)) > 0:
        idle += bribe
        if reward.step <= 0:
            setting = "reward.blocked" if bribe == reward.blocked else "reward.proximity"
    if settings.task.kind == "wander":
        if reward.progress <= 0 and not reward.function:
            problem = "The reward pays for stalling: driving on earns no more than staying put."
            yield Finding("stalling", problem, "Set reward.progress above 0.", "reward.progress")
    # Putting off the goal by a step earns `idle`, and loses the share 1 - γ of its reward.
    elif idle > (1.0 - settings.learning.gamma) * reward.goal:
        yield Finding(
            "stalling",
            f"The reward pays for stalling: a step that gets nowhere can earn {idle:.3g}, so "
            f"putting off the goal, which earns {reward.goal:g}, is better than reaching it.",
            f"Lower {setting} until such a step earns less than 0, or raise reward.goal.",
            setting,
        )


def _stuck_features(run: Run) -> Findings:
    for name, feature in run.settings.features.items():
        visits, edges = run.bin_visits(name), run.settings.edges(name)
        share = visits.max() / max(visits.sum(), 1)
        stuck = share == 1.0 or (share >= STUCK_SHARE and _struggles(run))
        # Edges in centimetres leave two bins: some return, and none at all.
        by_range = feature.kind in ("sector", "nearest")
        out_of_range = by_range and edges[0] > 2 * run.settings.lidar.range_max_m
        if visits.sum() >= LEAST_STEPS and (stuck or out_of_range):
            yield Finding(
                "stuck_feature",
                f"The feature {name} was {_bin_text(edges, int(visits.argmax()))} in "
                f"{share:.1%} of all steps, so it tells the robot next to nothing.",
                f"Move features.{name}.edges to where its values lie (metres, degrees, m/s or "
                "rad/s), or remove the feature.",
                f"features.{name}.edges",
            )


def _bin_text(edges: list[float], index: int) -> str:
    if index == len(edges):
        return f"above {edges[-1]:g}"
    return f"from {edges[index - 1]:g} to {edges[index]:g}" if index else f"at most {edges[0]:g}"


def _overriding_filter(run: Run) -> Findings:
    if not run.settings.uses_lidar:
        return
    drives = np.array(run.settings.actions)[joined("actions", run.greedy, run.exploring), 0] != 0
    blocked = joined("blocked", run.greedy, run.exploring)[drives]
    if len(blocked) >= WINDOW_STEPS and (share := np.mean(blocked > 0.25)) > 0.5:
        yield Finding(
            "filter_overrides",
            f"The safety filter slows or stops {share:.0%} of the actions that would drive the "
            "robot, so its choices have little effect.",
            "Lower safety.margin_m if the world is tight, or make reward.blocked more negative "
            "so that the robot learns to keep clear.",
            "safety.margin_m",
        )


def _early_greed(run: Run) -> Findings:
    exploration, about = run.settings.exploration, run.policy.about
    epsilon, length = exploration.epsilon, about["settings"].get("run", {})
    if exploration.strategy != "epsilon_greedy" or exploration.bonus:
        return
    done = max((about[k] / length[k] for k in ("steps", "episodes") if length.get(k)), default=1.0)
    if epsilon.shape == "inverse":
        ended = 100 * epsilon.start / max(about["episodes"], 1)
    elif epsilon.end < 0.01:
        ended = epsilon.over / max(done, 1e-9) if epsilon.start >= 0.01 else 0.0
    else:
        return
    visits = run.policy.visits[joined("features", run.greedy)]
    untried = float(np.mean(visits.min(axis=1) == 0))
    if ended < 0.3 and untried > 0.15:
        yield Finding(
            "exploration_ended",
            f"Exploration was over after {ended:.0%} of the run, and {untried:.0%} of the actions "
            "along the policy's way were never tried, so a better way may have been missed.",
            "Set exploration.epsilon to {start: 0.3, end: 0, over: 0.8}.",
            "exploration.epsilon",
        )


def _thin_states(run: Run) -> Findings:
    if _struggles(run) and (share := thin_share(run)) > 0.25:
        fewer = "fewer edges in features, or smaller tilings"
        yield Finding(
            "unvisited_states",
            f"{share:.0%} of the policy's decisions are in states that training hardly visited, "
            "where its values are little more than guesses.",
            "Raise run.steps, or use "
            f"{fewer if run.settings.uses_lidar else 'learning.planning_steps'}.",
            "run.steps",
        )


def _hidden_states(run: Run) -> Findings:
    # A grid's cell hides nothing, and in thin states the error is high for want of practice.
    if not (run.settings.uses_lidar and _struggles(run)) or thin_share(run) > 0.1:
        return
    if (ratio := td_error_ratio(run)) > HIDDEN_RATIO:
        yield Finding(
            "hidden_states",
            f"The TD error stays high in well-visited states, at {ratio:.1f} times the spread of "
            "the values: situations that end differently look the same to the robot.",
            "Add to features, such as sectors ahead or finer edges, and combine them in tilings. "
            "If they are fine enough, let learning.alpha decay further.",
            "features",
        )


def _circling(run: Run) -> Findings:
    stalled = [trace for trace in run.greedy.traces if _stalls(run, trace)]
    if (share := len(stalled) / len(run.greedy.traces)) < 0.5:
        return
    problem, setting = "goes round in a loop of cells", "run.episodes"
    advice = "Raise run.episodes, and keep reward.step below 0 so that every loop costs something."
    if run.settings.uses_lidar:
        turn_rates = np.array(run.settings.actions)[:, 1]
        turns = np.array([turn_rates[trace.actions[-WINDOW_STEPS:]] for trace in stalled])
        one_way = np.abs(turns.sum(axis=1)).sum() > 0.5 * np.abs(turns).sum()
        problem, setting = "circles" if one_way else "dithers to and fro", "reward.progress"
        advice = (
            "Raise reward.progress or learning.gamma so that getting somewhere pays, and add a "
            "last_action feature so that the robot knows which way it was turning."
        )
    problem = f"In {share:.0%} of greedy episodes the robot {problem} until time runs out."
    yield Finding("circling", problem, advice, setting)


def _stalls(run: Run, trace: Trace) -> bool:
    """Whether an episode ran out of time while the robot was getting nowhere."""
    if trace.outcome > outcomes.TIMEOUT or len(trace.actions) < WINDOW_STEPS:
        return False
    settings = run.settings
    step_m = run.scene.grid.cell_size_m / 2 if settings.task.kind == "grid" else 0.0
    step_m = step_m or settings.period_s * max(abs(linear) for linear, _ in settings.actions)
    extent_m = np.ptp(trace.places[-WINDOW_STEPS:], axis=0).max()
    return bool(extent_m <= CONFINED_SHARE * WINDOW_STEPS * step_m)
