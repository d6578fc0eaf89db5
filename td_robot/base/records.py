"""Records: groups of named scalars that kernels read and write in place."""

from __future__ import annotations

import operator
from typing import Any, ClassVar

import numpy as np

from td_robot.base.jit import COMPILED

_TYPES: dict[str, Any] = {"float": float, "int": int, "bool": bool}


class Record:
    """Subclasses annotate `float`, `int` and `bool` fields, which start at zero.

    Under numba an instance is a numpy structured scalar, which a kernel receives as one pointer.
    Without numba it is an ordinary object, which is faster there.
    """

    _types: ClassVar[dict[str, Any]]
    _layout: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        kinds = cls.__annotations__.items()
        cls._types = {name: _TYPES[str(getattr(kind, "__name__", kind))] for name, kind in kinds}
        # numpy's own `record` looks attributes up twenty times more slowly than these properties.
        members = {name: _field(name) for name in cls._types} | {"_types": cls._types}
        scalar = type(cls.__name__, (np.void,), members)
        cls._layout = np.dtype((scalar, np.dtype(list(cls._types.items()), align=True)))

    def __new__(cls, **values: float) -> Any:
        if unknown := values.keys() - cls._types.keys():
            raise TypeError(f"{cls.__name__} has no field {sorted(unknown)}")
        record = np.zeros(1, cls._layout)[0] if COMPILED else super().__new__(cls)
        for name, kind in cls._types.items():
            setattr(record, name, kind(values.get(name, 0)))
        return record

    def __init__(self, **values: float) -> None:
        """`__new__` has set the fields."""


def is_record(value: object) -> bool:
    return isinstance(value, Record | np.void)


def fields_of(record: Any) -> dict[str, Any]:
    """A record's fields as plain Python values."""
    return {name: kind(getattr(record, name)) for name, kind in record._types.items()}


def _field(name: str) -> Any:
    return property(
        operator.itemgetter(name), lambda record, value: record.__setitem__(name, value)
    )
