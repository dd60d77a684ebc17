"""A progress bar on standard error, which appears only on a terminal and only for slow operations."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DISPLAY_DELAY_SECONDS = 1.0
_REFRESH_INTERVAL_SECONDS = 0.1
_BAR_WIDTH = 30
# The brackets, spaces and percentage around the bar.
_DECORATION_WIDTH = 8


class _ProgressBar:
    def __init__(self, label: str) -> None:
        self.label = label
        self.next_refresh_time = time.monotonic() + _DISPLAY_DELAY_SECONDS
        self.is_visible = False
        # The interval of the total progress, from 0 to 1, that the current subtask covers.
        self.subtask_start = 0.0
        self.subtask_length = 1.0


_active_bar: ContextVar[_ProgressBar | None] = ContextVar("active_bar", default=None)


@contextmanager
def show_progress(label: str) -> Iterator[None]:
    """Show a bar with `label` during the block, unless one is already active, and erase it afterward."""
    is_terminal = sys.stderr and sys.stderr.isatty()
    if _active_bar.get() or not is_terminal:
        yield
        return
    bar = _ProgressBar(label)
    token = _active_bar.set(bar)
    try:
        yield
    finally:
        _active_bar.reset(token)
        if bar.is_visible:
            print("\r" + " " * (len(label) + _BAR_WIDTH + _DECORATION_WIDTH), end="\r", file=sys.stderr, flush=True)


@contextmanager
def track_subtask(index: int, n_subtasks: int) -> Iterator[None]:
    """Treat the block as number `index` of `n_subtasks` equal parts of the current subtask."""
    bar = _active_bar.get()
    if bar is None:
        yield
        return
    parent_start, parent_length = bar.subtask_start, bar.subtask_length
    bar.subtask_start = parent_start + parent_length * index / n_subtasks
    bar.subtask_length = parent_length / n_subtasks
    try:
        yield
        report_progress(1)
    finally:
        bar.subtask_start, bar.subtask_length = parent_start, parent_length


def report_progress(fraction: float) -> None:
    """Report that `fraction` of the current subtask is complete."""
    bar = _active_bar.get()
    if bar is None or time.monotonic() < bar.next_refresh_time:
        return
    total_fraction = bar.subtask_start + bar.subtask_length * fraction
    filled_bar = "#" * int(total_fraction * _BAR_WIDTH)
    print(f"\r{bar.label} [{filled_bar:-<{_BAR_WIDTH}}] {total_fraction:4.0%}", end="", file=sys.stderr, flush=True)
    bar.next_refresh_time = time.monotonic() + _REFRESH_INTERVAL_SECONDS
    bar.is_visible = True
