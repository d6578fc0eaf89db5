"""What `train` and `run` say and write at the end."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from td_robot.cli.drawing import draw_policy
from td_robot.cli.live import printable, show_driving, trying_policy
from td_robot.control.policy import read_policy
from td_robot.control.scene import Scene
from td_robot.report.diagnosis import Finding, diagnose
from td_robot.report.runs import Run
from td_robot.training.rollouts import greedy_route
from td_robot.worlds import grids

TEXT_ROWS = 8  # what the summary needs beside the drawing


def close_run(
    scene: Scene, result: dict[str, Any], arguments: argparse.Namespace
) -> dict[str, Any]:
    """Sum up a run that is already saved. The result gains `greedy`, `findings` and `report`."""
    finished, drove = result.get("finished") is not False, scene.settings.run.mode == "drive"
    verb = "Interrupted after" if not finished else "Drove" if drove else "Learned for"
    took = f" in {result['learn_s']:,.1f} s" if result.get("learn_s", 0.0) >= 0.1 else ""
    print(f"{verb} {result['steps']:,} steps and {result['episodes']:,} episodes{took}.")
    if drove:
        if result.get("return") is not None:
            print(f"Lately: return {result['return']:,.1f}, success {result['success']:.0%}.")
        if scene.settings.run.out:
            print(f"Saved   {_short(result['policy'])}")
        return result
    folder = _short(Path(result["policy"]).parent)
    result = dict(result)
    if finished:
        try:
            _review(
                Run(read_policy(result["policy"]), scene.settings.task.plugin), result, arguments
            )
        except Exception as error:  # the run is safe on disk, and nothing here may fail it
            print(f"td-robot: the run is saved, but its report is not: {error}", file=sys.stderr)
    print(f"Policy  {_short(result['policy'])}")
    if "report" in result:
        print(f"Report  {_short(result['report'])}")
    if finished:
        plugin = scene.settings.task.plugin
        options = ["--set", f"task.plugin={plugin}"] if plugin else []
        print(f"Next    {shlex.join(['td-robot', 'evaluate', folder, *options])}")
    else:
        command = "run" if "ticks" in result else "train"
        resume = ["td-robot", command, arguments.scenario, "--resume", "--out", folder]
        print(f"Look    {shlex.join(['td-robot', 'plot', folder])}")
        print(f"Go on   {shlex.join(resume)}")
    return result


def print_findings(findings: Sequence[Finding]) -> None:
    width = max(min(shutil.get_terminal_size().columns, 100), 20)
    for finding in findings:
        words = printable(f"{finding.problem} {finding.advice}")
        print(textwrap.fill(words, width, initial_indent="! ", subsequent_indent="  "))


def _review(run: Run, result: dict[str, Any], arguments: argparse.Namespace) -> None:
    kind = run.settings.task.kind
    if arguments.show and kind != "gym":
        show_driving(run.scene)
    with trying_policy():
        score = run.score()
    if kind == "grid":
        _print_route(run)
    elif score:
        wanted = "last without contact" if kind == "wander" else "reach the goal"
        print(
            f"Of {score['episodes']} greedy episodes, {score['success_rate']:.0%} {wanted} "
            f"and {score['collision_rate']:.0%} collide."
        )
    elif result.get("return") is not None:
        print(f"Lately: return {result['return']:,.2f}, success {result['success']:.0%}.")
    print_findings(findings := diagnose(run))
    result |= {"greedy": score, "findings": [finding._asdict() for finding in findings]}
    if not arguments.no_report:
        from td_robot.report.page import FILE_NAME, write_report

        write_report([run], run.folder / FILE_NAME)
        result["report"] = str(run.folder / FILE_NAME)


def _print_route(run: Run) -> None:
    columns, rows = shutil.get_terminal_size()
    print(draw_policy(run.scene, run.policy.q, columns, max(rows - TEXT_ROWS, 8)))
    route = greedy_route(run.scene.grid, run.policy.q)
    ending = {grids.GOAL: "reaches the goal", grids.CLIFF: "falls off a cliff"}
    end = ending.get(int(run.scene.grid.kinds.flat[route[-1]]), "starts to repeat itself")
    print(f"The greedy route {end} with move {len(route) - 1:,}.")


def _short(path: str | Path) -> str:
    """Relative if it lies below the working folder, and never to be taken for an option."""
    relative = os.path.relpath(path)
    if relative.startswith(".."):
        return os.path.abspath(path)
    return f"./{relative}" if relative.startswith("-") else relative
