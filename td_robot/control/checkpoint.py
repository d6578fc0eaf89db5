"""The state that an exact resume needs, by name, to and from a policy file's arrays.

The names are part of the file format. A checksum guards them, since kernels trust their indices.
"""

from __future__ import annotations

import json
import zlib
from typing import Any

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.records import fields_of, is_record
from td_robot.control.policy import Arrays, PolicyFile
from td_robot.control.tick import Controller
from td_robot.learning.learner import Learner
from td_robot.learning.planning import Replayer
from td_robot.learning.sweeping import Sweeper
from td_robot.tasks.grid import GridTask

# Each part is a record, an array, or an array with the number of its rows that are in use.
Parts = dict[str, Any]


def learner_parts(learner: Learner) -> Parts:
    agent, planner, traces = learner.agent, learner.planner, learner.agent.traces
    parts: Parts = {
        "tally": learner.tally,
        "rule": agent.rule,
        "memory": agent.memory,
        "spread": agent.spread,
        "last_features": agent.last_features,
        "agent_stream": agent.stream,
        "trace_count": traces.counts,
        "trace_weights": (traces.weights, traces.counts.active),
        "trace_levels": (traces.levels, traces.counts.active),
    }
    if isinstance(planner, Sweeper):
        parts |= {f"model_{name}": part for name, part in planner._asdict().items()}
        parts["model_links"] = (planner.links, planner.counts.links + 1)
    elif isinstance(planner, Replayer):
        parts["replay_counts"] = planner.counts
        for name in ("features", "actions", "payoffs"):
            parts[f"replay_{name}"] = (getattr(planner, name), planner.counts.stored)
    return parts


def controller_parts(controller: Controller) -> Parts:
    reading, task, learner, safety = controller
    parts = learner_parts(learner) | {
        "course": task.course,
        "verdict": safety.verdict,
        "last_odom": safety.last_odom,
        "sight": reading.sight,
        "near_points": (reading.memory, reading.sight.remembered),
    }
    if isinstance(task, GridTask):
        return parts | {
            "walk": task.cells.walk,
            "trip": task.trip,
            "task_stream": task.cells.stream,
        }
    return parts | {"errand": task.errand, "situation": task.now, "task_stream": task.stream}


def capture(parts: Parts) -> Arrays:
    """Copies of the parts, so that the run may go on while they are written."""
    arrays: Arrays = {}
    records = {name: fields_of(part) for name, part in parts.items() if is_record(part)}
    for name, part in parts.items():
        if name not in records:
            arrays[name] = (part[0][: part[1]] if isinstance(part, tuple) else part).copy()
    arrays["records"] = np.array(json.dumps(records))
    return arrays


def sealed(state: Arrays, about: dict[str, Any]) -> Arrays:
    """The state with its checksum, under the names that it has in the file."""
    arrays = state | {"checksum": np.array(_checksum(state, about))}
    return {f"state.{name}": array for name, array in arrays.items()}


def restore(policy: PolicyFile, parts: Parts) -> set[str]:
    """Fill those of the parts that the checkpoint has, and return their names."""
    state = dict(policy.state)
    if not np.array_equal(state.pop("checksum", -1), _checksum(state, policy.about)):
        raise InputError(
            f"{policy.path} cannot be resumed: its checkpoint is missing or was edited; "
            "start a new run from its weights with run.policy"
        )
    records = json.loads(state.pop("records").item())
    for name, part in parts.items():
        if name in records:
            for field in fields_of(part).keys() & records[name].keys():
                setattr(part, field, records[name][field])
        elif name in state:
            (part[0] if isinstance(part, tuple) else part)[: len(state[name])] = state[name]
    return parts.keys() & (records.keys() | state.keys())


def index_traces(learner: Learner) -> None:
    """Rebuild the look-up of traces, which a checkpoint leaves out."""
    traces, active = learner.agent.traces, learner.agent.traces.counts.active
    traces.slots[traces.weights[:active]] = np.arange(active)


def _checksum(state: Arrays, about: dict[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(about, sort_keys=True).encode())
    for name, array in sorted(state.items()):
        checksum = zlib.crc32(f"{name}{array.dtype.str}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, checksum)
    return checksum
