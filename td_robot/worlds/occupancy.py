"""Occupancy maps, and Nav2's map files read by the rule of its Jazzy release."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from td_robot.base.errors import InputError
from td_robot.base.planar import Pose
from td_robot.base.validation import REQUIRED, Section, pydantic, setting, validate
from td_robot.worlds.coordinates import MAX_COORDINATE_M, Triple

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MAX_PIXELS = 36_000_000
MAX_SIDE_PIXELS = 30_000
MIN_RESOLUTION_M, MAX_RESOLUTION_M = 0.001, 10.0

_SIZE_ADVICE = (
    f"the limit is {MAX_PIXELS:,} pixels, and {MAX_SIDE_PIXELS:,} a side; crop it or scale it down"
)
_UNEXPLORED_GREY = 205

# Pillow knows many more, some of which run outside programs.
_IMAGE_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "GIF", "TIFF")


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """As nav_msgs/OccupancyGrid: row 0 is at the bottom, and `origin` is its left corner."""

    cells: NDArray[np.int8]
    resolution_m: float
    origin: Pose


class MapFile(Section):
    """The YAML file of a Nav2 map."""

    class Config:
        extra = "ignore"  # as Nav2 does; other tools add keys of their own

    image: str = setting(REQUIRED, "The image's path.", min_length=1, expects="the image's path")
    resolution: float = setting(
        REQUIRED, "A pixel's side in metres.", ge=MIN_RESOLUTION_M, le=MAX_RESOLUTION_M
    )
    origin: Triple = setting(
        REQUIRED,
        "The bottom-left corner.",
        expects=f"[x, y, yaw], each within ±{MAX_COORDINATE_M:,.0f}",
    )
    negate: bool = setting(REQUIRED, "Whether white is occupied.", expects="0 or 1")
    occupied_thresh: float = setting(REQUIRED, "Occupied from this darkness on.", ge=0, le=1)
    free_thresh: float = setting(REQUIRED, "Free up to this darkness.", ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = setting("trinary", "How a shade is read.")

    @pydantic.validator("free_thresh")
    def _below_occupied(cls, value: float, values: dict[str, Any]) -> float:
        if value > values.get("occupied_thresh", 1.0):
            raise InputError("must not be above occupied_thresh; swap them or lower it")
        return value


def read_map(path: Path, content: dict[Any, Any]) -> tuple[OccupancyMap, tuple[str, ...]]:
    """The map that `content`, the YAML in `path`, describes, and what may surprise its owner."""
    file = validate(MapFile, content, str(path))
    levels, opaque = _read_image(path.parent / file.image, f"{path}: image")
    meanings = _occupancy_of_levels(file)
    cells = meanings[levels]
    if file.mode != "raw":
        cells[~opaque] = UNKNOWN
    notes = []
    if file.origin[2] != 0:
        notes.append("The origin's yaw is ignored, as it is by Nav2's AMCL and costmaps.")
    if meanings[_UNEXPLORED_GREY] == FREE and (levels == _UNEXPLORED_GREY).any():
        notes.append(
            f"Grey {_UNEXPLORED_GREY}, which map savers write for unexplored space, reads as free. "
            "If it should be unknown, set free_thresh to 0.196."
        )
    origin = Pose(file.origin[0], file.origin[1], 0.0)
    return OccupancyMap(cells[::-1].copy(), file.resolution, origin), tuple(notes)


def check_map_size(columns: int, rows: int, source: str) -> None:
    if not (0 < columns * rows <= MAX_PIXELS and max(columns, rows) <= MAX_SIDE_PIXELS):
        raise InputError(f"{source} has {columns:,} x {rows:,} pixels; {_SIZE_ADVICE}")


def _occupancy_of_levels(file: MapFile) -> NDArray[np.int8]:
    """The cell that each grey level stands for. Nav2 compares in float32, so this does too."""
    levels = np.arange(256)
    if file.mode == "raw":
        return np.where(levels <= OCCUPIED, levels, UNKNOWN).astype(np.int8)
    shade = levels.astype(np.float32) / np.float32(255)
    darkness = shade if file.negate else np.float32(1) - shade
    free, occupied = np.float32(file.free_thresh), np.float32(file.occupied_thresh)
    cells = np.full(len(levels), UNKNOWN, np.int8)
    if file.mode == "scale":
        between = (free < darkness) & (darkness < occupied)
        cells[between] = np.floor((darkness[between] - free) / (occupied - free) * 100 + 0.5)
    cells[darkness >= occupied] = OCCUPIED
    cells[darkness <= free] = FREE
    return cells


def _read_image(path: Path, field: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """An image's grey levels from 0 to 255, and which pixels are opaque."""
    from PIL import Image

    source = f"{field} {path}"
    try:
        if not path.is_file():
            raise InputError(
                f"{source} is not a file; give its path from the folder of the YAML file"
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about sizes that are refused below, and metadata
            with Image.open(path, formats=_IMAGE_FORMATS) as image:
                check_map_size(*image.size, source)
                if image.mode.startswith("I"):  # 16 bits, which `convert` would clip to 8
                    levels = np.asarray(image).clip(0, 65535)
                    return levels // 257, levels != image.info.get("transparency", -1)
                has_alpha = "A" in image.mode or "transparency" in image.info
                grey = (image.convert("RGBA") if has_alpha else image).convert("LA")
                return np.asarray(grey.getchannel(0)), np.asarray(grey.getchannel(1)) == 255
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{source} is too large; {_SIZE_ADVICE}") from None
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        raise InputError(
            f"{source} cannot be read ({error}); save it again as PGM, PNG or BMP"
        ) from None
