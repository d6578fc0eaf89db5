"""The three executables, also as `python -m td_robot.nodes NAME`."""

from __future__ import annotations

import importlib
import sys

from td_robot.base.start_up import start_quickly


def learner() -> int:
    return _run("learner")


def simulator() -> int:
    return _run("simulator")


def guard() -> int:
    return _run("guard")


def _run(name: str) -> int:
    start_quickly()
    try:
        module = importlib.import_module(f"td_robot.nodes.{name}")
    except KeyboardInterrupt:
        return 130
    except ModuleNotFoundError as error:
        advice = 'source a ROS 2 install, or pip install ".[ros]" in the checkout'
        print(f"{name}: this needs {error.name}; {advice}", file=sys.stderr)
        return 2
    return int(module.main())


if __name__ == "__main__":
    sys.exit(_run(sys.argv.pop(1)))
