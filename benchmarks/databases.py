"""An SVG with node charts from Parquet rows that stay in DuckDB or Spark, against reading them into memory.

A child process inherits its parent's peak memory, so the parent does no work: it runs this script once per step.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc

from harness import print_header, print_row

DATA_QUERY = """
    SELECT * EXCLUDE i,
        CASE WHEN hash(i, 6) % 100 < 10 + 30 * (plan = 'basic')::INT + 40 * (visits < 3 AND spend < 90)::INT
            + 15 * (age < 30)::INT THEN 'leaves' ELSE 'stays' END AS outcome
    FROM (
        SELECT i, (18 + hash(i, 1) % 60)::INT AS age, (hash(i, 3) % 12)::INT AS visits,
            CASE WHEN hash(i, 5) % 20 > 0 THEN exp(3 + hash(i, 2) % 100000 / 3e4) END AS spend,
            ['basic', 'plus', 'family', 'student'][1 + (hash(i, 4) % 4)::INT] AS plan
        FROM range({n_rows}) AS r(i)
    )
"""
BACKENDS_BY_ROW_COUNT = {500_000: ["Spark"], 5_000_000: ["DuckDB", "Spark"], 50_000_000: ["DuckDB"]}


def write_inputs(directory):
    """Write a Parquet file of each size, and the tree file, to `directory`."""
    import duckdb

    import treeviz

    for n_rows in BACKENDS_BY_ROW_COUNT:
        duckdb.sql(DATA_QUERY.format(n_rows=n_rows)).write_parquet(f"{directory}/{n_rows}.parquet")
    training_table = duckdb.sql(DATA_QUERY.format(n_rows=50_000)).df()
    treeviz.save(treeviz.fit(training_table, "outcome", max_depth=4), f"{directory}/tree.json")


def open_source(backend, data_path):
    if backend == "Spark":
        from pyspark.sql import SparkSession

        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        session = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
        return session.read.parquet(data_path)
    if backend == "DuckDB":
        import duckdb

        return duckdb.read_parquet(data_path)
    return data_path


def measure_rendering(backend, data_path, tree_path):
    """Render twice: once for the time and the peak resident memory, and once to trace Python's allocations."""
    import treeviz

    source = open_source(backend, data_path)
    start_time = time.perf_counter()
    svg = treeviz.to_svg(tree_path, X=source, y="outcome")
    seconds = time.perf_counter() - start_time
    resident_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    tracemalloc.start()
    treeviz.to_svg(tree_path, X=source, y="outcome")
    allocated_mb = tracemalloc.get_traced_memory()[1] / 1e6
    return seconds, allocated_mb, resident_mb, svg


STEPS = {step.__name__: step for step in (write_inputs, measure_rendering)}


def run_in_subprocess(step, *arguments):
    """Return ``step(*arguments)``, computed in a new process."""
    command = [sys.executable, __file__, step.__name__, *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])


def main():
    with tempfile.TemporaryDirectory() as directory:
        run_in_subprocess(write_inputs, directory)
        print_header("Rows", "Where", "Time", "Python's allocations", "Python's process", "Same picture")
        for n_rows, backends in BACKENDS_BY_ROW_COUNT.items():
            paths = f"{directory}/{n_rows}.parquet", f"{directory}/tree.json"
            for backend in ["memory", *backends]:
                seconds, allocated_mb, resident_mb, svg = run_in_subprocess(measure_rendering, backend, *paths)
                if backend == "memory":
                    expected_svg = svg
                    comparison = ""
                else:
                    comparison = "yes" if svg == expected_svg else "no"
                measurements = f"{seconds:.3g} s", f"{allocated_mb:,.1f} MB", f"{resident_mb:,.0f} MB"
                print_row(f"{n_rows:,}", backend, *measurements, comparison)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        print(json.dumps(STEPS[sys.argv[1]](*sys.argv[2:])))
