"""Declared fields, checked by pydantic, with one plain message for the first mistake.

The version 1 interface is used because it is the one that a robot's apt has.
"""

from __future__ import annotations

import difflib
import reprlib
import typing
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from td_robot.base.errors import InputError

if TYPE_CHECKING:
    from pydantic import v1 as pydantic
else:
    try:
        from pydantic import v1 as pydantic
    except ImportError:
        import pydantic

Declared = TypeVar("Declared", bound="Section")
REQUIRED: Any = ...


def setting(default: Any, help_text: str, **bounds: Any) -> Any:
    """Declare a field. `bounds` are pydantic's: `ge`, `gt`, `le`, `lt`, `min_items`, `alias`."""
    return pydantic.Field(default, description=help_text, **bounds)


class Section(pydantic.BaseModel):
    """An immutable group of fields. Keys and choices may come in any letter case.

    A validator of a subclass raises `InputError` with the rest of a sentence that begins
    with the key, such as "must rise from left to right".
    """

    class Config:
        allow_mutation = False
        allow_inf_nan = False
        extra = "forbid"
        copy_on_model_validation = "none"

    @pydantic.root_validator(pre=True)
    def _fold_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {key.strip().lower(): value for key, value in values.items()}

    @pydantic.validator("*", pre=True)
    def _read_as_typed(cls, value: Any, field: Any) -> Any:
        """Accept `Sarsa` and `1e6`, but not the `yes` and `2.5` that pydantic makes 1 and 2."""
        kind = field.outer_type_
        if field.allow_none and str(value).strip().lower() == "auto" and not _is(kind, str):
            return None
        if typing.get_origin(kind) is Literal:
            return value.strip().lower() if isinstance(value, str) else value
        if _is(kind, bool) or not _is(kind, int | float) or value is None:
            return value
        if isinstance(value, bool):
            raise TypeError
        number = value if isinstance(value, int) else float(value)
        if abs(number) > 1e300 or (_is(kind, int) and number != int(number)):
            raise ValueError
        return number


def validate(section: type[Declared], content: dict[Any, Any], source: str = "") -> Declared:
    """Build `section` from plain data. `source`, such as a file name, opens any message."""
    prefix = f"{source}: " if source else ""
    try:
        return section.parse_obj(_with_text_keys(content))
    except pydantic.ValidationError as failure:
        errors = failure.errors()
        first = next((e for e in errors if e["type"] == "value_error.extra"), errors[0])
        raise InputError(prefix + _explain(section, content, first)) from None
    except OverflowError:
        raise InputError(f"{prefix}a number is too large to compute with") from None


def expectation(field: Any) -> str:
    """What a field accepts, in words."""
    kind, limits = field.outer_type_, field.field_info
    if described := limits.extra.get("expects"):
        return str(described)
    if typing.get_origin(kind) is Literal:
        return "one of " + ", ".join(map(str, typing.get_args(kind)))
    if _is(kind, bool):
        return "true or false"
    if _is(kind, int | float):
        low = f" from {limits.ge:,}" if limits.ge is not None else ""
        low = f" above {limits.gt:,}" if limits.gt is not None else low
        high = f" {'up ' * (limits.ge is None)}to {limits.le:,}" if limits.le is not None else ""
        auto = ", or auto" if field.allow_none else ""
        return ("a whole number" if _is(kind, int) else "a number") + low + high + auto
    if _is(kind, Section):
        return "the keys " + ", ".join(f.alias for f in kind.__fields__.values())
    return "text" if _is(kind, str) else "a list"


def suggestion(word: str, known: Iterable[str]) -> str:
    """Advice for a name that is not among `known`."""
    names = list(known)
    same_ending = [name for name in names if name.endswith("." + word.rpartition(".")[2])]
    nearest = same_ending or difflib.get_close_matches(word[:100], names, n=1)
    return f"did you mean {nearest[0]}?" if nearest else "choose from " + ", ".join(names[:40])


def declared_fields(section: type[Section], prefix: str = "") -> dict[str, Any]:
    """Every field beneath `section`, by its dotted key."""
    fields: dict[str, Any] = {}
    for field in section.__fields__.values():
        if _is(field.outer_type_, Section) and "expects" not in field.field_info.extra:
            fields |= declared_fields(field.outer_type_, f"{prefix}{field.alias}.")
        else:
            fields[prefix + field.alias] = field
    return fields


def _is(kind: Any, parent: Any) -> bool:
    return typing.get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, parent)


def _with_text_keys(content: Any) -> Any:
    if isinstance(content, dict):
        return {str(key): _with_text_keys(value) for key, value in content.items()}
    return [_with_text_keys(item) for item in content] if isinstance(content, list) else content


def _explain(section: type[Section], content: Any, error: Any) -> str:
    root, key, field, value, owner_key = section, "", None, content, ""
    for part in (part for part in error["loc"] if part != "__root__"):
        if isinstance(value, dict):
            value = {str(k).strip().lower(): v for k, v in value.items()}.get(str(part).lower())
        elif isinstance(value, list | tuple) and isinstance(part, int):
            value = value[part]
        key += f"[{part}]" if isinstance(part, int) else f".{part}" if key else part
        named = {f.alias: f for f in section.__fields__.values()}
        if part in named and _is(named[part].type_, Section):
            field, section, owner_key = named[part], named[part].type_, ""
        elif part in named:
            field = named[part]
        else:
            owner_key = key.removesuffix(str(part))
    if error["type"] == "value_error.extra":
        known = {**declared_fields(section, owner_key), **declared_fields(root)}
        while isinstance(value, dict) and value:
            child, value = next(iter(value.items()))
            key += f".{child}"
        return f"unknown key {key}; {suggestion(key, known)}"
    if error["type"] == "value_error.input":
        return f"{key} {error['msg']}".strip()
    found = "missing" if value is None else reprlib.repr(value)
    return f"{key} is {found}; expected {expectation(field)}"
