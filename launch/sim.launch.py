"""Learn in the simulator. The launch ends when learning does."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchDescription
from td_robot.nodes import launching
from td_robot.nodes.processes import child_environment


def nodes(context):
    arguments = context.launch_configurations
    environment = child_environment(confined=not launching.is_on(arguments, "network"))
    defaults = {"sim.clock": arguments["clock"], "run.autostart": True}
    simulation = [
        Node(
            package="td_robot",
            executable=executable,
            namespace=arguments["namespace"] or None,
            parameters=launching.parameters(arguments, defaults),
            additional_env=environment,
            output="screen",
            on_exit=launching.end_with_node,
        )
        for executable in ("simulator_node", "learner_node")
    ]
    own_tf = [("/tf", "tf"), ("/tf_static", "tf_static")]
    return simulation + launching.rviz(arguments, additional_env=environment, remappings=own_tf)


def generate_launch_description():
    return LaunchDescription(
        [
            *launching.common_arguments(namespace="sim"),
            DeclareLaunchArgument(
                "clock",
                default_value="lockstep",
                choices=["lockstep", "realtime"],
                description="As fast as the nodes go, or paced by the wall clock.",
            ),
            DeclareLaunchArgument(
                "network",
                default_value="false",
                description="Whether other computers, and so real robots, may hear the simulation.",
            ),
            OpaqueFunction(function=nodes),
        ]
    )
