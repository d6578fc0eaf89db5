"""Seeded random streams that give the same numbers with and without numba.

The generator is SplitMix64 (Steele, Lea and Flood 2014). Its state is one word, so a
checkpoint holds it exactly, and a draw costs less than a call into numpy's generators.
"""

from __future__ import annotations

import hashlib
import math

import numpy as np
from numpy.typing import NDArray

from td_robot.base.jit import inlined, unsigned

Stream = NDArray[np.uint64]

_WORD = unsigned(2**64 - 1)
_INCREMENT = unsigned(0x9E3779B97F4A7C15)
_FIRST = unsigned(0xBF58476D1CE4E5B9)
_SECOND = unsigned(0x94D049BB133111EB)


def new_stream(seed: int, use: str) -> Stream:
    """The stream of `seed` for one use, such as "agent". Uses are independent."""
    digest = hashlib.sha256(f"{use}:{seed}".encode()).digest()
    return np.array([int.from_bytes(digest[:8], "little")], np.uint64)


@inlined
def _next_word(stream: Stream) -> int:
    word = (unsigned(stream[0]) + _INCREMENT) & _WORD
    stream[0] = word
    word = ((word ^ (word >> unsigned(30))) * _FIRST) & _WORD
    word = ((word ^ (word >> unsigned(27))) * _SECOND) & _WORD
    return word ^ (word >> unsigned(31))


@inlined
def stir(stream: Stream, value: int) -> None:
    """Make all later draws depend on `value`, which is not negative."""
    stream[0] = _next_word(stream) ^ unsigned(value)


@inlined
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return float(_next_word(stream) >> unsigned(11)) * 2.0**-53


@inlined
def between(stream: Stream, low: float, high: float) -> float:
    return low + (high - low) * uniform(stream)


@inlined
def below(stream: Stream, count: int) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(uniform(stream) * count)


@inlined
def normal(stream: Stream) -> float:
    """A standard normal number, by the Box-Muller transform."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(math.tau * uniform(stream))
