"""A reward and a feature of your own: keep a wall on the right-hand side.

    td-robot train examples/keep_right.yaml

Each function gets the situation and the obstacle points in the base frame (x ahead, y to the
left), and returns a number. numba compiles them into the tick, so keep to `math`, numpy and loops.
"""

WANTED_GAP_M = 0.35
FAR_M = 2.0


def right_gap_m(now, xs, ys):
    """The distance to the nearest point beside the robot, on its right."""
    gap_m = FAR_M
    for point in range(len(xs)):
        if abs(xs[point]) < 0.2 and ys[point] < 0.0:
            gap_m = min(gap_m, -ys[point])
    return gap_m


def keep_right(now, xs, ys):
    """The built-in reward, with a bonus for driving along the wall at the wanted distance."""
    beside_wall = abs(right_gap_m(now, xs, ys) - WANTED_GAP_M) < 0.15
    return now.reward + (2.0 * now.linear_m_s if beside_wall else 0.0)
