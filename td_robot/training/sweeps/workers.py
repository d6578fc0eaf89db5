"""Where batches run. Each function yields their results as they come, and outlives a worker."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from typing import Any

from td_robot.base.errors import InputError, RunError
from td_robot.training.sweeps.runs import Batch, Result, run_batch

CONNECT_S = 10
WAIT_FOR_WORKER_S = 60


def on_cores(batches: list[Batch], jobs: int) -> Iterator[list[Result]]:
    if jobs == 1:
        yield from map(run_batch, batches)
        return
    waiting = {(batch.number, batch.seeds[0]): batch for batch in batches}
    while waiting:
        with contextlib.suppress(BrokenExecutor):
            for results in _in_processes(list(waiting.values()), jobs):
                del waiting[results[0]["combination"], results[0]["seed"]]
                yield results
        if waiting:
            # A worker died. The oldest batch runs alone, so that if it is to blame it fails alone.
            suspect = waiting.pop(next(iter(waiting)))
            try:
                yield from _in_processes([suspect], jobs)
            except BrokenExecutor:
                yield suspect.failed("its process died, perhaps for lack of memory")


def usable_cores() -> int:
    import joblib

    return int(joblib.cpu_count())


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`, once that has a worker."""
    import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address} does not answer ({error}); give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, WAIT_FOR_WORKER_S)
        except TimeoutError:
            raise RunError(f"{address} has no worker; start one with `dask worker`") from None
        yield client


def on_cluster(batches: list[Batch], client: Any) -> Iterator[list[Result]]:
    """Dask itself gives the batches of a lost worker to another."""
    import distributed

    waiting = {client.submit(run_batch, batch, pure=False): batch for batch in batches}
    for future in distributed.as_completed(waiting, loop=client.loop):
        batch = waiting.pop(future)
        try:
            results = future.result()
        except Exception as error:
            results = batch.failed(repr(error))
        yield results


def _in_processes(batches: list[Batch], jobs: int) -> Iterator[list[Result]]:
    import joblib

    # joblib 1.3, which Ubuntu 24.04 has, can only yield in order.
    ordered = tuple(map(int, joblib.__version__.split(".")[:2])) < (1, 4)
    parallel = joblib.Parallel(
        jobs,
        return_as="generator" if ordered else "generator_unordered",
        batch_size=1,
        max_nbytes=None,  # a read-only memory map would make numba compile everything again
    )
    yield from parallel(joblib.delayed(run_batch)(batch) for batch in batches)
