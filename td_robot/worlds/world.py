"""A world, whichever kind of file it came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from td_robot.base.jit import Floats
from td_robot.base.planar import Pose
from td_robot.worlds.geometry import Geometry, cell_geometry
from td_robot.worlds.occupancy import FREE, OccupancyMap
from td_robot.worlds.shapes import rasterised

if TYPE_CHECKING:
    from td_robot.worlds.grids import Grid

__all__ = ["OccupancyMap", "World"]


@dataclass(frozen=True, eq=False)
class World:
    """`solids` is what the file gave; `geometry` and `occupancy` derive from it on first use."""

    name: str
    kind: Literal["grid", "shapes", "map"]
    solids: Geometry | OccupancyMap
    text: str = ""  # of a text grid or a shape world, for policies to embed
    start: Pose | None = None
    goals: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    goal_area: tuple[float, float, float, float] | None = None
    grid: Grid | None = None
    notes: tuple[str, ...] = ()  # sentences on what in the file may not do as its author expects

    @cached_property
    def geometry(self) -> Geometry:
        """Shared by all users of the world: take a `private_copy` before moving obstacles."""
        if isinstance(self.solids, Geometry):
            return self.solids
        cells, origin = self.solids.cells, self.solids.origin
        return cell_geometry(cells != FREE, self.solids.resolution_m, origin.x_m, origin.y_m)

    @cached_property
    def occupancy(self) -> OccupancyMap:
        return rasterised(self.solids) if isinstance(self.solids, Geometry) else self.solids
