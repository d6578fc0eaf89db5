"""The package describes itself truly, and finds its own files. Real installs: make test-install."""

import ast
import importlib.util
import runpy
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from td_robot.base import shipped
from td_robot.base.errors import RunError

CHECKOUT = Path(__file__).parents[1]
MANIFEST = ElementTree.parse(CHECKOUT / "package.xml")


def config_folder_of_copy(packages):
    copy = packages / "td_robot" / "base" / "shipped.py"
    copy.parent.mkdir(parents=True)
    shutil.copy(shipped.__file__, copy)
    return runpy.run_path(str(copy))["config_folder"]()


def setup_argument(name):
    nodes = ast.walk(ast.parse((CHECKOUT / "setup.py").read_text()))
    (value,) = (node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == name)
    return ast.literal_eval(value)


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    "packages", ["lib/python3.12/site-packages", "local/lib/python3.10/dist-packages", "."]
)
def test_installed_code_finds_the_config_of_its_own_prefix(tmp_path, packages):
    prefix = tmp_path / "prefix"
    for folder in (tmp_path, prefix):
        (folder / "share/td_robot/config").mkdir(parents=True)
    assert config_folder_of_copy(prefix / packages) == prefix / "share/td_robot/config"


def test_a_checkout_prefers_its_own_config_to_an_installed_one(tmp_path):
    checkout = tmp_path / "checkout"
    (tmp_path / "share/td_robot/config").mkdir(parents=True)
    (checkout / "config").mkdir(parents=True)
    (checkout / "package.xml").touch()
    assert config_folder_of_copy(checkout) == checkout / "config"


def test_another_packages_config_folder_is_not_taken_for_ours(tmp_path):
    (tmp_path / "config").mkdir()
    with pytest.raises(RunError, match="reinstall td_robot"):
        config_folder_of_copy(tmp_path)


@pytest.mark.parametrize("field", ["version", "description", "license", "maintainer"])
def test_pip_and_ros_are_told_the_same(field):
    assert MANIFEST.findtext(field) == setup_argument(field)


def test_rosdep_installs_all_that_the_code_imports():
    optional = {"numba", "llvmlite", "rosbags", "gymnasium", "dask", "distributed"}
    optional |= {"pytest"}  # only the fixtures import it, and only pytest imports them
    keys = {element.text.removeprefix("python3-") for element in MANIFEST.iter("exec_depend")}
    sources = [*CHECKOUT.glob("td_robot/**/*.py"), *CHECKOUT.glob("launch/*.py")]
    imported = {name for path in sources for name in imported_packages(path)}
    needed = imported - sys.stdlib_module_names - optional - {"td_robot"}
    assert {name.lower() for name in needed} - keys == set()


def test_our_launch_folder_does_not_pass_for_the_ros_package():
    spec = importlib.util.find_spec("launch")
    assert spec is None or spec.origin is not None
