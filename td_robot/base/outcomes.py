"""How an episode ends. Outcomes above TIMEOUT are terminal: nothing follows them."""

RUNNING, TIMEOUT, GOAL, COLLISION, MISSED, ENDED = range(6)

# MISSED is a goal that odometry claims and ground truth denies; only evaluation can tell.
# ENDED is a Gymnasium episode that terminated without a success.
NAMES = ("running", "timeout", "goal", "collision", "missed", "ended")
