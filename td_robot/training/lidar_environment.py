"""The lidar tasks as a Gymnasium environment, safety filter included."""

from __future__ import annotations

from collections.abc import Iterator

from gymnasium import spaces

from td_robot.base.errors import RunError
from td_robot.base.jit import Floats, Ints, kernel
from td_robot.base.outcomes import RUNNING
from td_robot.base.resident import Resident, pinned
from td_robot.base.streams import new_stream
from td_robot.control.scene import Scene
from td_robot.control.tick import respond, take_in
from td_robot.safety.filter import Filter
from td_robot.sensing.reading import Reading
from td_robot.sim.robot import advance
from td_robot.sim.simulator import Simulator
from td_robot.tasks import lidar
from td_robot.tasks.course import Percept
from td_robot.training.drivers import RobotDriver
from td_robot.training.environments import Answer, Environment
from td_robot.training.loops import obey, read_sensors

PATIENCE_TICKS = 10_000

Robot = tuple[lidar.LidarTask, Reading, Filter, Simulator, int]  # the last is the period in ns


class LidarEnvironment(Environment):
    """The observation is each feature's bin, and an action is a row of the scenario's `actions`."""

    def __init__(self, scene: Scene) -> None:
        settings = scene.settings
        super().__init__(scene, len(settings.actions))
        sizes = [len(settings.edges(name)) + 1 for name in settings.features]
        self.observation_space = spaces.MultiDiscrete(sizes)
        driver = RobotDriver(scene)
        controller, self._base = driver.controller, driver.simulator.base
        assert isinstance(controller.task, lidar.LidarTask)
        self._task = task = controller.task
        task.course.teleports = True
        robot = task, controller.reading, controller.safety, driver.simulator, settings.period_ns
        self._robot = Resident(_percepts, robot, 1)

    def _seed(self, seed: int) -> None:
        self._task.stream[:] = new_stream(seed, "task")
        self._base.seed[:] = new_stream(seed, "simulator")
        self._base.wheels.last_placement = -1

    def _answer(self, action: int) -> Answer:
        self._robot.inputs[0] = action
        due, reward, outcome = self._robot.resume()
        if not due:
            raise RunError("the safety filter refuses every scan; let lidar.* cover the way ahead")
        return self._task.encoder.bins.copy(), float(reward), outcome


@kernel
def _percepts(pin: Ints, copy: Robot, inputs: Floats) -> Iterator[Percept]:
    """The tick, cut where the agent decides: from one action to the next percept."""
    while True:
        task, reading, safety, simulator, period_ns = pinned(pin, copy)
        lidar.begin(task, int(inputs[0]), reading)
        percept, usable = (False, 0.0, RUNNING), True
        for _ in range(PATIENCE_TICKS):
            if usable:
                respond(reading, task, safety)
            obey(simulator.base, task.course, safety.verdict)
            advance(simulator.base, period_ns)
            read_sensors(simulator, reading)
            usable = take_in(reading, task, safety)[0]
            if usable:
                percept = lidar.sense(task, reading, safety.verdict.blocked)
                if percept[0]:
                    break
        yield percept
