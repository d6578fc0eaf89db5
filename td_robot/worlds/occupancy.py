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


def read_map(path: Path, content: dict[Any, Any]) -> OccupancyMap:
    """The map that `content`, the YAML in `path`, describes."""
    file = validate(MapFile, content, str(path))
    levels, white, opaque = _read_image(path.parent / file.image, f"{path}: image")
    cells = _occupancy_of_levels(file, white)[levels]
    if file.mode != "raw":
        cells[~opaque] = UNKNOWN
    # AMCL and the costmaps ignore the origin's yaw, so the robot's world is the unturned one.
    return OccupancyMap(cells[::-1].copy(), file.resolution, Pose(*file.origin[:2], 0.0))


def check_map_size(columns: int, rows: int, source: str) -> None:
    if not (0 < columns * rows <= MAX_PIXELS and max(columns, rows) <= MAX_SIDE_PIXELS):
        raise InputError(f"{source} has {columns:,} x {rows:,} pixels; {_SIZE_ADVICE}")


_SIZE_ADVICE = (
    f"the limit is {MAX_PIXELS:,} pixels, and {MAX_SIDE_PIXELS:,} a side; crop it or scale it down"
)


def _occupancy_of_levels(file: MapFile, white: int) -> NDArray[np.int8]:
    """The cell that each grey level stands for. Nav2 compares in float32, so this does too."""
    shade = np.arange(white + 1, dtype=np.float32) / np.float32(white)
    if file.mode == "raw":
        percent = np.rint(shade * 255)
        return np.where(percent <= OCCUPIED, percent, UNKNOWN).astype(np.int8)
    darkness = shade if file.negate else np.float32(1) - shade
    free, occupied = np.float32(file.free_thresh), np.float32(file.occupied_thresh)
    cells = np.full(white + 1, UNKNOWN, np.int8)
    if file.mode == "scale":
        between = (free < darkness) & (darkness < occupied)
        cells[between] = np.rint((darkness[between] - free) / (occupied - free) * 100)
    cells[darkness >= occupied] = OCCUPIED
    cells[darkness <= free] = FREE
    return cells


def _read_image(path: Path, field: str) -> tuple[NDArray[Any], int, NDArray[np.bool_]]:
    """An image's grey levels, the level of white, and which pixels are opaque."""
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
                    return levels, 65535, levels != image.info.get("transparency", -1)
                has_alpha = "A" in image.mode or "transparency" in image.info
                grey = (image.convert("RGBA") if has_alpha else image).convert("LA")
                return np.asarray(grey.getchannel(0)), 255, np.asarray(grey.getchannel(1)) == 255
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{source} is too large; {_SIZE_ADVICE}") from None
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        raise InputError(
            f"{source} cannot be read ({error}); save it again as PGM, PNG or BMP"
        ) from None
