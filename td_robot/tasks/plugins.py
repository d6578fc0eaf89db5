"""Users' own rewards and features: functions from a Python file, called inside the tick."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.files import MAX_YAML_BYTES, read_text
from td_robot.base.jit import COMPILED, Floats
from td_robot.base.records import Record

Functions = Any  # addresses of compiled functions under numba, else the functions themselves
_keep_alive: list[Any] = []
# A compiled plugin cannot raise into the tick, so dividing by zero gives infinity as in numpy.
_OPTIONS = {"error_model": "numpy"}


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
    addresses = _loaded(path, _text_of(path), tuple(names)) if path and names else []
    return np.array(addresses, np.int64) if COMPILED else addresses


def _text_of(path: str) -> str:
    try:
        return read_text(Path(path), MAX_YAML_BYTES)
    except InputError as error:
        raise InputError(f"task.plugin {error}") from None


@functools.cache  # compiling takes a second, and an evaluation asks three times
def _loaded(path: str, text: str, names: tuple[str, ...]) -> list[Any]:
    defined: dict[str, Any] = {"__name__": "td_robot_plugin", "__file__": path}
    try:
        exec(compile(text, path, "exec"), defined)
    except (Exception, SystemExit) as error:
        raise InputError(f"task.plugin {path} cannot be run: {error!r}") from None
    for name in names:
        if not callable(defined.get(name)):
            raise InputError(f"task.plugin {path} defines no function {name}; add it")
    functions = [defined[name] for name in names]
    if COMPILED:
        # The file's functions may call each other, with no need for its author to know numba.
        for value in defined.values():
            if inspect.isfunction(value) and value.__globals__ is defined:
                register_jitable(**_OPTIONS)(value)
    return [
        _prepared(function, name, path) for function, name in zip(functions, names, strict=True)
    ]


def _prepared(function: Any, name: str, path: str) -> Any:
    try:
        inspect.signature(function).bind(Situation(), None, None)
    except TypeError:
        raise InputError(f"task.plugin {path}: {name} must take (now, xs, ys)") from None
    return _address(function, name, path) if COMPILED else function


def call(functions: Functions, index: int, situation: Situation, xs: Floats, ys: Floats) -> float:
    return float(functions[index](situation, xs, ys))


if COMPILED:
    import numba
    from llvmlite import ir
    from numba.extending import intrinsic, overload, register_jitable

    def _address(function: Any, name: str, path: str) -> int:
        points = numba.float64[::1]
        signature = numba.float64(numba.typeof(Situation()), points, points)
        try:
            compiled = numba.cfunc(signature, **_OPTIONS)(getattr(function, "py_func", function))
        except Exception as error:  # numba has many, with no common parent
            lines = [line for line in str(error).splitlines() if line.strip()]
            cause = next((line for line in lines if not line.startswith("Failed in")), "")
            raise InputError(
                f"task.plugin {path}: numba cannot compile {name} ({cause.strip()}); "
                "keep to numbers, loops, math and numpy"
            ) from None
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
