"""Scenarios: layers of settings from files, robot profiles and overrides.

Later layers win. A file lies on the scenario that it `extends`, or else on the defaults of its
kind of task. A robot profile lies just beneath the layer that names it.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from td_robot.base.errors import InputError
from td_robot.base.files import parse_yaml, read_yaml
from td_robot.base.shipped import config_folder
from td_robot.base.validation import declared_fields, suggestion, validate
from td_robot.settings.schema import Settings

MAX_EXTENDS = 10
MAX_KEY_PARTS = 6
WATCH_PLANNING_STEPS = 50

Layer = dict[str, Any]
Overrides = Mapping[str, Any]

# What belongs to one launch, and so is never taken from a saved run.
_PER_LAUNCH = {"run": ("out", "policy", "mode", "resume", "autostart"), "sim": ("clock",)}


@dataclass(frozen=True)
class Scenario:
    name: str
    settings: Settings

    def saved(self) -> Layer:
        """The resolved settings, without anything that would set a robot off when loaded."""
        data = self.settings.plain()
        for section, keys in _PER_LAUNCH.items():
            data[section] = {key: value for key, value in data[section].items() if key not in keys}
        if not _is_shipped(data["robot"]["profile"], "robots"):
            data["robot"]["profile"] = ""  # its values are all here, and its file may not travel
        return data

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.saved(), sort_keys=False, default_flow_style=None, width=100)


def load_scenario(source: str, overrides: Overrides | None = None) -> Scenario:
    """A shipped name, a YAML file or `gym:ID`, with dotted keys set on top."""
    if source.lower().startswith("gym:"):
        layers = _file_layers(config_folder() / "tasks" / "gym.yaml", 0)
        return _resolve(source, [*layers, {"task": {"environment": source[4:]}}], overrides, "")
    path = _find(source, Path(), "", "scenario")
    return _resolve(path.stem, _file_layers(path, 0), overrides, source)


def saved_scenario(name: str, saved: Layer, overrides: Overrides | None, source: str) -> Scenario:
    """The scenario that a policy file carries. It brings no plugin, since that would run code."""
    layer = _nested(saved, source)
    for section, keys in {**_PER_LAUNCH, "task": ("plugin",)}.items():
        for key in keys:
            _section(layer, section).pop(key, None)
    return _resolve(name, [layer], overrides, source)


def shipped_names(folder: str = "") -> list[str]:
    """The shipped scenarios, or what is in the folder `worlds` or `robots`."""
    files = (config_folder() / folder).iterdir()
    return sorted(path.stem for path in files if path.suffix in (".yaml", ".txt"))


def world_path(name: str) -> Path:
    return _find(name, Path(), "worlds", "world.file")


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Overrides from `key=value` texts."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        key = key.strip().removesuffix(":").lower()
        if not (key and equals):
            raise InputError(f"--set {assignment} is not key=value, such as learning.alpha=0.1")
        overrides.pop(key, None)
        overrides[key] = parse_value(key, text.strip())
    return overrides


def parse_value(key: str, text: str) -> Any:
    """A value as typed. Names and paths stay text; anything else is read as YAML."""
    field = declared_fields(Settings).get(key)
    return text if field is not None and field.outer_type_ is str else parse_yaml(text, key)


def dotted(data: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in data.items():
        flat |= (
            dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _resolve(name: str, layers: list[Layer], overrides: Overrides | None, source: str) -> Scenario:
    merged: Layer = {}
    for layer in layers:
        _apply(merged, copy.deepcopy(layer), whole_features=True)
    before = copy.deepcopy(merged)
    # What decides the meaning of other keys goes first, wherever it was typed.
    first = ("robot.profile", "run.policy", "run.mode")
    for key in sorted(overrides or {}, key=lambda key: key not in first):
        for layer in _expanded(_nested({key: (overrides or {})[key]}, key), Path()):
            _apply(merged, layer, whole_features=key == "features")
    if _section(merged, "run").get("mode") is None and _section(merged, "run").get("policy"):
        merged["run"]["mode"] = "drive"
    if _section(merged, "run").get("mode") == "drive" and (overrides or {}).keys() & set(first[1:]):
        # A scenario's length is for learning, and says nothing of how long to drive.
        for key in ("steps", "episodes"):
            merged["run"][key] = (
                merged["run"].get(key) if f"run.{key}" in (overrides or {}) else None
            )
    try:
        return Scenario(name, validate(Settings, merged))
    except InputError as error:
        try:
            validate(Settings, before)
        except InputError as in_file:
            if str(in_file) == str(error):
                raise InputError(f"{source}: {error}") from None
        raise


def _file_layers(path: Path, depth: int) -> list[Layer]:
    if depth > MAX_EXTENDS:
        raise InputError(f"{path}: extends goes in a circle, or past {MAX_EXTENDS} files")
    layer = _nested(read_yaml(path), str(path))
    if not layer:
        raise InputError(f"{path} sets nothing; begin it with a line such as 'extends: cliff'")
    run = _section(layer, "run")
    for key in ("autostart", "resume", *(k for k in ("steps", "episodes") if run.get(k) is None)):
        run.pop(key, None)
    if _word(_section(layer, "sim").get("clock")) == "lockstep":
        del layer["sim"]["clock"]
    kind = _word(_section(layer, "task").get("kind"))
    beneath: list[Layer] = []
    if (parent := layer.pop("extends", None)) is not None:
        beneath = _file_layers(_find(str(parent), path.parent, "", f"{path}: extends"), depth + 1)
    elif kind in shipped_names("tasks") and path.parent != config_folder() / "tasks":
        beneath = _file_layers(config_folder() / "tasks" / f"{kind}.yaml", depth + 1)
    return [*beneath, *_expanded(layer, path.parent)]


def _expanded(layer: Layer, folder: Path) -> list[Layer]:
    """A layer with its paths made absolute, above the robot profile that it names."""
    for section, key in (("run", "out"), ("run", "policy"), ("task", "plugin"), ("world", "file")):
        name = _section(layer, section).get(key)
        if isinstance(name, str) and name and not (key == "file" and _is_shipped(name, "worlds")):
            layer[section][key] = os.path.abspath(folder / os.path.expanduser(name))
    if not (name := _section(layer, "robot").get("profile")):
        return [layer]
    path = _find(str(name), folder, "robots", "robot.profile")
    layer["robot"]["profile"] = path.stem if _is_shipped(str(name), "robots") else str(path)
    profile = _nested(read_yaml(path), str(path))
    if foreign := profile.keys() - {"robot", "lidar", "safety"}:
        raise InputError(f"{path}: a profile sets robot, lidar and safety, not {min(foreign)}")
    validate(Settings, profile, str(path))
    return [profile, layer]


def _apply(merged: Layer, layer: Layer, whole_features: bool) -> None:
    """Lay `layer` on `merged`. Some keys displace others."""
    run = _section(layer, "run")
    if run.get("steps") is not None or run.get("episodes") is not None:
        _merge(merged, {"run": {"steps": None, "episodes": None}})
    if run.get("mode") is not None:
        run["mode"] = _word(run["mode"])
    if run.get("mode") == "watch":
        watching = {"algorithm": "q_learning", "planning_steps": WATCH_PLANNING_STEPS}
        _merge(merged, {"learning": watching})
    if "features" in layer and whole_features:
        merged.pop("features", None)
        merged.pop("tilings", None)
    elif isinstance(tilings := layer.get("tilings"), list) and tilings:
        used = {_word(name) for names in tilings if isinstance(names, list) for name in names}
        if used <= _section(merged, "features").keys():
            merged["features"] = {
                k: v for k, v in _section(merged, "features").items() if k in used
            }
    _merge(merged, layer)


def _merge(merged: Layer, layer: Layer) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            _merge(merged[key], value)
        else:
            merged[key] = value


def _nested(content: Mapping[Any, Any], source: str, depth: int = 0) -> Layer:
    """Lower-case keys, with dotted ones unfolded. A section left empty sets nothing."""
    layer: Layer = {}
    for key, value in content.items():
        *parents, last = str(key).strip().lower().split(".")
        if depth + len(parents) >= MAX_KEY_PARTS:
            raise InputError(f"{source}: unknown key {key}; no setting lies that deep")
        if value is None and not depth and not parents and last in Settings.__fields__:
            continue
        inner = depth + len(parents) + 1
        entry = {last: _nested(value, source, inner) if isinstance(value, dict) else value}
        for parent in reversed(parents):
            entry = {parent: entry}
        _merge(layer, entry)
    return layer


def _section(layer: Layer, name: str) -> Layer:
    section = layer.get(name)
    return section if isinstance(section, dict) else {}


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _is_shipped(name: str, folder: str) -> bool:
    return _word(name) in shipped_names(folder)


def _find(name: str, beside: Path, folder: str, what: str) -> Path:
    if _is_shipped(name, folder):
        return next((config_folder() / folder).glob(f"{_word(name)}.*"))
    path = Path(os.path.abspath(beside / os.path.expanduser(name)))
    if not os.path.isfile(path):
        if os.sep in name or "." in name:
            raise InputError(f"{what}: there is no file {path}; check the path")
        hint = suggestion(name, shipped_names(folder))
        raise InputError(f"{what}: {name} is neither a shipped name nor a file; {hint}")
    return path
