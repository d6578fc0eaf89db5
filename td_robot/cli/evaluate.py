"""`td-robot evaluate`."""

from __future__ import annotations

import argparse
from typing import Any

from td_robot.cli.options import add_set, overrides_of
from td_robot.training.evaluation import evaluate, evaluation_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", metavar="POLICY", help="a policy.npz or a run folder")
    parser.add_argument(
        "--episodes", type=int, metavar="N", help="default: 1,000 by lidar, otherwise up to 100"
    )
    parser.add_argument("--seed", metavar="N", help="evaluation never meets training's episodes")
    add_set(parser)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    result = evaluate(
        evaluation_scene(arguments.policy, overrides_of(arguments)), arguments.episodes
    )
    print(f"{result['episodes']:,} greedy episodes, with 95% intervals")
    if "max_goal_path_m" in result:
        print(f"Goals are within {result['max_goal_path_m']:g} m by path (task.max_goal_path_m)")
    print(f"{'':11}{'success':<24}{'collisions':<24}{'return':>10}{'steps':>9}")
    for name, score in {"policy": result, **result["baselines"]}.items():
        print(
            f"{name.replace('_', '-'):<11}{_share(score, 'success'):<24}"
            f"{_share(score, 'collision'):<24}"
            f"{score['mean_return']:>10.2f}{score['mean_steps']:>9.1f}"
        )
    if "mean_distance_m" in result:
        print(f"The robot drove {result['mean_distance_m']:.2f} m an episode")
    if "optimality_gap" in result:
        print(_gap(result))
    return result


def _gap(result: dict[str, Any]) -> str:
    policy, optimum, gap = (result[k] for k in ("policy_value", "optimal_value", "optimality_gap"))
    if gap is not None:
        return (
            f"From the start the policy is worth {policy:.6g}, and the optimum {optimum:.6g}: "
            f"a gap of {gap:.3g}"
        )
    known = "" if optimum is None else f"; the optimum is {optimum:.6g}"
    return f"No gap to the optimum can be given: {result['no_gap_because']}{known}"


def _share(score: dict[str, Any], name: str) -> str:
    low, high = score[f"{name}_interval"]
    return f"{score[f'{name}_rate']:.1%} ({100 * low:.1f} to {100 * high:.1f})"
