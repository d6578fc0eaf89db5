"""Train and score the lidar scenarios by the protocol, and print Markdown tables.

A step is 0.2 s and an episode at most 300 steps. Each figure is the median over training seeds
of greedy episodes that are scored on ground truth. It takes a few minutes on one core.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from td_robot.base.outcomes import COLLISION
from td_robot.learning.learner import OUTCOME, collect_episodes, is_finished
from td_robot.training.drivers import RobotDriver
from td_robot.training.evaluation import evaluate, evaluation_scene
from td_robot.training.trainer import train, training_scene

HOUSE = Path(__file__).resolve().parents[2] / "shared/data/maps/aws_small_house/map.yaml"
ROBOT_HOUR_STEPS = 18_000
VARIATIONS: list[dict[str, Any]] = [
    {},
    *({"lidar.beams": beams} for beams in (60, 260, 720)),
    *({"lidar.yaw_deg": degrees} for degrees in (90, 180)),
    {"robot.profile": "turtlebot4"},
    {"sim.command_delay_s": 0.1},
    {"sim.dropout": 0.2},
    {"sim.wheel_slip": 0.05},
]

Score = dict[str, Any]


class Trained(NamedTuple):
    folder: str
    seed: int
    steps: int
    cpu_s: float  # of the whole call, with set-up and checkpoints
    learn_s: float


class Bench(NamedTuple):
    seeds: range
    episodes: int
    folder: str

    def train(self, scenario: str, overrides: dict[str, Any] | None = None) -> list[Trained]:
        runs = []
        for seed in self.seeds:
            out, began_s = tempfile.mkdtemp(dir=self.folder), time.process_time()
            given = {**(overrides or {}), "run.seed": seed, "run.out": out}
            status = train(training_scene(scenario, given))
            cpu_s = time.process_time() - began_s
            runs.append(Trained(out, seed, status["steps"], cpu_s, status["learn_s"]))
        return runs

    def score(
        self, runs: list[Trained], overrides: dict[str, Any] | None = None, baselines: bool = False
    ) -> list[Score]:
        return [
            evaluate(evaluation_scene(run.folder, overrides), self.episodes, baselines)
            for run in runs
        ]


def median(scores: Sequence[Score], key: str) -> float:
    return statistics.median_low(score[key] for score in scores)


def success(scores: Sequence[Score]) -> str:
    """The median seed's success, with its 95% interval."""
    rate = median(scores, "success_rate")
    low, high = next(s["success_interval"] for s in scores if s["success_rate"] == rate)
    return f"{rate:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def outcome_cells(scores: Sequence[Score]) -> dict[str, str]:
    return {
        "Success": success(scores),
        "Worst seed": f"{min(score['success_rate'] for score in scores):.1%}",
        "Collisions": f"{median(scores, 'collision_rate'):.1%}",
    }


def baseline_cells(scores: Sequence[Score]) -> dict[str, str]:
    return {
        title: success([score["baselines"][name] for score in scores])
        for title, name in (("Go-to-goal", "go_to_goal"), ("Random", "random"))
    }


def print_table(title: str, rows: Iterable[dict[str, str]]) -> None:
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        if index == 0:
            print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(row.values())} |", flush=True)


def stage_row(bench: Bench, stage: int, runs: list[Trained]) -> dict[str, str]:
    scores = bench.score(runs, baselines=True)
    return {
        "Stage": str(stage),
        "Steps": f"{runs[0].steps:,}",
        "CPU time": f"{statistics.median(run.cpu_s for run in runs):.1f} s",
        "Steps a second": f"{statistics.median(r.steps / r.learn_s for r in runs) / 1e6:.2f}M",
        **outcome_cells(scores),
        "Filter off": success(bench.score(runs, {"safety.avoid_obstacles": False})),
        **baseline_cells(scores),
    }


def contacts_while_learning(overrides: dict[str, Any]) -> int:
    """True contacts, and those that the robot believed in. A seed always gives the same run."""
    driver, believed = RobotDriver(training_scene("tb3_stage2", overrides)), 0
    driver.begin(set())
    while not is_finished(driver.learner):
        driver.advance(ROBOT_HOUR_STEPS)
        believed += int((collect_episodes(driver.learner)[:, OUTCOME] == COLLISION).sum())
    return believed + int(driver.referee.contacts)


def robot_hour_row(bench: Bench, teleport: bool) -> dict[str, str]:
    given = {"run.steps": ROBOT_HOUR_STEPS, "run.teleport": teleport}
    contacts = sum(contacts_while_learning(given | {"run.seed": seed}) for seed in bench.seeds)
    return {
        "Between episodes": "placed at a start" if teleport else "drives on",
        **outcome_cells(bench.score(bench.train("tb3_stage2", given))),
        "Contacts while learning": str(contacts),
    }


def variation_row(
    bench: Bench, stages: dict[int, list[Trained]], change: dict[str, Any]
) -> dict[str, str]:
    name = ", ".join(f"`{key}={value}`" for key, value in change.items()) or "none"
    return {"Change": name} | {
        f"Stage {stage}": success(bench.score(stages[stage], change)) for stage in (2, 4)
    }


def house_row(bench: Bench, name: str, runs: list[Trained], house: Path) -> dict[str, str]:
    scores = bench.score(runs, {"world.file": str(house)})
    distance = f"{median(scores, 'mean_distance_m'):.1f} m"
    return {"Policy": f"`{name}`", **outcome_cells(scores), "Distance an episode": distance}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=9_001, help="tuning used 0 to 200")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=1_000)
    parser.add_argument("--house", type=Path, default=HOUSE, help="aws_small_house's map.yaml")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(given.first_seed, given.first_seed + given.seeds)
        bench = Bench(seeds, given.episodes, folder)
        bench.train("tb3_stage1", {"run.steps": 1})  # compiles
        stages = {stage: bench.train(f"tb3_stage{stage}") for stage in (1, 2, 3, 4)}
        print_table("The stages", (stage_row(bench, *item) for item in stages.items()))
        print_table("Stage 2 in a robot-hour", (robot_hour_row(bench, t) for t in (True, False)))
        if given.house.is_file():
            policies = {"tb3_stage4": stages[4], "wander": bench.train("wander")}
            rows = (house_row(bench, *item, given.house) for item in policies.items())
            print_table("Unchanged in a house", rows)
        else:
            print(f"\nThe house is left out: there is no {given.house}")
        changes = (variation_row(bench, stages, change) for change in VARIATIONS)
        print_table("Unchanged on another robot", changes)


if __name__ == "__main__":
    main()
