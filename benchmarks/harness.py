"""Times treeviz and a peer library in the same run, and prints each comparison as a row of a Markdown table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

TREEVIZ_EXECUTABLE = Path(sys.executable).with_name("treeviz")
# An installed package has cached bytecode, so the timed processes must be able to write it.
PROCESS_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
_DEFAULT_BUDGET_SECONDS = 4
_MAX_RUNS = 60


def measure_best_times(*jobs: Callable[[], object], budget_seconds: float = _DEFAULT_BUDGET_SECONDS) -> list[float]:
    """Return the shortest run time of each of `jobs`, which is repeated until it has used `budget_seconds`.

    The jobs are interleaved, so that background load affects all of them equally.
    """
    times_by_job: list[list[float]] = [[] for _ in jobs]
    for _ in range(_MAX_RUNS):
        for job, times in zip(jobs, times_by_job):
            if sum(times) < budget_seconds:
                _clear_text_caches()
                start_time = time.perf_counter()
                job()
                times.append(time.perf_counter() - start_time)
    return list(map(min, times_by_job))


def _clear_text_caches() -> None:
    """Discard the text measurements that a repeated job would otherwise reuse."""
    # The import is local because some benchmarks must not load treeviz in the parent process.
    if "treeviz" in sys.modules:
        from treeviz.scene.text import clear_text_caches

        clear_text_caches()


def make_process_job(*command: object) -> Callable[[], object]:
    """Return a job that runs `command` as a new process."""
    arguments = list(map(str, command))
    return lambda: subprocess.run(arguments, check=True, capture_output=True, env=PROCESS_ENVIRONMENT)


def print_header(*headings: str) -> None:
    """Print a blank line and a table header with `headings`, by default those of `print_comparison`."""
    headings = headings or ("Job", "Peer", "Peer's time", "treeviz", "Times faster", "Goal")
    print()
    print_row(*headings)
    print("|---" * len(headings) + "|")


def print_row(*cells: str) -> None:
    """Print `cells` as one table row."""
    print(f"| {' | '.join(cells)} |", flush=True)


def print_comparison(job: str, peer: str, peer_time: float, treeviz_time: float, goal: float | None = None) -> None:
    """Print the times of `peer` and treeviz for `job`, the speedup, and whether it reaches `goal`."""
    speedup = peer_time / treeviz_time
    status = "" if goal is None else format_goal(goal, speedup >= goal)
    print_row(job, peer, format_duration(peer_time), format_duration(treeviz_time), f"{speedup:.3g}", status)


def format_goal(goal: float, is_met: bool) -> str:
    """Format `goal` with whether it `is_met`."""
    return f"{goal:.3g}, {'met' if is_met else '**missed**'}"


def format_duration(seconds: float) -> str:
    """Format `seconds` to three significant digits, in milliseconds if it is under one second."""
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
