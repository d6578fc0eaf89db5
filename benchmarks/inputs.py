"""Large inputs, written as the files that a user would have."""

from __future__ import annotations

import json
import math
from pathlib import Path

import numpy as np
import yaml
from measuring import HERE, new_folder
from PIL import Image

WAREHOUSE = HERE.parents[1] / "shared/data/maps/nav2/warehouse.yaml"
MAP_NAME = "Nav2's warehouse" if WAREHOUSE.exists() else "a generated warehouse"


def cliff_file(rows: int, columns: int, padded_to: int = 0) -> Path:
    """A cliff walk, which solid rock may surround to make a square of side `padded_to`."""
    lines = ["." * columns] * (rows - 1) + [f"S{'C' * (columns - 2)}G"]
    lines += [""] * (padded_to - rows)
    return _written("cliff.txt", "\n".join(line.ljust(padded_to, "#") for line in lines))


def warehouse_file(area: float = 1.0) -> Path:
    """The warehouse, stretched to `area` times its floor and pixels."""
    if WAREHOUSE.exists():
        about = yaml.safe_load(WAREHOUSE.read_text())
        image = Image.open(WAREHOUSE.parent / about["image"])
    else:
        about = {"resolution": 0.03, "origin": [0, 0, 0], "negate": 0}
        about |= {"free_thresh": 0.196, "occupied_thresh": 0.65}
        rows, columns = np.indices((1674, 1006))
        shelves = (rows % 400 > 120) & (columns % 140 > 100)
        image = Image.fromarray(np.where(shelves, 0, 254).astype(np.uint8))
    path = _written("map.yaml", json.dumps(about | {"image": "map.pgm"}))
    size = [round(side * math.sqrt(area)) for side in image.size]
    image.resize(size, Image.Resampling.NEAREST).save(path.with_suffix(".pgm"))
    return path


def scenario_with_weights(weights: float) -> Path:
    """Stage 2 with one table of place and goal bearing, which has about so many weights."""
    bearing, actions = {"kind": "goal_bearing", "edges": [-90, -30, 30, 90]}, 7
    side = round(math.sqrt(weights / (len(bearing["edges"]) + 1) / actions))
    edges = np.linspace(-2.3, 2.3, side - 1).round(4)
    features = {axis: {"kind": axis, "edges": edges.tolist()} for axis in "xy"} | {
        "bearing": bearing
    }
    scenario = {"extends": "tb3_stage2", "features": features, "tilings": [["x", "y", "bearing"]]}
    return _written("weights.yaml", json.dumps(scenario))


def _written(name: str, text: str) -> Path:
    path = (new_folder() / name).resolve()
    path.write_text(text)
    return path
