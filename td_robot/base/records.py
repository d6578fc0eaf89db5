"""Records: groups of named scalars that kernels read and write in place."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from td_robot.base.jit import COMPILED

_STORAGE = {"float": np.float64, "int": np.int64, "bool": np.bool_}
_PYTHON = {"f": float, "i": int, "b": bool}


class Record:
    """Subclasses annotate `float`, `int` and `bool` fields, which start at zero.

    Under numba an instance is a numpy record, which a kernel receives as one pointer.
    Without numba it is an ordinary object, which is faster there.
    """

    _layout: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._layout = _describe(cls)

    def __new__(cls, **values: float) -> Any:
        layout = cls._layout
        if unknown := values.keys() - set(layout.names):
            raise TypeError(f"{cls.__name__} has no field {sorted(unknown)}")
        record = np.zeros(1, layout)[0] if COMPILED else super().__new__(cls)
        for name in layout.names:
            setattr(record, name, _PYTHON[layout[name].kind](values.get(name, 0)))
        return record

    def __init__(self, **values: float) -> None:
        """`__new__` has set the fields."""


def is_record(value: object) -> bool:
    return isinstance(value, Record | np.record)


def fields_of(record: Any) -> dict[str, Any]:
    """A record's fields as plain Python values."""
    layout = record.dtype if COMPILED else record._layout
    return {name: _PYTHON[layout[name].kind](getattr(record, name)) for name in layout.names}


def _describe(record_class: type) -> Any:
    fields = [
        (name, _STORAGE[str(getattr(kind, "__name__", kind))])
        for name, kind in record_class.__annotations__.items()
    ]
    if taken := [name for name, _ in fields if hasattr(np.record, name)]:
        raise TypeError(f"{record_class.__name__} cannot use numpy's attribute names {taken}")
    return np.dtype((np.record, np.dtype(fields, align=True)))
