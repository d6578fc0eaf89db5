"""What RViz is shown, checked on real topics against the world."""

import math

import pytest
import yaml

pytest.importorskip("rclpy")

from stand_in import StandInBase
from visualization_msgs.msg import Marker, MarkerArray

from td_robot.base.shipped import config_folder

pytestmark = pytest.mark.ros


def markers_with(ros, name):
    heard = ros.listen(MarkerArray, "learner/markers")
    array = ros.wait_for(
        lambda: next(
            (a for a in heard if any(m.ns == name and m.action == Marker.ADD for m in a.markers)),
            None,
        )
    )
    keys = [(marker.ns, marker.id) for marker in array.markers]
    assert len(set(keys)) == len(keys)
    assert {marker.header.frame_id for marker in array.markers} == {"odom"}
    assert all(len(m.colors) in (0, len(m.points)) for m in array.markers)
    return dict(zip(keys, array.markers, strict=True))


def test_a_grid_is_drawn_where_the_robot_stood_with_its_policy(ros, td):
    policy = td("train", "cliff")["policy"]
    StandInBase(ros.node, pose=(4.0, 2.0, math.pi / 2))
    ros.start("learner", None, {"run.policy": policy, "run.autostart": True})
    markers = markers_with(ros, "policy")
    world = markers["world", 0]
    assert (world.pose.position.x, world.pose.position.y) == pytest.approx((4.0, 2.0))
    assert world.pose.orientation.z == pytest.approx(math.sqrt(0.5))
    assert [p.x for p in world.points] == pytest.approx([0.3 * column for column in range(1, 12)])
    assert len(markers["values", 0].points) == 37
    # The start cell comes last. Its arrow points up the grid, which is -x for this robot.
    tail, head = markers["policy", 0].points[-6:-4]
    assert (tail.x, tail.y, head.x, head.y) == pytest.approx((4.09, 2.0, 3.91, 2.0))
    assert max(p.y for p in markers["geofence", 0].points) > 2.0 + 11 * 0.3


def test_a_lidar_task_is_drawn_and_rviz_names_only_our_topics(ros, tmp_path):
    (scenario := tmp_path / "look.yaml").write_text(
        """
        extends: tb3_stage3
        task: {start: [2.05, 0], goal: [-1, 0]}
        run: {teleport: false}
        sim: {range_noise_m: 0}
        actions: [[0, 0], [0, 0.00001]]
        features:
          ahead: {kind: sector, from_deg: -10, to_deg: 10, edges: [0.25, 0.4]}
          behind: {kind: sector, from_deg: 170, to_deg: 190, edges: [0.1, 0.2]}
        """
    )
    ros.start("simulator", str(scenario))
    ros.start("learner", str(scenario), {"run.autostart": True, "run.out": str(tmp_path / "run")})
    movers = ros.listen(MarkerArray, "obstacles")
    markers = markers_with(ros, "goal")
    robot, goal, sectors = (markers[name, 0] for name in ("robot", "goal", "sectors"))
    assert (robot.pose.position.x, robot.pose.position.y, robot.scale.x) == pytest.approx(
        (2.05, 0, 0.21)
    )
    assert (goal.pose.position.x, goal.pose.position.y, goal.scale.x) == pytest.approx((-1, 0, 0.4))
    # The wall is 0.3 ahead, in the bin that ends at 0.4. Behind, all is past the last edge.
    assert max(p.x for p in sectors.points) == pytest.approx(2.45, abs=1e-3)
    assert sectors.colors[0] != sectors.colors[-1]
    assert {("action_labels", 0), ("action_labels", 1), ("trail", 0)} < markers.keys()
    ros.wait_for(lambda: movers)
    radii = [math.hypot(m.pose.position.x, m.pose.position.y) for m in movers[-1].markers]
    assert radii == pytest.approx([math.sqrt(2)] * 4)

    manager = yaml.safe_load((config_folder() / "td_robot.rviz").read_text())[
        "Visualization Manager"
    ]
    for display in manager["Displays"]:
        topic = f"{ros.namespace}/{display['Topic']['Value']}"
        (publisher,) = ros.wait_for(
            lambda topic=topic: ros.node.get_publishers_info_by_topic(topic), 10
        )
        assert publisher.topic_type.endswith(
            display["Class"].partition("/")[2].replace("Map", "OccupancyGrid")
        )
    for tool in manager["Tools"][1:]:
        assert ros.node.count_subscribers(f"{ros.namespace}/{tool['Topic']['Value']}")
