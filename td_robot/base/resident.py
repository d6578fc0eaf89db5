"""Kernels that Python calls once a step, without handing over their state each time.

Passing a learner to a kernel takes as long as hundreds of decisions. So such a kernel is written
as a generator, `routine(pin, copy, inputs)`, which is given its state once. numba copies records
into a generator, so the routine gets the real state back with `pinned(pin, copy)` at each step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from td_robot.base.jit import COMPILED, Ints, kernel

State = TypeVar("State")
PIN_WORDS = 2_048


class Resident:
    """Write numbers to `inputs`, then `resume()` gives the routine's next answer."""

    def __init__(self, routine: Callable[..., Iterator[Any]], state: Any, inputs: int) -> None:
        pin, numbers = np.zeros(PIN_WORDS, np.int64), np.zeros(inputs)
        if COMPILED:
            _pin(pin, state)
        self._in_use = pin, state  # kernels count no references, so keep this object
        self.inputs: Any = numbers.data
        self.resume: Callable[[], Any] = routine(pin, state, numbers).__next__


def _same(pin: Ints, copy: State) -> State:
    return copy


pinned = _same

if COMPILED:
    from numba import types
    from numba.core.typing import Signature
    from numba.extending import intrinsic

    def _slot(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        """The pin's memory, as room for the state's pointers."""
        assert context.get_abi_sizeof(values[1].type) <= 8 * PIN_WORDS
        pin = context.make_array(signature.args[0])(context, builder, values[0])
        return builder.bitcast(pin.data, values[1].type.as_pointer())

    @intrinsic
    def _store(_: Any, pin: Any, state: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            builder.store(values[1], _slot(context, builder, signature, values))

        return types.void(pin, state), emit

    @intrinsic
    def _load(_: Any, pin: Any, copy: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_slot(context, builder, signature, values))

        return Signature(copy, (pin, copy), None), emit

    @kernel
    def _pin(pin: Ints, state: Any) -> None:
        _store(pin, state)

    # An overload would not do: a compiled function returns its records as copies too.
    pinned = _load
