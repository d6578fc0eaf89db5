"""The peers, each in a virtual environment of its own that is made on first use."""

from __future__ import annotations

import json
import subprocess
import sys
from typing import Any

from measuring import HERE, Failed, median, timed

# The arguments of each `pip install`, in order.
INSTALLS = {
    "jax": [["jax==0.10.2"]],
    "irsim": [["irsim-x==1.1.4"]],
    # Its source needs Cython 0.29, but does not say so.
    "range_libc": [
        ["cython<3", "numpy<2", "setuptools", "wheel"],
        ["--no-build-isolation", "pyrangelibc-danieldugas"],
    ],
    # Without its dependencies it accepts any torch, and a CPU build spares several GB of CUDA.
    "mushroom": [
        ["torch==2.13.0", "numpy<2", "scipy", "scikit-learn", "matplotlib", "tqdm", "pygame"],
        ["--no-deps", "mushroom-rl==1.10.2", "opencv-python-headless<4.12"],
    ],
}


def peer_command(script: str, peer: str = "", **job: Any) -> list[str]:
    """The command that runs a script of peers/ on a job."""
    return [python_of(peer), str(HERE / "peers" / f"{script}.py"), json.dumps(job)]


def peer_rate(script: str, peer: str = "", **job: Any) -> float | Failed:
    """A peer's median rate, or why there is none."""
    try:
        command = peer_command(script, peer, **job)
        return median(lambda: timed(command).result["rate"])
    except Failed as failure:
        return failure


def python_of(peer: str) -> str:
    """The interpreter that has the peer. Those that need no install run in ours."""
    if peer not in INSTALLS:
        return sys.executable
    folder = HERE.parent / f".venv-peers-{peer}"
    python, done, wanted = str(folder / "bin/python"), folder / ".done", json.dumps(INSTALLS[peer])
    if not (done.exists() and done.read_text() == wanted):
        print(f"Installing {peer} into {folder.name}", file=sys.stderr)
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        create = [sys.executable, "-m", "venv", "--clear", str(folder)]
        for command in [create, *(pip + arguments for arguments in INSTALLS[peer])]:
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                print(result.stderr[-2000:], file=sys.stderr)
                raise Failed(f"{peer} could not be installed")
        done.write_text(wanted)
    return python
