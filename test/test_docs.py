"""The manual is true: its commands run, its links lead somewhere, and its references are fresh."""

import os
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from td_robot.nodes.interface import NODES

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    found = re.findall(r"^ *```(\w+)\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, textwrap.dedent(text)) for language, text in found]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if "bash" in dict(blocks(p))], ids=lambda p: p.name
)
def test_the_commands_of_a_page_run(page, tmp_path, request):
    script = "".join(text for language, text in blocks(page) if language == "bash")
    if "td-robot run" in script or "pytest" in script:
        pytest.importorskip("rclpy")
        request.getfixturevalue("ros")
    if "gym:" in script:
        pytest.importorskip("gymnasium")
    for _, text in blocks(page):
        if named := re.match(r"# ([\w/]+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text)
    (tmp_path / "maps").mkdir()  # the reader's own map
    (tmp_path / "docs" / "images").mkdir(parents=True)
    Image.fromarray(np.pad(np.full((80, 100), 254, np.uint8), 2)).save(
        tmp_path / "maps" / "office.pgm"
    )
    (tmp_path / "maps" / "office.yaml").write_text(
        "{image: office.pgm, resolution: 0.05, origin: [-2, -2, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.196}"
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-exc", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_pages_match_the_declarations():
    for path, text in runpy.run_path(str(ROOT / "tools" / "reference.py"))["pages"]().items():
        assert path.read_text() == text, "run python tools/reference.py"


def test_the_guard_and_the_settings_agree_on_its_time_out():
    pytest.importorskip("rclpy")
    from td_robot.nodes.guard import TIMEOUT_S
    from td_robot.settings.schema import Settings

    assert Settings().safety.guard_timeout_s == TIMEOUT_S


@pytest.mark.ros
def test_the_running_nodes_have_exactly_the_declared_topics(request, tmp_path):
    pytest.importorskip("tf2_msgs")
    ros = request.getfixturevalue("ros")
    ros.start("simulator", "tb3_stage1")
    ros.start("guard")
    ros.start("learner", "tb3_stage1", {"run.autostart": True, "run.out": str(tmp_path)})
    ask = {
        "in": ros.node.get_subscriber_names_and_types_by_node,
        "out": ros.node.get_publisher_names_and_types_by_node,
        "service": ros.node.get_service_names_and_types_by_node,
    }
    ros.wait_for(lambda: NODES.keys() <= set(ros.node.get_node_names()))
    for node, ports in NODES.items():

        def found(node=node):
            return {
                (way, name, kinds[0])
                for way, names in ask.items()
                for name, kinds in names(node, ros.namespace)
                if not kinds[0].startswith(("rcl_interfaces", "type_description"))
            }

        declared = {
            (p.way, str(Path(ros.namespace, p.name.replace("~", node))), p.kind) for p in ports
        }
        ros.wait_for(lambda found=found, declared=declared: found() >= declared)
        assert found() == declared
