"""The compiled loops that drive the tick offline."""

from __future__ import annotations

from td_robot.base.jit import kernel
from td_robot.base.outcomes import RUNNING
from td_robot.base.planar import quaternion
from td_robot.base.records import Record
from td_robot.control.tick import Controller, tick
from td_robot.learning.learner import Learner, decide, may_go_on
from td_robot.learning.planning import plan
from td_robot.sensing.reading import set_odometry
from td_robot.sim.robot import advance, command, place
from td_robot.sim.simulator import Simulator, take_scan
from td_robot.tasks.cells import NO_CELL, Cells, aim, enter


class Referee(Record):
    """Keeps the time, and scores on ground truth."""

    period_ns: int
    judges_contact: bool
    ticks: int
    contacts: int  # ticks that ended in true contact
    blocked: float  # ticks' worth of motion that the safety filter took away
    travelled_m: float
    x_m: float  # the true position at the latest tick
    y_m: float


@kernel
def run_cells(learner: Learner, cells: Cells, steps: int) -> None:
    """Make up to `steps` decisions on a grid, without driving between the cells."""
    if learner.agent.q.shape[1] != 4:
        return  # never so; saying it lets the compiler unroll the loops over actions
    walk = cells.walk
    for _ in range(steps):
        if not may_go_on(learner):
            break
        reward, outcome = 0.0, RUNNING
        if walk.target != NO_CELL:
            reward, outcome = enter(cells, walk.target)
        aim(cells, decide(learner, (walk.cell,), reward, outcome))
        plan(learner.planner, learner.agent)


@kernel
def run_ticks(controller: Controller, simulator: Simulator, referee: Referee, ticks: int) -> None:
    """Up to `ticks` rounds of what the two nodes do in lockstep."""
    reading, task, learner, safety = controller
    base, course, verdict = simulator.base, task.course, safety.verdict
    odom, wheels = base.odom, base.wheels
    for _ in range(ticks):
        if not may_go_on(learner):
            break
        take_scan(simulator)
        reading.motion.stamp_ns = wheels.clock_ns
        reading.motion.bumped = referee.judges_contact and wheels.touching
        velocity = wheels.linear_m_s, wheels.angular_rad_s
        orientation = 0.0, 0.0, odom.qz, odom.qw
        set_odometry(reading, wheels.clock_ns, (odom.x_m, odom.y_m), orientation, velocity)
        referee.x_m, referee.y_m = base.truth.x_m, base.truth.y_m
        tick(controller)
        plan(learner.planner, learner.agent)
        if course.placing:
            qz, qw = quaternion(course.yaw_rad)
            place(base, course.x_m, course.y_m, qz, qw)
        else:
            command(base, verdict.linear_m_s, verdict.angular_rad_s)
        advance(base, referee.period_ns)
        referee.ticks += 1
        referee.contacts += 1 if wheels.touching else 0
        referee.blocked += verdict.blocked
        referee.travelled_m += abs(wheels.linear_m_s) * referee.period_ns * 1e-9
