"""Sparse eligibility traces: a step costs the same however large the table is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from td_robot.base.jit import Floats, inlined, unsigned
from td_robot.base.records import Record

# Faded traces are dropped in batches, which keeps branches out of the update loop.
STEPS_BETWEEN_PRUNINGS = 4


class TraceCount(Record):
    active: int
    steps_unpruned: int


class Traces(NamedTuple):
    """A sparse set: `weights[slots[w]] == w` exactly when weight number `w` has a trace."""

    counts: TraceCount
    weights: NDArray[np.uint32]
    levels: Floats
    slots: NDArray[np.uint32]


def new_traces(weight_count: int) -> Traces:
    """Room for every weight. The system supplies only the pages that get used."""
    return Traces(
        TraceCount(),
        np.zeros(weight_count, np.uint32),
        np.zeros(weight_count),
        np.zeros(weight_count, np.uint32),
    )


@inlined
def clear(traces: Traces) -> None:
    traces.counts.active = 0
    traces.counts.steps_unpruned = 0


@inlined
def slot_of(traces: Traces, weight: int) -> int:
    """Where the trace of `weight` is kept. A new one starts at zero."""
    slot = traces.slots[unsigned(weight)]
    if slot < traces.counts.active and traces.weights[slot] == weight:
        return unsigned(slot)
    fresh = unsigned(traces.counts.active)
    traces.counts.active += 1
    traces.slots[unsigned(weight)] = fresh
    traces.weights[fresh] = weight
    traces.levels[fresh] = 0.0
    return fresh


@inlined
def credit(traces: Traces, q: Floats, amount: float, decay: float, cutoff: float) -> None:
    """Move each traced weight by `amount` times its trace, then let the traces decay."""
    count, weights, levels = traces.counts, traces.weights, traces.levels
    flat = q.flat
    for slot in range(count.active):
        flat[weights[slot]] += amount * levels[slot]
        levels[slot] *= decay
    count.steps_unpruned += 1
    if count.steps_unpruned == STEPS_BETWEEN_PRUNINGS:
        kept = 0
        for slot in range(count.active):
            weight, level = weights[slot], levels[slot]
            weights[unsigned(kept)], levels[unsigned(kept)] = weight, level
            traces.slots[weight] = kept
            kept += 1 if abs(level) > cutoff else 0
        count.active, count.steps_unpruned = kept, 0
