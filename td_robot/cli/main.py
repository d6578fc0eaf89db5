"""`td-robot`. Each command is a module with `add_arguments` and `run`, imported only when used."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import json
import os
import sys
from collections.abc import Sequence

from td_robot.base.errors import InputError, RunError
from td_robot.base.start_up import start_quickly

COMMANDS = {
    "train": "learn offline, in seconds",
    "run": "learn over ROS topics, with the simulator and the learner as two processes",
    "evaluate": "score a policy on ground truth, beside two baselines",
    "plot": "write report.html for one or more runs",
    "world": "check and draw a grid, a shape world or a Nav2 map",
    "check": "check a robot's topics before the first drive; moves nothing",
    "replay": "run a recording through a policy, and report what it would have done",
    "watch": "learn from the driving in a recording",
    "value": "estimate the state values of a policy",
    "sweep": "train many settings and seeds, and compare them",
    "study": "reproduce a textbook experiment",
}
EXTRAS = {"rclpy": "ros", "rosbags": "bags", "gymnasium": "gym", "distributed": "cluster"}


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 0, with 1 if the work failed, with 2 for bad input, and with 130 after Ctrl-C."""
    argv = list(sys.argv[1:] if argv is None else argv)
    start_quickly()
    try:
        arguments = _parser(argv[0] if argv else "").parse_args(argv)
        with contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            result = arguments.run(arguments)
        if arguments.json:
            print(json.dumps(result))
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except RunError as error:
        return _fail(str(error), 1)
    except ModuleNotFoundError as error:
        if (extra := EXTRAS.get((error.name or "").partition(".")[0])) is None:
            raise
        source = "source a ROS 2 install, or " * (extra == "ros")
        return _fail(
            f'this needs {error.name}; {source}pip install ".[{extra}]" in the checkout', 2
        )
    except MemoryError:
        return _fail("out of memory; use fewer features, a smaller world or larger cells", 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 130 if result.get("finished") is False else 1 if result.get("ok") is False else 0


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="td-robot", description="Temporal-difference learning for differential-drive robots."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name == chosen:
            module = importlib.import_module(f"td_robot.cli.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--json", action="store_true", help="one JSON object on stdout, all else on stderr"
            )
            command.set_defaults(run=module.run)
    return parser


def _fail(message: str, code: int) -> int:
    print(f"td-robot: {message}", file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
