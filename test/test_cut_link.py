"""The learner on one host and the guard on another, as two network namespaces joined by a cable."""

import contextlib
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from stand_in import ALWAYS_MOVING, Command

pytestmark = pytest.mark.ros
ADDRESSES = {"robot": "192.0.2.1", "laptop": "192.0.2.2"}  # they exist only inside the two hosts


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True, timeout=20).stdout


@pytest.fixture
def hosts():
    names = {role: f"td{uuid.uuid4().hex[:8]}" for role in ADDRESSES}
    with contextlib.ExitStack() as stack:
        try:
            for name in names.values():
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
            ip(
                "-n",
                names["robot"],
                "link",
                "add",
                "cable",
                "type",
                "veth",
                "peer",
                "name",
                "cable",
                "netns",
                names["laptop"],
            )
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("making network namespaces needs root and iproute2")
        for role, name in names.items():
            ip("-n", name, "address", "add", f"{ADDRESSES[role]}/30", "dev", "cable")
            for device in ("lo", "cable"):
                ip("-n", name, "link", "set", device, "up")
        # DDS lists the interfaces once, and leaves out any that the kernel has yet to mark as up.
        while any(
            b"state UP" not in ip("-n", name, "link", "show", "cable") for name in names.values()
        ):
            time.sleep(0.05)
        yield names


def test_the_guard_stops_the_base_when_the_link_is_cut(hosts, tmp_path):
    log = tmp_path / "commands.txt"

    def commands():
        lines = log.read_text().splitlines(keepends=True)
        return [Command(*map(float, line.split())) for line in lines if line.endswith("\n")]

    with contextlib.ExitStack() as stack:

        def start(role, *arguments, **options):
            peer = next(address for other, address in ADDRESSES.items() if other != role)
            # Each host gets its own /dev/shm and machine id, or DDS would bypass the cable.
            (machine_id := tmp_path / role).write_text(role.encode().hex().ljust(32, "0") + "\n")
            (memory := tmp_path / f"{role}-shm").mkdir(exist_ok=True)
            own = (
                'mount --bind "$1" /dev/shm; mount --bind "$2" /etc/machine-id; shift 2; exec "$@"'
            )
            process = subprocess.Popen(
                [
                    "ip",
                    "netns",
                    "exec",
                    hosts[role],
                    "sh",
                    "-c",
                    own,
                    "sh",
                    memory,
                    machine_id,
                    sys.executable,
                    *arguments,
                ],
                env=os.environ | {"ROS_STATIC_PEERS": peer},
                **options,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start(
            "robot",
            Path(__file__).with_name("stand_in.py"),
            stdout=stack.enter_context(log.open("w")),
        )
        start("robot", "-m", "td_robot.nodes", "guard")
        learner = start(
            "laptop",
            *("-m", "td_robot.nodes", "learner", "--ros-args", "-r", "cmd_vel:=cmd_vel_raw"),
            *("-p", "scenario:=wander", "-p", f"actions:='{ALWAYS_MOVING['actions']}'"),
            *("-p", "run.autostart:=true", "-p", f"run.out:={tmp_path / 'run'}"),
        )
        deadline_s = time.monotonic() + 90
        while not (len(heard := commands()) > 3 and all(c.moves for c in heard[-3:])):
            assert time.monotonic() < deadline_s and learner.poll() is None
            time.sleep(0.05)
        ip("-n", hosts["laptop"], "link", "set", "cable", "down")
        cut_s = time.monotonic()
        time.sleep(1.5)
        heard = commands()
        assert learner.poll() is None
    last_move = max(index for index, command in enumerate(heard) if command.moves)
    assert heard[last_move + 1].at_s - cut_s < 0.5
