"""Install the package each way that users do, and run it from another folder (make test-install).

Each install goes into a new virtual environment. That borrows its dependencies from the running
one, which saves minutes, but not the running one's editable install of this package.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
EXECUTABLES = ["td-robot", "learner_node", "simulator_node", "guard_node"]
COLCON = ["colcon-core==0.21.3", "colcon-ros==0.5.0", "colcon-bash", "colcon-test-result"]
INSTALL = ["-m", "pip", "install", "--no-deps", "--ignore-installed"]
FIND_CONFIG = "from td_robot.base.shipped import config_folder; print(config_folder())"

pytestmark = pytest.mark.timeout(400)


def run(*command, cwd=None):
    """The command's output. `timeout` ends its children too."""
    limited = ["timeout", "--kill-after=10", "180", *command]
    result = subprocess.run(limited, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def new_python(folder):
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "python"


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder) for path in files}


def assert_complete(prefix, source):
    share = prefix / "share" / "td_robot"
    assert files_in(share / "config") == files_in(source / "config")
    assert files_in(share / "launch") == files_in(source / "launch")
    assert (prefix / "share/ament_index/resource_index/packages/td_robot").is_file()
    for name in EXECUTABLES:
        assert os.access(prefix / "lib" / "td_robot" / name, os.X_OK), name


def assert_learns(*command):
    short = "--set", "run.episodes=3", "--set", "task.max_steps=7"
    summary = json.loads(run(*command, "run", "cliff", *short, "--json"))
    assert summary["episodes"] == 3
    assert Path(summary["policy"]).is_file()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # Each new copy of the code would be compiled anew, for three episodes.
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout as it would be committed now, in a colcon workspace."""
    copy = tmp_path / "workspace" / "src" / "td_robot"
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT)
    for name in listing.split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(CHECKOUT / name, copy / name, follow_symlinks=False)
    return copy


@pytest.fixture(scope="module")
def colcon_python(tmp_path_factory):
    python = new_python(tmp_path_factory.mktemp("colcon"))
    run(python, "-m", "pip", "install", *COLCON)
    return python


def test_wheel(source, tmp_path, monkeypatch):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    prefix, target = tmp_path / "venv", tmp_path / "target"
    python = new_python(prefix)
    run(python, *INSTALL, wheel)
    assert_complete(prefix, source)
    shutil.rmtree(source)
    assert list(prefix.glob("lib/*/site-packages/td_robot/py.typed"))
    assert run(python, "-c", FIND_CONFIG) == str(prefix / "share/td_robot/config")

    run(python, *INSTALL, "--target", target, wheel)
    found = run("env", f"PYTHONPATH={target}", python, "-c", FIND_CONFIG)
    assert found == str(target / "share/td_robot/config")

    monkeypatch.delenv("NUMBA_DISABLE_JIT")
    assert_learns(prefix / "bin" / "td-robot")


def test_git_url(source, tmp_path):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Copy", cwd=source)
    prefix = tmp_path / "venv"
    run(new_python(prefix), *INSTALL, f"git+{source.as_uri()}")
    assert_complete(prefix, source)
    assert_learns(prefix / "lib" / "td_robot" / "td-robot")


@pytest.mark.parametrize("options", [[], ["--symlink-install"]], ids=["copied", "linked"])
def test_colcon(source, colcon_python, options):
    workspace = source.parents[1]
    colcon, prefix = colcon_python.with_name("colcon"), workspace / "install" / "td_robot"
    run(colcon, "build", *options, cwd=workspace)
    assert_complete(prefix, source)

    run(colcon, "test", "--pytest-args", "test/test_packaging.py", cwd=workspace)
    summary = run(colcon, "test-result", cwd=workspace)
    assert " 0 errors, 0 failures" in summary
    assert "Summary: 0 tests" not in summary

    sourced = ["bash", "-c", 'source "$0" && exec "$@"', workspace / "install" / "setup.bash"]
    expected = source / "config" if options else prefix / "share/td_robot/config"
    assert run(*sourced, colcon_python, "-c", FIND_CONFIG) == str(expected)
    assert_learns(*sourced, prefix / "lib" / "td_robot" / "td-robot")
