"""Users' own rewards and features: functions from a Python file, called inside the tick."""

from __future__ import annotations

import runpy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.jit import COMPILED, Floats
from td_robot.base.records import Record

Functions = Any  # addresses of compiled functions under numba, else the functions themselves
_keep_alive: list[Any] = []


class Situation(Record):
    """What a plugin function is told, besides the obstacle points."""

    x_m: float
    y_m: float
    goal_distance_m: float
    goal_bearing_rad: float
    progress_m: float
    nearest_m: float
    linear_m_s: float
    angular_rad_s: float
    blocked: float
    last_action: int
    reached: bool
    touching: bool
    reward: float


def load_functions(path: str | None, names: Sequence[str]) -> Functions:
    """The named functions of a file, each taking (situation, xs, ys) and returning a number."""
    if names and not path:
        raise InputError(
            f"the function {names[0]} is needed; name the Python file that defines it with "
            "task.plugin (a policy file never runs code by itself)"
        )
    try:
        defined = runpy.run_path(path) if path and names else {}
    except Exception as error:
        raise InputError(f"task.plugin {path} cannot be run: {error!r}") from None
    for name in names:
        if not callable(defined.get(name)):
            raise InputError(f"task.plugin {path} defines no function {name}; add it")
    functions = [defined[name] for name in names]
    if not COMPILED:
        return functions
    return np.array([_address(function, Path(path or "")) for function in functions], np.int64)


def call(functions: Functions, index: int, situation: Situation, xs: Floats, ys: Floats) -> float:
    return float(functions[index](situation, xs, ys))


if COMPILED:
    import numba
    from llvmlite import ir
    from numba.extending import intrinsic, overload

    def _address(function: Any, path: Path) -> int:
        points = numba.float64[::1]
        try:
            compiled = numba.cfunc(numba.float64(numba.typeof(Situation()), points, points))(
                function
            )
        except (numba.NumbaError, TypeError) as error:
            raise InputError(f"{path}: numba cannot compile {function.__name__}: {error}") from None
        _keep_alive.append(compiled)
        return int(compiled.address)

    # Calling by address keeps the tick one compiled function, whatever plugin it meets.
    @intrinsic
    def _call_address(_: Any, address: Any, situation: Any, xs: Any, ys: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values[1:]])
            return builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])

        return numba.float64(address, situation, xs, ys), emit

    @overload(call, strict=False, jit_options={"_nrt": False, "forceinline": True})
    def _compiled_call(*_: Any) -> Any:
        return lambda functions, index, situation, xs, ys: _call_address(
            functions[index], situation, xs, ys
        )
