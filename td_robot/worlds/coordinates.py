"""Short lists of numbers in world files, such as `[x, y]`, as types of declared fields."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

MAX_COORDINATE_M = 10_000_000.0  # room for a map in UTM coordinates


class _Numbers(tuple[float, ...]):
    size: int

    @classmethod
    def __get_validators__(cls) -> Iterator[Callable[[Any], Any]]:
        yield cls._read

    @classmethod
    def _read(cls, value: Any) -> tuple[float, ...]:
        if not isinstance(value, list | tuple) or any(isinstance(item, bool) for item in value):
            raise TypeError
        numbers = tuple(map(float, value))
        if len(numbers) != cls.size or not all(abs(n) <= MAX_COORDINATE_M for n in numbers):
            raise ValueError
        return numbers


class Pair(_Numbers):
    size = 2


class Triple(_Numbers):
    size = 3


class Quadruple(_Numbers):
    size = 4
