"""Worlds from their files, and to and from the arrays that a policy file embeds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from td_robot.base.errors import InputError
from td_robot.base.files import MAX_YAML_BYTES, parse_yaml, read_text, read_yaml
from td_robot.base.planar import Pose
from td_robot.base.validation import validate
from td_robot.worlds.coordinates import MAX_COORDINATE_M
from td_robot.worlds.geometry import clearance, without_movers
from td_robot.worlds.grids import MAX_CELLS
from td_robot.worlds.occupancy import (
    MAX_RESOLUTION_M,
    MIN_RESOLUTION_M,
    OCCUPIED,
    UNKNOWN,
    MapFile,
    OccupancyMap,
    check_map_size,
    read_map,
)
from td_robot.worlds.shapes import ShapeFile, shape_geometry
from td_robot.worlds.text_grids import parse_grid
from td_robot.worlds.world import World

MAX_GRID_BYTES = 2 * MAX_CELLS
_IMAGE_SUFFIXES = (".pgm", ".png", ".bmp", ".jpg", ".jpeg")


def load_world(path: Path, cell_size_m: float = 0.4) -> World:
    """A shape world or a Nav2 map from a .yaml or .yml file, or a text grid from any other."""
    path, name = Path(path), str(path)
    if path.suffix.lower() in _IMAGE_SUFFIXES:
        raise InputError(f"{name} is an image; give the map's YAML file, which names it")
    if path.suffix.lower() not in (".yaml", ".yml"):
        return parse_grid(read_text(path, MAX_GRID_BYTES), name, cell_size_m)
    content = read_yaml(path)
    keys = {str(key).strip().lower() for key in content}
    if "bounds_m" not in keys and keys & MapFile.__fields__.keys():
        occupancy, notes = read_map(path, content)
        return World(name, "map", occupancy, notes=notes)
    if not keys & ShapeFile.__fields__.keys():
        raise InputError(
            f"{name} is not a world; a shape world has the key bounds_m, and a Nav2 map has image"
        )
    return _shape_world(content, read_text(path, MAX_YAML_BYTES), name)


def world_arrays(world: World) -> dict[str, NDArray[Any]]:
    """A map's cells and placement, or the UTF-8 text of any other world under its kind."""
    if world.kind != "map":
        return {world.kind: np.frombuffer(world.text.encode(), np.uint8)}
    occupancy = world.occupancy
    placement = np.array([occupancy.resolution_m, occupancy.origin.x_m, occupancy.origin.y_m])
    return {"map": occupancy.cells, "map_placement": placement}


def world_from_arrays(arrays: Mapping[str, NDArray[Any]], name: str, cell_size_m: float) -> World:
    """The inverse of `world_arrays`, with the checks of `load_world`. Other keys are ignored."""
    if "grid" in arrays:
        return parse_grid(_text(arrays["grid"], MAX_GRID_BYTES, name), name, cell_size_m)
    if "shapes" in arrays:
        text = _text(arrays["shapes"], MAX_YAML_BYTES, name)
        if isinstance(content := parse_yaml(text, name), dict):
            return _shape_world(content, text, name)
    elif "map" in arrays and "map_placement" in arrays:
        return World(name, "map", _embedded_map(arrays["map"], arrays["map_placement"], name))
    raise _damaged(name)


def _shape_world(content: dict[Any, Any], text: str, name: str) -> World:
    file = validate(ShapeFile, content, name)
    geometry = shape_geometry(file)
    places = {f"goals_m[{index}]": goal for index, goal in enumerate(file.goals_m)}
    start = None
    if file.start is not None:
        places["start.at_m"] = x_m, y_m = file.start.at_m
        start = Pose(x_m, y_m, math.radians(file.start.yaw_deg))
    still = without_movers(geometry)
    for key, (x_m, y_m) in places.items():
        if clearance(still, x_m, y_m, 1.0) == 0:
            raise InputError(f"{name}: {key} is inside an obstacle or outside bounds_m; move it")
    goals = np.array(file.goals_m, float).reshape(-1, 2)
    area: Any = file.goal_area_m
    return World(name, "shapes", geometry, text, start=start, goals=goals, goal_area=area)


def _text(array: NDArray[Any], max_bytes: int, name: str) -> str:
    if array.dtype != np.uint8 or array.size > max_bytes:
        raise _damaged(name)
    try:
        return array.tobytes().decode()
    except UnicodeDecodeError:
        raise _damaged(name) from None


def _embedded_map(cells: NDArray[Any], placement: NDArray[Any], name: str) -> OccupancyMap:
    if (cells.dtype, cells.ndim, placement.dtype, placement.shape) != (np.int8, 2, float, (3,)):
        raise _damaged(name)
    check_map_size(cells.shape[1], cells.shape[0], f"{name}: its map")
    resolution_m, x_m, y_m = placement.tolist()
    if not (
        UNKNOWN <= cells.min() <= cells.max() <= OCCUPIED
        and MIN_RESOLUTION_M <= resolution_m <= MAX_RESOLUTION_M
        and np.abs(placement).max() <= MAX_COORDINATE_M
    ):
        raise _damaged(name)
    return OccupancyMap(cells, resolution_m, Pose(x_m, y_m, 0.0))


def _damaged(name: str) -> InputError:
    return InputError(
        f"{name}: the world stored in it is damaged; use another copy, or train again"
    )
