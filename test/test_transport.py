"""A frozen node must not be able to hold up the base through Fast DDS's shared memory."""

import os
import re
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from rclpy.utilities import get_rmw_implementation_identifier
from stand_in import StandInBase

pytestmark = pytest.mark.ros


def owns_a_shared_memory_queue(pid):
    """Fast DDS holds an exclusive lock file on each queue that it reads."""
    files = [os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    return any(re.search(r"/fast(dds|rtps)_port\d+_el$", file) for file in files)


@pytest.mark.parametrize(
    ("environment", "owns_one"), [({}, False), ({"FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT"}, True)]
)
def test_a_node_keeps_off_shared_memory_unless_the_user_chooses_it(ros, environment, owns_one):
    if "fastrtps" not in get_rmw_implementation_identifier():
        pytest.skip("this is about Fast DDS")
    base = StandInBase(ros.node)
    guard = ros.start("guard", environment=environment)
    ros.wait_for(lambda: base.commands)
    assert owns_a_shared_memory_queue(guard.process.pid) == owns_one
    assert guard.output() == ""
