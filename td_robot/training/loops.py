"""The compiled loops that drive the tick offline."""

from __future__ import annotations

from td_robot.base.jit import kernel, spliced
from td_robot.base.outcomes import RUNNING
from td_robot.base.planar import length, quaternion
from td_robot.base.records import Record
from td_robot.control.tick import Controller, tick
from td_robot.learning.learner import Learner, decide, may_go_on
from td_robot.learning.planning import plan
from td_robot.safety.filter import Verdict
from td_robot.sensing.reading import Reading, set_odometry
from td_robot.sim.robot import Base, advance, command, place
from td_robot.sim.simulator import Simulator, take_scan
from td_robot.tasks.cells import NO_CELL, Cells, aim, enter
from td_robot.tasks.course import Course


class Referee(Record):
    """Keeps the time, and scores on ground truth."""

    period_ns: int
    judges: bool  # true contact and true arrival end an episode
    goal_x_m: float
    goal_y_m: float
    goal_tolerance_m: float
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
    base, verdict = simulator.base, safety.verdict
    truth, wheels = base.truth, base.wheels
    for _ in range(ticks):
        if not may_go_on(learner):
            break
        read_sensors(simulator, reading)
        referee.x_m, referee.y_m = truth.x_m, truth.y_m
        if referee.judges:
            to_goal_m = length(truth.x_m - referee.goal_x_m, truth.y_m - referee.goal_y_m)
            reading.motion.arrived = to_goal_m < referee.goal_tolerance_m
            reading.motion.bumped = wheels.touching
        tick(controller)
        plan(learner.planner, learner.agent)
        obey(base, task.course, verdict)
        advance(base, referee.period_ns)
        referee.ticks += 1
        referee.contacts += 1 if wheels.touching else 0
        referee.blocked += verdict.blocked
        referee.travelled_m += abs(wheels.linear_m_s) * referee.period_ns * 1e-9


@spliced
def read_sensors(simulator: Simulator, reading: Reading) -> None:
    """What `odom` and `scan` would carry. The simulator's ranges are the reading's own."""
    odom, wheels = simulator.base.odom, simulator.base.wheels
    take_scan(simulator)
    reading.motion.stamp_ns = wheels.clock_ns
    velocity, orientation = (wheels.linear_m_s, wheels.angular_rad_s), (0.0, 0.0, odom.qz, odom.qw)
    set_odometry(reading, wheels.clock_ns, (odom.x_m, odom.y_m), orientation, velocity)


@spliced
def obey(base: Base, course: Course, verdict: Verdict) -> None:
    """What `initialpose` or `cmd_vel` would do."""
    if course.placing:
        qz, qw = quaternion(course.yaw_rad)
        place(base, course.x_m, course.y_m, qz, qw)
    else:
        command(base, verdict.linear_m_s, verdict.angular_rad_s)
