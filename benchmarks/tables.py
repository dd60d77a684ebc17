"""From a data file to an image or to predictions, as whole processes, against pandas and scikit-learn.

Needs pandas, xlsxwriter, openpyxl and the `dot` program. With --large, it adds 10,000,000 rows, which takes 12 GB.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir

import numpy as np
import pandas as pd
from harness import PROCESS_ENVIRONMENT, TREEVIZ_EXECUTABLE, print_comparison, print_header, print_row

REFERENCE_SCRIPT = """
import pickle, sys, graphviz, pandas
from sklearn.tree import DecisionTreeClassifier, export_graphviz
action, path = sys.argv[1:]
if path.endswith((".parquet", ".xlsx")):
    table = (pandas.read_parquet if path.endswith(".parquet") else pandas.read_excel)(path)
else:
    table = pandas.read_csv(path, **({"sep": ";", "decimal": ","} if "comma" in path else {}))
day = pandas.to_datetime(table.day, dayfirst="comma" in path)
X = pandas.get_dummies(table.drop(columns="y").assign(day=day.astype("int64")))
if action == "predict":
    table.assign(prediction=pickle.load(open("model.pickle", "rb")).predict(X)).to_csv("peer.csv", index=False)
else:
    model = DecisionTreeClassifier(max_depth=6).fit(X, table.y)
    pickle.dump(model, open("model.pickle", "wb"))
    graphviz.Source(export_graphviz(model, feature_names=X.columns, filled=True)).render(outfile="peer.png")
"""
# A child process inherits its parent's peak memory, so this small process starts the command and prints its peak.
LAUNCHER_SCRIPT = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(bool(status))
"""


def make_mixed_table(n_rows):
    """Return 20 columns: 9 of floats (one with missing values), 4 of integers, 4 of text, a boolean, a date and y."""
    rng = np.random.default_rng(0)
    columns = {f"f{index}": rng.normal(50, 20, n_rows).round(index % 4 + 1) for index in range(8)}
    columns["partial"] = np.where(rng.random(n_rows) < 0.1, np.nan, rng.gamma(2, 100, n_rows).round(2))
    columns |= {f"i{index}": rng.integers(0, 10 ** (index + 1), n_rows) for index in range(4)}
    for n_categories in (3, 5, 12, 30):
        labels = [f"word{code}" for code in range(n_categories)]
        columns[f"c{n_categories}"] = pd.Categorical.from_codes(rng.integers(0, n_categories, n_rows), labels)
    days = rng.integers(0, 1500, n_rows)
    columns["flag"] = rng.random(n_rows) < 0.3
    columns["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    signal = columns["f0"] / 20 + (columns["c12"].codes % 3 == 0) + columns["flag"] + (days > 700)
    return pd.DataFrame(columns).assign(y=np.where(signal + rng.normal(size=n_rows) > 3.7, "yes", "no"))


def measure_process(*command, n_runs):
    """Return the shortest time and the smallest peak memory, in MB, of `n_runs` runs of `command`."""
    times, peak_sizes = [], []
    for _ in range(n_runs):
        start_time = time.perf_counter()
        process = subprocess.run(
            [sys.executable, "-Sc", LAUNCHER_SCRIPT, *command], env=PROCESS_ENVIRONMENT, check=True, capture_output=True
        )
        times.append(time.perf_counter() - start_time)
        peak_sizes.append(int(process.stdout) / 1024)
    return min(times), min(peak_sizes)


def compare_with_pandas(job, path, goal=2, action="fit", n_runs=2):
    """Print the times for `action` on the file at `path`, and return the table row that compares peak memory."""
    fit_command = (TREEVIZ_EXECUTABLE, "fit", path, "--target", "y", "--max-depth", "6")
    if action == "predict":
        subprocess.run([*fit_command, "-o", "tree.json"], check=True, capture_output=True)
        command = (TREEVIZ_EXECUTABLE, "predict", "tree.json", path, "-o", "treeviz.csv")
        peer = "pandas, scikit-learn"
    else:
        command = (*fit_command, "-o", "treeviz.png")
        peer = "pandas, scikit-learn, Graphviz"
    peer_time, peer_mb = measure_process(sys.executable, "-c", REFERENCE_SCRIPT, action, path, n_runs=n_runs)
    treeviz_time, treeviz_mb = measure_process(*command, n_runs=n_runs)
    print_comparison(job, peer, peer_time, treeviz_time, goal)
    return job, f"{peer_mb:,.0f} MB", f"{treeviz_mb:,.0f} MB"


def write_data_files():
    table = make_mixed_table(1_000_000)
    table.to_csv("t.csv", index=False)
    table.to_csv("t.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})
    table.to_csv("comma.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    table.assign(c3=table.c3.cat.rename_categories({"word0": "two\nlines"})).to_csv("multiline.csv", index=False)
    table.to_parquet("t.parquet")
    table[:50_000].to_excel("t.xlsx", index=False)
    table[:100_000].to_csv("small.csv", index=False)


def main():
    write_data_files()
    print_header()
    memory_rows = [
        compare_with_pandas("CSV to PNG, 100,000 rows", "small.csv"),
        compare_with_pandas("CSV to PNG, 1,000,000 rows", "t.csv", goal=5),
        compare_with_pandas("CSV to predictions, 1,000,000 rows", "t.csv", action="predict"),
        compare_with_pandas("Gzipped, 1,000,000 rows", "t.csv.gz"),
        compare_with_pandas("Decimal commas and day-first dates, 1,000,000 rows", "comma.csv"),
        compare_with_pandas("Line breaks in cells, 1,000,000 rows", "multiline.csv"),
        compare_with_pandas("Parquet, 1,000,000 rows", "t.parquet"),
        compare_with_pandas("Excel, 50,000 rows", "t.xlsx"),
    ]
    if "--large" in sys.argv:
        make_mixed_table(10_000_000).to_csv("large.csv", index=False)
        memory_rows.append(compare_with_pandas("CSV to PNG, 10,000,000 rows", "large.csv", n_runs=1))
    print_header("Job", "Peer's peak memory", "treeviz")
    for row in memory_rows:
        print_row(*row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        main()
