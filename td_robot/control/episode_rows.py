"""Episodes as the lines of `episodes.csv`.

The trainer ends millions of episodes a second, which is more than Python can format.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from td_robot.base import outcomes
from td_robot.base.jit import Floats, inlined, kernel, unsigned

HEADER = b"episode,steps,return,outcome\n"
_DECIMALS = 9
_LARGEST = 9e18
_MAX_LINE_BYTES = 96
_COMMA, _MINUS, _POINT, _ZERO = b",-.0"
_ENDINGS = np.array([f",{name}\n" for name in outcomes.NAMES], "S16").view(np.uint8).reshape(-1, 16)

Bytes = NDArray[np.uint8]


def as_csv(done_before: int, rows: Floats) -> bytes:
    """`rows` hold steps, return and outcome. Episodes count from 1; returns have nine decimals."""
    text = np.empty(len(rows) * _MAX_LINE_BYTES, np.uint8)
    return text[: _write_rows(done_before, rows, _ENDINGS, text)].tobytes()


@kernel
def _write_rows(done_before: int, rows: Floats, endings: Bytes, text: Bytes) -> int:
    end = 0
    for row in range(len(rows)):
        end = _write_digits(text, end, done_before + row + 1, 1)
        text[end] = _COMMA
        end = _write_digits(text, end + 1, int(rows[row, 0]), 1)
        text[end] = _COMMA
        end = _write_number(text, end + 1, rows[row, 1])
        for letter in endings[int(rows[row, 2])]:
            if letter == 0:
                break
            text[end] = letter
            end += 1
    return end


@inlined
def _write_number(text: Bytes, end: int, value: float) -> int:
    size = abs(value) if abs(value) < _LARGEST else _LARGEST
    whole, decimals = math.floor(size), _DECIMALS
    carry, fraction = divmod(math.floor((size - whole) * 10**_DECIMALS + 0.5), 10**_DECIMALS)
    if value < 0.0 and whole + carry + fraction > 0:
        text[end] = _MINUS
        end += 1
    end = _write_digits(text, end, whole + carry, 1)
    if fraction == 0:
        return end
    while fraction % 10 == 0:
        fraction, decimals = fraction // 10, decimals - 1
    text[end] = _POINT
    return _write_digits(text, end + 1, fraction, decimals)


@inlined
def _write_digits(text: Bytes, end: int, value: int, least: int) -> int:
    ten, rest = unsigned(10), unsigned(value)
    count, power = 1, ten
    while rest >= power or count < least:
        count, power = count + 1, power * ten
    for place in range(end + count - 1, end - 1, -1):
        text[unsigned(place)] = unsigned(_ZERO) + rest % ten
        rest //= ten
    return end + count
