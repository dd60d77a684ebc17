"""A randomly mutated input file is either loaded or rejected with a one-line error, within time and memory limits.

The test runs this module as a script, so that the limits apply to a process of its own. TREEVIZ_MUTATIONS sets the
number of mutations per file.
"""

import json
import os
import re
import signal
import subprocess
import sys
import traceback
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from support.models import make_customers, select_numeric_columns

import treeviz

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux resource limits")
TIMEOUT_SECONDS = 10
MAX_MEMORY_BYTES = 2**31
N_ROWS = 60
TOKEN_PATTERN = re.compile(rb'-?\d[\d.e+-]*|null|true|false|"\w*"|\[\]')
REPLACEMENT_TOKENS = b'-1 0 1 2 0.5 99999999999 1e308 -1e308 null true "x" "" [] {}'.split()
MANUAL_TREE = {"if": "income > 5e4", "then": {"column": "size", "cases": {"S": 1, "M": 2}, "else": 3}, "else": 4}
FILE_NAMES = [
    *("tree.json", "member.json", "forest.json", "manual.json", "xgboost.json", "catboost.json", "lightgbm.txt"),
    *("table.csv", "table.xlsx", "table.parquet"),
]


def mutate_content(content, rng):
    """Delete, repeat, overwrite or reverse a range of bytes in `content`, or replace one JSON token."""
    start = int(rng.integers(len(content)))
    mutation_index = rng.integers(7)
    stop = start + int(rng.geometric(0.2))
    if mutation_index < 4:
        repeated = content[start:stop] * int(rng.choice([2, 5000]))
        replacement = (b"", repeated, rng.bytes(stop - start), content[stop:start:-1])[mutation_index]
    else:
        token_spans = [match.span() for match in TOKEN_PATTERN.finditer(content)] or [(0, 0)]
        start, stop = token_spans[rng.integers(len(token_spans))]
        replacement = REPLACEMENT_TOKENS[rng.integers(len(REPLACEMENT_TOKENS))]
    return content[:start] + replacement + content[stop:]


def raise_timeout(signal_number, frame):
    # TimeoutError is an OSError, which treeviz would convert to a TreevizError.
    raise SystemError(f"timed out after {TIMEOUT_SECONDS} seconds")


def check_model_is_usable(path, X):
    model = treeviz.fit(path, "outcome", max_depth=2) if path.stem == "table" else treeviz.load(path)
    assert "<svg" in treeviz.to_html(model)
    assert treeviz.to_rules(model)
    assert len(model.predict(X)) == len(X)
    assert str(treeviz.explain(model, X.iloc[0]))
    compile(treeviz.to_python(model), "model.py", "exec")


def fuzz_file(path, n_mutations):
    """Return how many mutations of the file at `path` were loaded and rejected, and a description of each failure."""
    X, _ = make_customers(n_samples=N_ROWS)
    content = path.read_bytes()
    results = {"n_loaded": 0, "n_rejected": 0, "failures": []}
    signal.signal(signal.SIGALRM, raise_timeout)
    for seed in range(n_mutations):
        path.write_bytes(mutate_content(content, np.random.default_rng(seed)))
        signal.alarm(TIMEOUT_SECONDS)
        try:
            check_model_is_usable(path, X)
            results["n_loaded"] += 1
        except treeviz.TreevizError as error:
            results["n_rejected"] += 1
            if "\n" in str(error):
                results["failures"].append(f"seed {seed}: {error}")
        except Exception:
            results["failures"].append(f"seed {seed}: {traceback.format_exc(-2)}")
    return results


def write_valid_file(name):
    import catboost
    import xgboost

    X, y = make_customers(n_samples=N_ROWS)
    table = X.assign(outcome=y)
    X_numeric = select_numeric_columns(X)
    lightgbm_model = lightgbm.LGBMClassifier(n_estimators=2, min_child_samples=5, min_data_per_group=2, verbose=-1)
    lightgbm_model.fit(X.astype(dict.fromkeys(X.columns.difference(X_numeric.columns), "category")), y)
    xgboost_model = xgboost.XGBClassifier(n_estimators=2, max_depth=2)
    catboost_model = catboost.CatBoostClassifier(2, depth=2, verbose=0, allow_writing_files=False)
    writers = {
        "tree.json": lambda: treeviz.save(treeviz.fit(X, y, max_depth=2, test_size=0.2), name),
        "member.json": lambda: treeviz.save(lightgbm_model, name, X=X, y=y, tree=1),
        "forest.json": lambda: treeviz.save(lightgbm_model, name, X=X, y=y),
        "manual.json": lambda: Path(name).write_text(json.dumps(MANUAL_TREE)),
        "lightgbm.txt": lambda: lightgbm_model.booster_.save_model(name),
        "xgboost.json": lambda: xgboost_model.fit(X_numeric, y).save_model(name),
        "catboost.json": lambda: catboost_model.fit(X_numeric, y).save_model(name, format="json"),
        "table.csv": lambda: table.to_csv(name, index=False),
        "table.xlsx": lambda: table.to_excel(name, index=False),
        "table.parquet": lambda: table.to_parquet(name),
    }
    writers[name]()


@pytest.mark.slow
@pytest.mark.parametrize("name", FILE_NAMES)
def test_mutated_file_is_loaded_or_rejected_within_limits(name, working_directory):
    write_valid_file(name)
    import_paths = [Path(__file__).parents[1], Path(treeviz.__file__).parents[1]]
    process = subprocess.run(
        [sys.executable, __file__, name, os.environ.get("TREEVIZ_MUTATIONS", "150")],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, import_paths)), "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    results = json.loads(process.stdout)
    assert not results["failures"], "\n".join(results["failures"])
    assert results["n_loaded"] > 0
    assert results["n_rejected"] > 0


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    warnings.simplefilter("ignore")
    print(json.dumps(fuzz_file(Path(sys.argv[1]), int(sys.argv[2]))))
