"""Writes docs/settings.md and docs/topics.md from their declarations."""

import json
from pathlib import Path

from td_robot.base.validation import declared_fields, expectation
from td_robot.nodes.interface import NODES
from td_robot.safety import reasons
from td_robot.settings.scenario import dotted
from td_robot.settings.schema import Settings
from td_robot.settings.task import Feature

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "<!-- Written by tools/reference.py. Edit the declarations, and run it again. -->"

SETTINGS = """# Settings

Each key is the same in a scenario file, after `--set`, and as a ROS parameter. Shipped scenarios
change some of these defaults, and a run's `scenario.yaml` shows what it used.
[Your own task](tasks.md) explains how the layers combine.

A schedule is `{start: 0.3, end: 0.0, over: 0.8, shape: linear}`. It is read at the start of each
episode. `over` is a share of the run, so a schedule fits any length. `shape` is `linear` or
`exponential`.

A YAML file may have up to 1 MiB, 20 levels and 200,000 values, counting what aliases repeat.
"""

TOPICS = """# Topics and services

Names are relative, so namespaces and remapping work. `~` is the node's own name.

The learner and the simulator take the parameters `scenario`, any [setting](settings.md), and
`set`, which wins over the others: `key=value` texts, in a list or separated by spaces. ROS has no
nested lists, so give `actions` or `tilings` as YAML text. Settings are read at start-up. The
guard takes `robot.cmd_vel_type` and `safety.guard_timeout_s`.

Without `tf2_msgs`, which the `ros` extra lacks, the nodes neither send nor read TF.
"""

REASONS = """## Diagnostics

The learner publishes one status each second and on each change. Its first value, `reason`, is one
of these. A refused goal or a failed checkpoint is added to the message.
"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def setting_rows(fields, defaults):
    for key, field in fields.items():
        default = defaults.get(
            key, {k[len(key) + 1 :]: v for k, v in defaults.items() if k.startswith(f"{key}.")}
        )
        text = "auto" if default is None else json.dumps(default).replace('"', "")
        yield (
            f"`{key}`",
            f"`{text}`" if default not in ("", [], {}) else "",
            expectation(field),
            field.field_info.description,
        )


def settings_page():
    defaults, sections = dotted(Settings().plain()), {}
    for key, field in declared_fields(Settings).items():
        sections.setdefault(
            key.partition(".")[0] if "." in key else "features, tilings, actions", {}
        )[key] = field
    sections["features, tilings, actions"] |= declared_fields(Feature, "features.NAME.")
    header = "Key", "Default", "Takes", "Meaning"
    return [
        SETTINGS,
        *(
            f"## {name}\n\n{table(header, setting_rows(fields, defaults))}"
            for name, fields in sections.items()
        ),
    ]


def topics_page():
    parts = [TOPICS]
    for node, ports in NODES.items():
        rows = [
            (p.way, f"`{p.name}`", f"`{p.kind.replace('/msg', '').replace('/srv', '')}`", p.help)
            for p in ports
        ]
        parts.append(f"## {node}_node\n\n{table(('', 'Name', 'Type', 'Notes'), rows)}")
    levels = [
        "ERROR" if reasons.is_fault(n) else "WARN" if n else "OK" for n in range(len(reasons.NAMES))
    ]
    rows = zip((f"`{name}`" for name in reasons.NAMES), levels, reasons.EXPLANATIONS, strict=True)
    return [*parts, REASONS, table(("Reason", "Level", "Message"), rows)]


def pages():
    made = {"settings.md": settings_page(), "topics.md": topics_page()}
    return {DOCS / name: "\n".join([f"{GENERATED}\n", *parts]) for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
