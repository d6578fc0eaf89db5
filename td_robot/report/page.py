"""`report.html`: one file that needs no script and nothing from the network."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from td_robot.base.errors import InputError
from td_robot.base.files import replacing
from td_robot.report.curves import learning_curves, outcome_shares
from td_robot.report.diagnosis import diagnose
from td_robot.report.maps import behaviour, coverage
from td_robot.report.runs import Run

FILE_NAME = "report.html"

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body {font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1120px;
 margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere}
h2 {margin-top: 1.6em; border-bottom: 1px solid #ccc} h3 {margin: 0 0 .3em; font-size: 1em}
.figures {display: grid; gap: 1.6em 2em;
 grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr))}
figure {margin: 0; break-inside: avoid} figcaption {font-size: 13px; color: #555}
svg {font-size: 12px; fill: #222} image {image-rendering: pixelated}
.keys span {display: inline-block; margin-right: 1.2em; color: #222}
.keys svg, .keys i {vertical-align: middle} .keys i {display: inline-block; padding: 6px 50px}
.finding {border-left: 5px solid #d55e00; background: #fdf3ec; padding: .5em .9em}
.wide {overflow-x: auto} table {border-collapse: collapse} summary {cursor: pointer}
td, th {text-align: left; vertical-align: top; padding: .2em 1.6em .2em 0;
 border-bottom: 1px solid #e4e4e4} td:first-child, th {white-space: nowrap}
</style>"""


def write_report(runs: Sequence[Run], path: Path) -> None:
    named = _named(runs)
    title = escape(", ".join(dict.fromkeys(run.scene.scenario.name for run in runs)))
    parts = [_HEAD, f"<title>{title} · td_robot</title><h1>{title}</h1>", _summary(named)]
    if len(runs) == 1:
        parts += ["<h2>Diagnosis</h2>", *_diagnosis(runs[0]), "<h2>Training</h2>"]
        parts += [_figures([*learning_curves(named), *outcome_shares(runs[0]), coverage(runs[0])])]
        if figures := list(behaviour(runs[0])):
            parts += ["<h2>The learned policy</h2>", _figures(figures)]
    else:
        parts += ["<h2>Training</h2>", _figures(learning_curves(named))]
        for name, run in named.items():
            parts += [f"<h2>{escape(name)}</h2>", *_diagnosis(run)]
            parts += [_figures([*behaviour(run), *outcome_shares(run), coverage(run)])]
    parts += ["<h2>Settings</h2>", *_settings(named), "</html>"]
    save(path, "\n".join(parts).encode(errors="replace"))


def save(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}; choose another") from None


def _named(runs: Sequence[Run]) -> dict[str, Run]:
    """Runs go by their folders' names, with as much of the path as tells them apart."""
    paths = [run.folder.resolve().parts for run in runs]
    depth = 1
    while len({path[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return {str(Path(*path[-depth:])): run for path, run in zip(paths, runs, strict=True)}


def _summary(runs: dict[str, Run]) -> str:
    rows = []
    for name, run in runs.items():
        about, score = run.policy.about, run.score()
        success = collisions = "not measured"
        if score:
            success = f"{score['success_rate']:.0%} of {score['episodes']:,} episodes"
            collisions = f"{score['collision_rate']:.0%}"
        length = f"{about['steps']:,}", f"{about['episodes']:,}"
        rows.append([name, run.settings.learning.algorithm, *length, success, collisions])
    return _table(["Run", "Algorithm", "Steps", "Episodes", "Greedy success", "Collisions"], rows)


def _diagnosis(run: Run) -> Iterator[str]:
    findings = diagnose(run)
    for finding in findings:
        problem, advice = escape(finding.problem), escape(finding.advice)
        yield f'<p class="finding">{problem}<br><b>Try:</b> {advice}</p>'
    if run.lacks_plugin:
        yield (
            "<p>This policy was not driven, since it needs the functions of its plugin. "
            "To see and check its behaviour, give <code>td-robot plot --plugin FILE</code>.</p>"
        )
    elif not run.greedy.traces:
        yield "<p>This policy was not driven, so its behaviour is not checked.</p>"
    elif not findings:
        yield "<p>None of the seven checks found a problem.</p>"


def _settings(runs: dict[str, Run]) -> Iterator[str]:
    columns = [dict(_flat(run.policy.about["settings"])) for run in runs.values()]
    keys = dict.fromkeys(key for column in columns for key in column)
    rows = [[key, *(column.get(key, "") for column in columns)] for key in keys]
    if len(runs) > 1:
        telling, what = [row for row in rows if len(set(row[1:])) > 1], "Where the runs differ"
    else:
        sections = ("world.file", "task.kind", "reward.", "learning.", "exploration.")
        telling = [row for row in rows if row[0].startswith(sections) and row[1]]
        what = "Setting"
    yield _table([what, *runs], telling)
    yield f"<details><summary>All settings</summary>{_table(['Setting', *runs], rows)}</details>"


def _flat(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for section, content in settings.items():
        for name, value in content.items() if isinstance(content, dict) else [("", content)]:
            text = value if isinstance(value, str) else json.dumps(value).replace('"', "")
            yield f"{section}.{name}".rstrip("."), "auto" if value is None else text


def _figures(figures: Iterable[str]) -> str:
    return f'<div class="figures">{"".join(figures)}</div>'


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = ["".join(f"<th>{escape(head)}</th>" for head in heads)]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
    return f'<div class="wide"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'
