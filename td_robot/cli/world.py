"""`td-robot world`."""

from __future__ import annotations

import argparse
import shutil
from typing import Any

import numpy as np

from td_robot.cli.drawing import Sketch
from td_robot.report import raster
from td_robot.settings.scenario import shipped_names, world_path
from td_robot.worlds.geometry import mover_circles
from td_robot.worlds.grids import WALL
from td_robot.worlds.loading import load_world
from td_robot.worlds.occupancy import FREE, OCCUPIED, UNKNOWN
from td_robot.worlds.world import World

LEGEND = "# solid   ~ unknown   S start   G goal   C cliff   o moving obstacle"
TEXT_ROWS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(shipped_names("worlds"))
    parser.add_argument(
        "file", metavar="FILE", help=f"a text grid, a shape world, a Nav2 map's YAML, or {names}"
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    world = load_world(world_path(arguments.file))
    about, (columns, rows) = describe(world), shutil.get_terminal_size()
    width, height, size_m = about["width"], about["height"], about["resolution"]
    print(draw(world, columns, max(rows - TEXT_ROWS, 8)), LEGEND, sep="\n")
    size = f" of {size_m:g} m, or {width * size_m:.4g} x {height * size_m:.4g} m"
    print(f"{width:,} x {height:,} cells{size * (world.grid is None)}")
    print("{free:,} free, {occupied:,} occupied, {unknown:,} unknown".format(**about))
    for note in world.notes:
        print(note)
    return about


def describe(world: World) -> dict[str, Any]:
    """Sizes and counts in a text grid's own cells, or else in those of the occupancy map."""
    cells = world.occupancy.cells
    if world.grid is not None:
        cells = np.where(world.grid.kinds == WALL, OCCUPIED, FREE)
    return {
        "kind": world.kind,
        "width": cells.shape[1],
        "height": cells.shape[0],
        "resolution": world.occupancy.resolution_m,
        "free": int(np.count_nonzero(cells == FREE)),
        "occupied": int(np.count_nonzero(cells > FREE)),
        "unknown": int(np.count_nonzero(cells == UNKNOWN)),
        "notes": list(world.notes),
    }


def draw(world: World, columns: int, rows: int) -> str:
    """The world with +x to the right and +y up, in at most `columns` by `rows` characters."""
    starts, goals = [list(world.start)] if world.start else [], world.goals.tolist()
    if world.grid is not None:
        start, goals = raster.grid_landmarks(world.grid)
        starts = [start]
    movers = mover_circles(world.geometry).tolist() if world.kind == "shapes" else []
    marked = raster.raster_of(world).marked(raster.GOAL, goals).marked(raster.START, starts)
    return Sketch(marked, columns, rows, world.grid is not None).draw({"movers": movers})
