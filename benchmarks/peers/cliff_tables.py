"""A cliff walk of any size, as tables indexed by state and action."""

import numpy as np
from job import JOB

ROWS, COLUMNS = JOB["shape"]
START, GOAL = (ROWS - 1) * COLUMNS, ROWS * COLUMNS - 1
NEXT, REWARD = np.zeros((GOAL + 1, 4), np.int64), np.full((GOAL + 1, 4), -1.0)

_rows, _columns = np.divmod(np.arange(GOAL + 1), COLUMNS)
for _action, (_down, _right) in enumerate([(-1, 0), (0, 1), (1, 0), (0, -1)]):
    NEXT[:, _action] = np.ravel_multi_index(
        (_rows + _down, _columns + _right), (ROWS, COLUMNS), mode="clip"
    )
_falls = np.isin(NEXT, np.arange(START + 1, GOAL))
REWARD[_falls], REWARD[NEXT == GOAL] = -100.0, 0.0
NEXT[_falls] = START
