"""What makes a command or a node start sooner. Call it before importing numpy and numba."""

from __future__ import annotations

import atexit
import gc
import os


def start_quickly() -> None:
    # numpy's BLAS is never used, and starting its threads takes longer than many a command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # numba makes some 200,000 lasting objects, which the collector would go through many times.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
