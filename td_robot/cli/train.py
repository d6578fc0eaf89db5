"""`td-robot train`."""

from __future__ import annotations

import argparse
import contextlib
import functools
from typing import Any

from td_robot.base.signals import stop_requests
from td_robot.cli.closing import close_run
from td_robot.cli.live import live_view
from td_robot.cli.options import add_run_options, overrides_of
from td_robot.training.trainer import train, training_scene

add_arguments = add_run_options


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    scene = training_scene(arguments.scenario, overrides_of(arguments))
    with contextlib.ExitStack() as stack:
        # Until the first step there is nothing to save, and Ctrl-C may cut compilation short.
        stops = functools.cache(lambda: stack.enter_context(stop_requests()))
        result = train(scene, stack.enter_context(live_view(scene)), lambda: bool(stops()))
    return close_run(scene, result, arguments)
