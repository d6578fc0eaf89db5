"""The offline drivers: each advances a learner through a scene, and names its state."""

from __future__ import annotations

from typing import Any, Protocol

from td_robot.base.streams import new_stream
from td_robot.control.assembly import new_controller, profile_mount, scene_cells, scene_learner
from td_robot.control.checkpoint import Parts, controller_parts, learner_parts
from td_robot.control.scene import Scene
from td_robot.control.setting_off import carry_on, configure
from td_robot.control.view import view_of
from td_robot.learning.learner import Learner
from td_robot.sensing.reading import ScanLayout, set_layout, set_odometry
from td_robot.sim.simulator import new_simulator, scan_layout
from td_robot.tasks.cells import MOVES
from td_robot.training.loops import Referee, run_cells, run_ticks
from td_robot.worlds.geometry import fastest_mover_m_s, move_obstacles, mover_circles


class Driver(Protocol):
    learner: Learner

    def parts(self) -> Parts:
        """The state that a checkpoint holds."""

    def begin(self, restored: set[str]) -> None:
        """Get ready, given the names of the parts that a checkpoint has filled."""

    def advance(self, amount: int) -> None:
        """Do up to `amount` steps or ticks, and stop early if the learner may not go on."""

    def view(self) -> dict[str, Any]:
        """Where things are, for drawing."""


class CellDriver:
    """A grid without the driving. With a flawless base the transitions are the same."""

    def __init__(self, scene: Scene, use: str = "") -> None:
        self._grid = scene.grid
        self.cells = scene_cells(scene, new_stream(scene.settings.run.seed, f"{use}task"))
        self.learner = scene_learner(scene, scene.grid.kinds.size, len(MOVES), use=use)

    def parts(self) -> Parts:
        cells = self.cells
        return learner_parts(self.learner) | {"walk": cells.walk, "task_stream": cells.stream}

    def begin(self, restored: set[str]) -> None:
        self.advance(0)

    def advance(self, amount: int) -> None:
        run_cells(self.learner, self.cells, amount)

    def view(self) -> dict[str, Any]:
        return {"cell": int(self.cells.walk.cell)}


class RobotDriver:
    """The tick against the simulator, in one compiled loop."""

    def __init__(self, scene: Scene, use: str = "") -> None:
        settings = scene.settings
        self.controller = new_controller(scene, use)
        self.learner, reading = self.controller.learner, self.controller.reading
        configure(self.controller, scene, simulated=True)
        set_layout(reading, ScanLayout(*scan_layout(settings)), profile_mount(settings))
        simulator = new_simulator(settings, scene.world, scene.start, use)
        self.simulator = simulator._replace(ranges=reading.ranges[: settings.lidar.beams])
        self.referee = Referee(period_ns=settings.period_ns)

    def parts(self) -> Parts:
        base = self.simulator.base
        simulated = ("flaws", "wheels", "truth", "odom", "stream")
        return controller_parts(self.controller) | {f"sim_{n}": getattr(base, n) for n in simulated}

    def begin(self, restored: set[str]) -> None:
        base, odom = self.simulator.base, self.simulator.base.odom
        if "sim_wheels" in restored:
            move_obstacles(base.geometry, base.wheels.mover_time_s)
        else:
            orientation = 0.0, 0.0, odom.qz, odom.qw
            set_odometry(self.controller.reading, 0, (odom.x_m, odom.y_m), orientation, (0.0, 0.0))
            carry_on(self.controller)
        self.advance(0)

    def advance(self, amount: int) -> None:
        run_ticks(self.controller, self.simulator, self.referee, amount)

    def view(self) -> dict[str, Any]:
        truth = self.simulator.base.truth
        return view_of(self.controller) | {
            "pose": [float(truth.x_m), float(truth.y_m), float(truth.yaw_rad)],
            "movers": mover_circles(self.simulator.base.geometry).tolist(),
        }


def new_driver(scene: Scene, use: str = "") -> Driver:
    settings, sim = scene.settings, scene.settings.sim
    if settings.task.kind == "gym":
        from td_robot.training.gym_driver import GymDriver

        return GymDriver(scene, use)
    flaws = (sim.range_noise_m, sim.dropout, sim.odom_drift, sim.wheel_slip, sim.command_delay_s)
    if settings.uses_lidar or any(flaws) or settings.safety.geofence_m:
        return RobotDriver(scene, use)
    if scene.world.kind == "shapes" and fastest_mover_m_s(scene.world.geometry):
        return RobotDriver(scene, use)
    return CellDriver(scene, use)
