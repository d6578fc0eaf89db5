"""A GIF of a policy driving: its first episodes as they come, good or bad."""

from __future__ import annotations

import io
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageColor, ImageDraw

from td_robot.base.errors import InputError
from td_robot.report import style
from td_robot.report.raster import grid_landmarks
from td_robot.report.runs import Run
from td_robot.training.rollouts import driving

FRAMES = 240
FRAME_MS = 60
TICKS_PER_FRAME = 2
SIDE_PX, MARGIN_PX, CAPTION_PX = 400, 10, 18
OVERSAMPLING = 2  # Pillow draws jagged edges, so frames are drawn large and then reduced


def driving_gif(run: Run) -> bytes:
    if run.settings.task.kind == "gym":
        raise InputError(f"{run.folder} has no robot to show; leave out --gif")
    if run.lacks_plugin:
        raise InputError(f"{run.folder} needs its plugin to drive; give --plugin FILE")
    palette = _palette()
    frames = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in _frames(run))
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=FRAME_MS, loop=0)
    return file.getvalue()


def _palette() -> Image.Image:
    """One for all frames, so that each stores only what changed."""
    inks = (style.BLACK, style.BLUE, style.SKY, style.GREEN, style.ORANGE, style.VERMILION)
    values = [70, 70, 70, 246, 220, 170, 255, 255, 255]
    for ink, share in itertools.product(inks, (1.0, 0.75, 0.5, 0.2)):
        values += [round(255 + share * (level - 255)) for level in ImageColor.getrgb(ink)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(values)
    return palette


def _frames(run: Run) -> Iterator[Image.Image]:
    stage = _Stage(run)
    trail: list[tuple[float, float]] = []
    ended: Counter[str] = Counter()
    speed = TICKS_PER_FRAME * run.settings.period_s * 1000 / FRAME_MS
    for tick, view in enumerate(itertools.islice(driving(run.scene), FRAMES * TICKS_PER_FRAME)):
        if trail and math.dist(trail[-1], view["pose"][:2]) > 0.25:
            trail.clear()  # a cliff sent it back
        trail.append(tuple(view["pose"][:2]))
        if over := view["outcome"] != "running":
            ended[view["outcome"]] += 1
        if over or tick % TICKS_PER_FRAME == 0:
            counts = f"goals: {ended['goal']}      " * (run.settings.task.kind != "wander")
            caption = f"{counts}collisions: {ended['collision']}      simulated, {speed:.0f}x speed"
            yield from [stage.frame(view, trail, caption)] * (4 if over else 1)
        if over:
            trail.clear()


class _Stage:
    def __init__(self, run: Run) -> None:
        self._area, self._settings = run.raster, run.settings
        area, margin = self._area, OVERSAMPLING * MARGIN_PX
        self._scale = OVERSAMPLING * SIDE_PX / max(area.width_m, area.height_m)
        width, height = (max(round(m * self._scale), 1) for m in (area.width_m, area.height_m))
        size = OVERSAMPLING * SIDE_PX + 2 * margin, height + 2 * margin + OVERSAMPLING * CAPTION_PX
        self._world = Image.new("RGB", size, "white")
        walls = area.image(max(width, height)).resize((width, height), Image.Resampling.NEAREST)
        self._world.paste(walls, (margin, margin))
        pen = ImageDraw.Draw(self._world)
        pen.rectangle((margin, margin, margin + width, margin + height), outline=style.GREY)
        if run.settings.task.kind == "grid":
            for goal in grid_landmarks(run.scene.grid)[1]:
                self._goal(pen, goal, 0.4 * run.scene.grid.cell_size_m)

    def frame(self, view: dict[str, Any], trail: list[Any], caption: str) -> Image.Image:
        picture = self._world.copy()
        pen = ImageDraw.Draw(picture)
        if "goal" in view:
            self._goal(pen, view["goal"], self._settings.task.goal_tolerance_m)
        pen.line([self._pixel(*place) for place in trail], style.SKY, 3 * OVERSAMPLING, "curve")
        for x_m, y_m, radius_m in view["movers"]:
            pen.ellipse(self._disc(x_m, y_m, radius_m), style.ORANGE)
        (x_m, y_m, yaw_rad), radius_m = view["pose"], self._settings.robot.radius_m
        colour = style.VERMILION if view["outcome"] == "collision" else style.BLUE
        pen.ellipse(self._disc(x_m, y_m, radius_m), colour)
        nose = self._pixel(x_m + radius_m * math.cos(yaw_rad), y_m + radius_m * math.sin(yaw_rad))
        pen.line([self._pixel(x_m, y_m), nose], "white", 2 * OVERSAMPLING)
        picture = picture.reduce(OVERSAMPLING)
        ImageDraw.Draw(picture).text((MARGIN_PX, picture.height - CAPTION_PX - 2), caption, "black")
        return picture

    def _goal(self, pen: ImageDraw.ImageDraw, place: list[float], radius_m: float) -> None:
        pen.ellipse(self._disc(place[0], place[1], radius_m), None, style.GREEN, 3 * OVERSAMPLING)

    def _pixel(self, x_m: float, y_m: float) -> tuple[float, float]:
        margin, area = OVERSAMPLING * MARGIN_PX, self._area
        return margin + (x_m - area.left_m) * self._scale, margin + (area.top_m - y_m) * self._scale

    def _disc(self, x_m: float, y_m: float, radius_m: float) -> tuple[float, float, float, float]:
        (x, y), radius = self._pixel(x_m, y_m), max(radius_m * self._scale, 3 * OVERSAMPLING)
        return x - radius, y - radius, x + radius, y + radius
