"""Model files that declare huge sizes, and seeded fuzzing of the model-file parsers."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from support.mutations import mutate_bytes, mutate_json, mutate_text

import treeviz

FILES_DIRECTORY = Path(__file__).parents[1] / "files"
MUTATOR_BY_SUFFIX = {".json": mutate_json, ".txt": mutate_text, ".ubj": mutate_bytes}
# Runs the command line, then prints its CPU time in seconds and its peak memory in kilobytes.
MEASURE_COMMAND_SCRIPT = """
import re, runpy, sys, time
try:
    runpy.run_module("treeviz", run_name="__main__")
finally:
    print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.fixture(scope="module")
def valid_files(tmp_path_factory):
    """The content of a small valid file in each format, by file name."""
    directory = tmp_path_factory.mktemp("models")
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=200), "c": pd.Categorical(rng.choice(list("pqr"), 200))})
    y = ((X.a > 0) ^ (X.c == "p")).astype(int)

    xgboost_model = xgboost.XGBClassifier(n_estimators=1, max_depth=2, enable_categorical=True, n_jobs=1).fit(X, y)
    xgboost_model.save_model(directory / "xgboost.json")
    xgboost_model.save_model(directory / "xgboost.ubj")
    xgboost.XGBRegressor(n_estimators=1, max_depth=2).fit(X[["a"]].to_numpy(), y).save_model(directory / "unnamed.json")

    # The training parameters are removed from these two files, so that most mutations affect the model itself.
    lightgbm_model = lightgbm.LGBMClassifier(n_estimators=1, num_leaves=4, min_data_per_group=5, verbose=-1, n_jobs=1)
    lightgbm_model.fit(np.column_stack([X.a, X.c.cat.codes]), y, categorical_feature=[1])
    (directory / "lightgbm.txt").write_text(re.sub(r"\n\[.*\]", "", lightgbm_model.booster_.model_to_string()))
    catboost_model = catboost.CatBoostClassifier(1, depth=2, verbose=0, allow_writing_files=False).fit(X[["a"]], y)
    catboost_model.save_model(str(directory / "catboost.json"), format="json")
    document = json.loads((directory / "catboost.json").read_bytes())
    document["model_info"] = {"class_params": document["model_info"]["class_params"]}
    (directory / "catboost.json").write_text(json.dumps(document))

    treeviz.save(treeviz.fit(X, y, max_depth=2), directory / "tree.json")
    manual_tree = {"if": "a > 1", "then": "u", "else": {"column": "c", "cases": {"p": "v"}, "else": "u"}}
    (directory / "manual.json").write_text(json.dumps(manual_tree))
    return {path.name: path.read_bytes() for path in (*directory.iterdir(), *FILES_DIRECTORY.glob("*.json"))}


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize(
    ("file_name", "pattern", "replacement", "expected_error"),
    [
        ("unnamed.json", rb'(?<="num_feature":")\d+', b"9999999", "9,999,999 features"),
        ("unnamed.json", rb'(?<="num_feature":")\d+', b"65000", None),
        ("unnamed.json", rb'(?<="num_class":")\d+', b"99999", "99,999 outputs"),
        ("unnamed.json", rb'(?<="num_target":")\d+', b"99999", "99,999 outputs"),
        ("unnamed.json", rb'(?<="num_target":")\d+', b"2600", None),
        ("unnamed.json", rb'(?<="num_nodes":")\d+', b"2000000000", None),
        ("xgboost-2.1.json", rb'(?<="categories":\[)\d+', b"16000000", "16,000,001 category codes"),
        ("xgboost-2.1.json", rb'(?<="categories":\[)\d+', b"65000", None),
        ("xgboost.ubj", rb"(?s)(?<=base_weights\[\$d#L).{8}", (2**31).to_bytes(8, "big"), "truncated"),
        ("lightgbm.txt", rb"(?<=\] )-1:", b"16000000:", "16,000,001 category codes"),
        ("lightgbm.txt", rb"(?<=\] )-1:", b"65000:", None),
        ("lightgbm.txt", rb"(?<=max_feature_idx=)\d+", b"2000000000", None),
        ("manual.json", rb"a > 1", b" " * 1900 + b"a", "Cannot parse the condition"),
        ("manual.json", rb"a > 1", b"a > 1" + b" or missing" * 1500, None),
        ("manual.json", rb'"[uv]"', b"9" * 400, "1e300 or more"),
        ("catboost.json", rb'(?<="splits": \[)', b"{}," * 40, "do not match its depth"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_declared_sizes_are_bounded(file_name, pattern, replacement, expected_error, valid_files, tmp_path):
    content, replacement_count = re.subn(pattern, replacement, valid_files[file_name])
    assert replacement_count
    (tmp_path / file_name).write_bytes(content)
    command = [
        sys.executable,
        "-c",
        MEASURE_COMMAND_SCRIPT,
        "draw",
        str(tmp_path / file_name),
        "-o",
        str(tmp_path / "tree.svg"),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    cpu_seconds, peak_kilobytes = map(float, result.stdout.split()[-2:])
    if expected_error is None:
        assert result.returncode == 0, result.stderr
    else:
        assert result.returncode == 1, result.stderr
        assert expected_error in result.stderr
    assert "Traceback" not in result.stderr
    assert cpu_seconds < 2
    assert peak_kilobytes < 500_000


def test_model_object_is_exempt_from_the_file_limit(valid_files, tmp_path):
    content = valid_files["xgboost-2.1.json"].replace(b'"categories":[2,', b'"categories":[200000,')
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(treeviz.TreevizError, match="200,001 category codes"):
        treeviz.load(tmp_path / "model.json")
    X = np.repeat([[0], [200_000]], 10, axis=0)
    y = np.repeat([0.0, 1.0], 10)
    model = xgboost.XGBRegressor(n_estimators=1, feature_types=["c"], enable_categorical=True).fit(X, y)
    np.testing.assert_allclose(treeviz.load(model).predict(X), model.predict(X), rtol=1e-6)


def test_ubjson_and_json_give_the_same_model(valid_files, tmp_path):
    for file_name in ("xgboost.json", "xgboost.ubj"):
        (tmp_path / file_name).write_bytes(valid_files[file_name])
    assert treeviz.to_json(tmp_path / "xgboost.ubj") == treeviz.to_json(tmp_path / "xgboost.json")


@pytest.mark.filterwarnings("ignore::treeviz.TreevizWarning")
@pytest.mark.parametrize(
    "file_name",
    [
        "xgboost.json",
        "xgboost.ubj",
        "xgboost-2.1.json",
        "lightgbm.txt",
        "catboost.json",
        "manual.json",
        "tree.json",
        "version-3-forest.json",
        "version-3-member.json",
    ],
)
def test_mutated_file_is_usable_or_rejected(file_name, valid_files, tmp_path):
    path = tmp_path / file_name
    outcomes = set()
    for seed in range(60):
        path.write_bytes(MUTATOR_BY_SUFFIX[path.suffix](valid_files[file_name], random.Random(seed)))
        try:
            model = treeviz.load(path)
            assert "<svg" in treeviz.to_svg(model), seed
            outcomes.add("rendered")
            assert len(model.predict(np.zeros((2, len(model.features))))) == 2, seed
        except treeviz.TreevizError:
            outcomes.add("rejected")
    assert outcomes == {"rendered", "rejected"}
