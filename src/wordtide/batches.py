"""Map a function over the parts of a job, on every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import TypeVar

import numpy as np

Part = TypeVar("Part")
Result = TypeVar("Result")


def cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """For work that is split into batches: BLAS's own threads would only spin beside ours."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def map_batches(function: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """Yield `function(part)` in order, with only a few parts in memory at a time.

    Threads are enough: Polars, NumPy and SciPy release the interpreter lock.
    """
    workers = cores()
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for part in parts:
            pending.append(pool.submit(function, part))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def together(first: Callable[[], Part], second: Callable[[], Result]) -> tuple[Part, Result]:
    """Run two independent jobs side by side, so that their serial parts leave no core idle."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


def slices(sizes: np.ndarray, most: int) -> list[slice]:
    """Cut items into runs whose sizes add up to about `most`. There is always one run."""
    batch = (np.cumsum(sizes, dtype=np.int64) - sizes) // most
    edges = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
