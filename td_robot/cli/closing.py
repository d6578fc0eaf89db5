"""What `train` and `run` say and write at the end."""

from __future__ import annotations

import argparse
from typing import Any

from td_robot.control.scene import Scene


def close_run(
    scene: Scene, result: dict[str, Any], arguments: argparse.Namespace
) -> dict[str, Any]:
    print(f"{result['steps']:,} steps and {result['episodes']:,} episodes: {result['policy']}")
    return result
