"""Drive a real robot through the guard. Nothing moves until the learner's ~/start is called."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchDescription
from td_robot.base.errors import InputError
from td_robot.control.scene import open_scene
from td_robot.nodes import launching
from td_robot.nodes.processes import child_environment


def nodes(context):
    arguments = dict(context.launch_configurations)
    if arguments["profile"]:
        arguments["set"] = f"'robot.profile={arguments['profile']}' {arguments['set']}"
    settings = open_scene(*launching.learner_settings(arguments)).settings
    if settings.sim.clock == "lockstep":
        raise InputError("sim.clock is lockstep, but a robot runs in real time; remove it")
    robot, watches = settings.robot, settings.run.mode == "watch"
    common = {
        "package": "td_robot",
        "namespace": arguments["namespace"] or None,
        "additional_env": child_environment(confined=False),
        "output": "screen",
    }
    learner = Node(
        executable="learner_node",
        # The guard takes stamped commands whatever the base takes, to pass on the robot's clock.
        parameters=launching.parameters(
            arguments, {}, {} if watches else {"robot.cmd_vel_type": "twist_stamped"}
        ),
        remappings=[
            ("cmd_vel", robot.cmd_vel_topic if watches else "cmd_vel_raw"),
            ("odom", robot.odom_topic),
            ("scan", robot.scan_topic),
        ],
        on_exit=launching.end_with_node,
        **common,
    )
    guard = Node(
        executable="guard_node",
        parameters=[
            {
                "robot.cmd_vel_type": robot.cmd_vel_type,
                "safety.guard_timeout_s": settings.safety.guard_timeout_s,
            }
        ],
        remappings=[("cmd_vel", robot.cmd_vel_topic)],
        respawn=True,
        **common,
    )
    guards = [guard] if launching.is_on(arguments, "guard") and not watches else []
    own_tf = [("/tf", "tf"), ("/tf_static", "tf_static")]
    return [*guards, learner, *launching.rviz(arguments, remappings=own_tf)]


def generate_launch_description():
    return LaunchDescription(
        [
            *launching.common_arguments(namespace=""),
            DeclareLaunchArgument("profile", default_value="", description="The robot profile."),
            DeclareLaunchArgument(
                "guard", default_value="true", description="False if the robot runs its own guard."
            ),
            OpaqueFunction(function=nodes),
        ]
    )
