"""Thread-based parallelism, and control of the garbage collector."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
# Beyond 4 threads, memory bandwidth is the bottleneck, and each thread needs its own buffers.
N_THREADS = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
MIN_PARALLEL_ROWS = 50_000


def map_parallel(function: Callable[[T], R], items: Iterable[T], n_rows: int) -> list[R]:
    """Apply `function` to each of `items`, and return the results in order.

    `n_rows` is the approximate number of rows per item. Below MIN_PARALLEL_ROWS, one thread is faster.
    """
    if n_rows < MIN_PARALLEL_ROWS:
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    # Pool threads do not inherit context variables, and `format_parameter` reads one.
    context = copy_context()
    with ThreadPoolExecutor(N_THREADS) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


@contextmanager
def suspend_gc() -> Iterator[None]:
    """Disable cycle detection, which doubles the time to allocate many small objects, within the block."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
