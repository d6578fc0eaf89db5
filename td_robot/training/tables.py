"""Results over seeds: means with intervals, and CSV."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from td_robot.base.files import replacing
from td_robot.base.jit import Floats

_FORMULA = re.compile(r"[=+@\t\r]|-(?![\d.]+(e[-+]?\d+)?$)")


def mean_and_margin(samples: Floats) -> tuple[Floats, Floats]:
    """The mean over the first axis, and half its 95% t interval, which is NaN for one sample."""
    from scipy.special import stdtrit

    count, mean = len(samples), samples.mean(axis=0)
    if count < 2:
        return mean, np.full(np.shape(mean), np.nan)
    return mean, stdtrit(count - 1, 0.975) * samples.std(axis=0, ddof=1) / math.sqrt(count)


def csv_text(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """NaN is left blank, and a text that a spreadsheet would run as a formula is quoted."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with replacing(path) as file:
        file.write(csv_text(header, rows).encode())


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
