"""Learning steps a second, offline."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from typing import Any

from inputs import cliff_file
from measuring import Effort, Row, row, scaled, td_robot, train
from peer_venvs import peer_rate

from td_robot.settings.scenario import load_scenario

ALPHA, EPSILON, GAMMA, LAMBDA = 0.1, 0.1, 0.99, 0.9
LIMIT = "special-purpose numba loop"


def cliff() -> Iterator[Row]:
    """Steps a second through `td-robot train`, with α 0.1, ε 0.1, γ 0.99 and λ 0.9.

    Start-up and compilation are left out on both sides, except in the rows of the whole command.
    """
    for name, decay in (("Q-learning", 0.0), ("Sarsa(λ)", LAMBDA)):
        steps, job = scaled(30e6), {"shape": (4, 12), "rule": (ALPHA, EPSILON, GAMMA, decay)}
        ours, whole = _rates("cliff", _rule(decay), steps)
        yield row(name, ours, LIMIT, peer_rate("cliff_numba", steps=steps, **job), at_least=0.5)
        jax = peer_rate("cliff_jax", "jax", steps=scaled(10e6), **job)
        yield row(name, ours, "tuned JAX", jax, at_least=1)
        loop = peer_rate("cliff_gymnasium", steps=scaled(40e3), **job)
        yield row(name, ours, "numpy loop on Gymnasium", loop)
        mushroom = peer_rate("cliff_mushroom", "mushroom", steps=scaled(20e3), **job)
        yield row(name, ours, "MushroomRL", mushroom)
        yield row(f"{name}, the whole command of {steps:,} steps", whole)


def grid() -> Iterator[Row]:
    """Sarsa(λ) steps a second on a cliff walk of 100 × 100 cells."""
    steps, job = scaled(10e6), {"shape": (100, 100), "rule": (ALPHA, EPSILON, GAMMA, LAMBDA)}
    ours, _ = _rates("cliff", _rule(LAMBDA) | {"world.file": str(cliff_file(100, 100))}, steps)
    yield row("Sarsa(λ)", ours, LIMIT, peer_rate("cliff_numba", steps=steps, **job))
    mushroom = peer_rate("cliff_mushroom", "mushroom", steps=scaled(10e3), **job)
    yield row("Sarsa(λ)", ours, "MushroomRL", mushroom)


def table_size() -> Iterator[Row]:
    """Nanoseconds a Sarsa(λ) step. Rock around the cliff walk grows the table but not the work."""

    def cost_ns(side: int) -> float:
        settings = _rule(LAMBDA) | {"world.file": str(cliff_file(4, 12, padded_to=side))}
        return 1e9 / _rates("cliff", settings, scaled(10e6))[0]

    small_ns = cost_ns(12)
    yield row("4,000,000 weights", cost_ns(1000), "576 weights", small_ns)


def stage2() -> Iterator[Row]:
    """Robot steps a second in stage 2. Ours learn and pass the safety filter; irsim-x's do not."""
    for beams in (load_scenario("tb3_stage2").settings.lidar.beams, 360):
        ours, _ = _rates("tb3_stage2", {"lidar.beams": beams}, scaled(40e6 / beams))
        irsim = peer_rate("stage_irsim", "irsim", beams=beams, steps=scaled(3000))
        yield row(f"{beams} beams", ours, "irsim-x", irsim, at_least=300)


def sweep() -> Iterator[Row]:
    """Runs a second of `td-robot sweep` on two cores, start-up and the chart included."""

    def rate(jobs: int, seeds: int, steps: int) -> float:
        options = "--vary=learning.lambda=0.6,0.8", f"--seeds={seeds}", f"--jobs={jobs}"
        done = td_robot("sweep", "tb3_stage2", *options, settings={"run.steps": steps})
        return done.result["runs"] / done.wall_s

    rate(1, 1, 1)  # compiles
    for steps in (scaled(2e6), scaled(6e6)):
        two, one = rate(2, 12, steps), rate(1, 12, steps)
        yield row(f"24 runs of {steps:,} steps", two, "one process", one, at_least=1.8)


def _rule(decay: float) -> dict[str, Any]:
    return {
        "learning.algorithm": "sarsa_lambda" if decay else "q_learning",
        "learning.alpha": ALPHA,
        "learning.gamma": GAMMA,
        "learning.lambda": decay,
        "exploration.epsilon": EPSILON,
        "task.max_steps": 10**12,  # the peers have no time limit
    }


def _rates(scenario: str, settings: dict[str, Any], steps: int) -> tuple[float, float]:
    """The median steps a second while learning, and over the whole command."""
    runs = [train(scenario, settings | {"run.steps": steps}) for _ in range(Effort.repeats)]
    return (
        statistics.median(run.result["steps"] / run.result["learn_s"] for run in runs),
        statistics.median(run.result["steps"] / run.wall_s for run in runs),
    )
