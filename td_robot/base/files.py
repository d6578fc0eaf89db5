"""Reading users' text and YAML within limits, and writing files whole or not at all."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import yaml

from td_robot.base.errors import InputError

MAX_YAML_BYTES = 1 << 20
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 200_000

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_text(path: Path, max_bytes: int) -> str:
    """The UTF-8 text of a file, without a BOM and with "\\n" for every line ending."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file; give the path of a file")
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}; check the path") from None


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a YAML file. An empty file is an empty mapping."""
    content = parse_yaml(read_text(path, MAX_YAML_BYTES), str(path))
    if content is not None and not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines, with a space after each colon")
    return content or {}


def parse_yaml(text: str, source: str) -> Any:
    """Plain data from YAML text. `source` names the text in messages."""
    try:
        _check_size(text, source)
        loader = _Loader(text)
        root = loader.get_single_node()
        _check_keys(root, source)
        return None if root is None else loader.construct_document(root)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "\t" in text else ""
        hint = "; replace its non-breaking spaces with plain ones" if "\xa0" in text else hint
        raise InputError(f"{source}{line} is not valid YAML: {error.problem}{hint}") from None
    # PyYAML's constructors let these through for scalars such as 2024-13-45 or `!!bool x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def _check_size(text: str, source: str) -> None:
    """Refuse deep nesting and aliases that multiply, before anything is built."""
    values = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # anchor: values and depth beneath it
    unclosed: list[list[Any]] = []  # anchor, values before it, deepest level within it
    for event in yaml.parse(text, Loader=_Loader):
        size, depth = 1, 0
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append([event.anchor, values, 0])
            anchored[event.anchor] = (MAX_YAML_VALUES, 0)  # an alias to itself never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, deepest = unclosed.pop()
            size, depth = 0, deepest - len(unclosed)
            anchored[anchor] = (values - before, depth)
        elif isinstance(event, yaml.AliasEvent):
            size, depth = anchored.get(event.anchor, (1, 0))
        values += size
        depth += len(unclosed)
        if unclosed:
            unclosed[-1][2] = max(unclosed[-1][2], depth)
        if depth > MAX_YAML_DEPTH:
            raise InputError(f"{source} nests deeper than the limit of {MAX_YAML_DEPTH} levels")
        if values > MAX_YAML_VALUES:
            raise InputError(
                f"{source} holds more than the limit of {MAX_YAML_VALUES:,} values, "
                "counting what its aliases repeat"
            )


def _check_keys(node: yaml.Node | None, source: str) -> None:
    """Refuse a key given twice, where PyYAML would silently keep the last."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(item, source)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            name = str(key.value).lower()
            if name in seen and name != "<<":
                line = key.start_mark.line + 1
                raise InputError(f"{source}, line {line}: '{key.value}' is given twice; keep one")
            seen.add(name)
            _check_keys(value, source)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
