"""`policy.npz`: the weights, and all that gives them meaning. It holds no pickle.

| Array | Holds |
| --- | --- |
| `format_version` | 1 |
| `q`, `visits` | weights and visit counts, features x actions |
| `about` | JSON text: the scenario's name, its resolved settings, and the run's progress |
| `world.*` | the world, so that the policy opens after the world's file has gone |
| `state.*` | all else that an exact resume needs |
"""

from __future__ import annotations

import contextlib
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from td_robot.base.errors import InputError
from td_robot.base.files import replacing
from td_robot.base.jit import Floats, Ints
from td_robot.settings.schema import MAX_WEIGHTS

FORMAT_VERSION = 1
FILE_NAME = "policy.npz"
MAX_ARRAY_BYTES = 16 * MAX_WEIGHTS
MAX_ABOUT_BYTES = 1 << 25
MAX_WORLD_BYTES = 1 << 28

Arrays = dict[str, NDArray[Any]]
_ABOUT = {"name": str, "settings": dict, "overrides": dict, "steps": int, "episodes": int}


@dataclass(frozen=True, eq=False)
class PolicyFile:
    path: Path
    about: dict[str, Any]
    q: Floats
    visits: Ints
    world: Arrays
    state: Arrays  # empty unless asked for


def write_policy(path: Path, about: Mapping[str, Any], arrays: Arrays) -> None:
    """Replace `path` in one step. If writing fails, the old file stays whole."""
    everything: dict[str, Any] = {
        "format_version": np.array(FORMAT_VERSION),
        "about": np.array(json.dumps(about)),
        **arrays,
    }
    with replacing(path) as file:
        np.savez(file, **everything)


def read_policy(source: str | Path, with_state: bool = False) -> PolicyFile:
    """Read a policy file, or the one in a run folder."""
    path = Path(source).expanduser()
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"there is no policy file {path}; give a policy.npz or a run folder")
    with _readable(path), zipfile.ZipFile(path) as archive:
        version = int(_array(archive, "format_version", 8).item())
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this td_robot reads version "
                f"{FORMAT_VERSION}; upgrade td_robot"
            )
        about = json.loads(_array(archive, "about", MAX_ABOUT_BYTES).item())
        if not all(isinstance(about[key], kind) for key, kind in _ABOUT.items()):
            raise ValueError("its description is malformed")
        q = _array(archive, "q", 8 * MAX_WEIGHTS).astype(np.float64, "C", "same_kind", copy=False)
        visits = _array(archive, "visits", q.nbytes).astype(np.int64, "C", "same_kind", copy=False)
        if q.ndim != 2 or not q.size or visits.shape != q.shape or not np.isfinite(q).all():
            raise ValueError("q is not a table of finite weights with a visit count for each")
        world = _group(archive, "world.", MAX_WORLD_BYTES)
        state = _group(archive, "state.", 3 * MAX_ARRAY_BYTES) if with_state else {}
    return PolicyFile(path, about, q, visits, world, state)


@contextlib.contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # zipfile, zlib, numpy and json each have their own ways to say "damaged".
    except (
        OSError,
        EOFError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RuntimeError,
        SyntaxError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path} is truncated, damaged or not a td_robot policy ({error}); use another copy"
        ) from None


def _group(archive: zipfile.ZipFile, prefix: str, max_bytes: int) -> Arrays:
    members = [member for member in archive.infolist() if member.filename.startswith(prefix)]
    if sum(member.file_size for member in members) > max_bytes:
        raise ValueError(f"{prefix}* inflates past the limit of {max_bytes:,} bytes")
    names = [member.filename.removesuffix(".npy") for member in members]
    return {name.removeprefix(prefix): _array(archive, name, max_bytes) for name in names}


def _array(archive: zipfile.ZipFile, name: str, max_bytes: int) -> NDArray[Any]:
    """One array, whose header is checked first, since numpy allocates whatever it claims."""
    with archive.open(f"{name}.npy") as file:
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        size = math.prod(shape) * (max(dtype.itemsize, 8) if name == "q" else dtype.itemsize)
        if size > max_bytes:
            raise ValueError(f"{name} inflates past the limit of {max_bytes:,} bytes")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
