"""Times each public function, each command and the HTML page, on each workload of `workloads.py`, at three scales.

It prints a line per operation and workload as it runs, and then a table of each operation's worst cases. Arguments
select operations or workloads, as in `python benchmarks/all_operations.py to_html chain`. It needs `dot`, Chromium
and m2cgen.
"""

import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import matplotlib
from harness import TREEVIZ_EXECUTABLE, format_duration, make_process_job, measure_best_times, print_header, print_row
from operations import FUNCTION_OPERATIONS, Operation, prepare_case
from playwright.sync_api import sync_playwright
from reference_scripts import COMMANDS
from workloads import WORKLOADS

import treeviz
from treeviz.cli.main import main as command_group

SCALE_NAMES = {1: "small", 10: "usual", 100: "ten times"}
# The operations whose peer supports an ensemble.
ENSEMBLE_PEER_OPERATIONS = ("predict", "evaluate", "to_python", "to_javascript", "treeviz predict", "treeviz evaluate")
SPEEDUP_GOAL = 2
# A job that takes longer than this is timed only once.
MAX_REPEATED_SECONDS = 1.2


class Timing(NamedTuple):
    """treeviz's time for one operation, workload and scale, and its speedup if a peer supports the case."""

    seconds: float
    speedup: float | None


def make_command_operation(name, arguments, reference_script):
    run_command = make_process_job(TREEVIZ_EXECUTABLE, name, *arguments.split())
    if reference_script is None:
        return Operation(lambda case: run_command())
    run_script = make_process_job(sys.executable, "-c", reference_script)
    return Operation(lambda case: run_command(), lambda case: run_script())


def open_page(browser, case):
    with browser.new_page() as page:
        page.goto(Path("page.html").absolute().as_uri())
        page.wait_for_selector("[data-ready]", state="attached")


def collect_operations(browser):
    """Return all operations by name, and check that they cover the public functions and the commands."""
    assert {name for name in dir(treeviz) if name[0].islower()} <= FUNCTION_OPERATIONS.keys()
    assert COMMANDS.keys() == command_group.commands.keys()
    commands = {f"treeviz {name}": make_command_operation(name, *entry) for name, entry in COMMANDS.items()}
    return FUNCTION_OPERATIONS | commands | {"open the page": Operation(partial(open_page, browser))}


def measure_once(job):
    return measure_best_times(job, budget_seconds=1e-9)[0]


def measure_operation(operation, case):
    """Return the Timing of `operation`, or None if treeviz rejects `case`."""
    jobs = [partial(operation.run_treeviz, case)]
    try:
        times = [measure_once(jobs[0])]
    except (treeviz.TreevizError, subprocess.CalledProcessError):
        return None
    if operation.run_peer:
        jobs.append(partial(operation.run_peer, case))
        # A peer reports an unsupported case with any exception.
        with suppress(Exception):
            times.append(measure_once(jobs[1]))
    fast_indices = [index for index, seconds in enumerate(times) if seconds < MAX_REPEATED_SECONDS]
    best_times = measure_best_times(*(jobs[index] for index in fast_indices), budget_seconds=0.3)
    for index, seconds in zip(fast_indices, best_times):
        times[index] = min(times[index], seconds)
    return Timing(times[0], times[1] / times[0] if len(times) > 1 else None)


def measure_workload(make_workload, operations):
    """Return, for each of `operations` that supports the workload, a Timing per scale."""
    timings_by_operation = defaultdict(list)
    for scale in SCALE_NAMES:
        case = prepare_case(make_workload(scale))
        for name, operation in operations.items():
            if case.estimator is None and name not in ENSEMBLE_PEER_OPERATIONS:
                operation = Operation(operation.run_treeviz)
            timings_by_operation[name].append(measure_operation(operation, case))
    return {name: timings for name, timings in timings_by_operation.items() if None not in timings}


def format_timing(timing):
    duration = format_duration(timing.seconds)
    return duration if timing.speedup is None else f"{duration} ({timing.speedup:.2g}×)"


def format_speedup_cells(timings_by_workload):
    """Return the table cells for the median speedup, the smallest speedup and the goal."""
    speedups = sorted(
        (timing.speedup, f"{title}, {scale_name}")
        for title, timings in timings_by_workload.items()
        for timing, scale_name in zip(timings, SCALE_NAMES.values())
        if timing.speedup is not None
    )
    if not speedups:
        return "", "", ""
    median_speedup, _ = speedups[len(speedups) // 2]
    worst_speedup, worst_case = speedups[0]
    n_missed = sum(speedup < SPEEDUP_GOAL for speedup, _ in speedups)
    status = f"**missed** in {n_missed} of {len(speedups)}" if n_missed else "met"
    return f"{median_speedup:,.3g}", f"{worst_speedup:.2g} ({worst_case})", status


def print_summary_row(name, timings_by_workload):
    small, typical, _ = next(iter(timings_by_workload.values()))
    large_seconds = {title: timings[2].seconds for title, timings in timings_by_workload.items()}
    slowest_title = max(large_seconds, key=large_seconds.get)
    max_growth = max(timings[2].seconds / timings[1].seconds for timings in timings_by_workload.values())
    print_row(
        f"`{name}`",
        format_duration(small.seconds),
        format_duration(typical.seconds),
        f"{format_duration(large_seconds[slowest_title])} ({slowest_title})",
        f"{max_growth:.0f}",
        *format_speedup_cells(timings_by_workload),
    )


def select_entries(entries, names):
    """Return those `entries` whose keys are in `names`, or all if there are none."""
    return {name: entry for name, entry in entries.items() if name in names} or entries


def main(selected_names):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-sandbox"])
        operations = select_entries(collect_operations(browser), selected_names)
        results = {name: {} for name in operations}
        for title, make_workload in select_entries(WORKLOADS, selected_names).values():
            for name, timings in measure_workload(make_workload, operations).items():
                results[name][title] = timings
                print(f"{title}: {name}: {', '.join(map(format_timing, timings))}", file=sys.stderr, flush=True)
    print_header(
        "Job", "Small", "Usual", "Slowest at ten times", "Most growth", "Times faster", "At worst", "Goal of 2"
    )
    for name, timings_by_workload in results.items():
        if timings_by_workload:
            print_summary_row(name, timings_by_workload)


if __name__ == "__main__":
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        main(set(sys.argv[1:]))
