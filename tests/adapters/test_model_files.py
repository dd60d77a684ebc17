"""Loading model files, rejecting untrusted or corrupt ones, and running the commands on them."""

import io
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from support.models import (
    CATBOOST_OPTIONS,
    TEXT_COLUMNS,
    make_customers,
    select_numeric_columns,
    to_categorical_dtypes,
)

import treeviz

X, y = make_customers(with_missing=False)
X_NUMERIC = select_numeric_columns(X)
X_CATEGORICAL = to_categorical_dtypes(X)
LOAD_WITHOUT_LIBRARIES_SCRIPT = """
import sys, treeviz
sys.modules.update(dict.fromkeys(["xgboost", "lightgbm", "catboost", "skops", "sklearn"]))
for name in sys.argv[1:]:
    try:
        print(len(treeviz.load(name).trees))
    except treeviz.TreevizError as error:
        print(str(error).rpartition(": ")[2])
"""


def add_preprocessing(estimator):
    preprocessor = make_column_transformer((OneHotEncoder(), TEXT_COLUMNS), remainder=StandardScaler())
    return make_pipeline(preprocessor, estimator)


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    """A directory with a model of three trees in each file format."""
    directory = tmp_path_factory.mktemp("models")
    xgboost.XGBClassifier(n_estimators=3, max_depth=3).fit(X_NUMERIC, y).save_model(directory / "xgboost.json")
    xgboost.Booster(model_file=directory / "xgboost.json").save_model(directory / "xgboost.ubj")
    lightgbm_model = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1).fit(X_CATEGORICAL, y)
    lightgbm_model.booster_.save_model(directory / "lightgbm.txt")
    catboost_model = catboost.CatBoostClassifier(3, depth=3, **CATBOOST_OPTIONS).fit(X_NUMERIC, y)
    catboost_model.save_model(str(directory / "catboost.json"), format="json")
    catboost_model.save_model(str(directory / "catboost.cbm"))
    skops.io.dump(add_preprocessing(RandomForestClassifier(3, max_depth=3)).fit(X, y), directory / "forest.skops")
    treeviz.save(directory / "lightgbm.txt", directory / "treeviz.json")
    return directory


def test_file_loads_without_its_library_or_names_the_package_to_install(model_directory):
    expected_output_by_file = {
        "xgboost.json": "3",
        "lightgbm.txt": "3",
        "catboost.json": "3",
        "xgboost.ubj": "3",
        "catboost.cbm": "pip install catboost.",
        "forest.skops": "pip install skops.",
    }
    command = [sys.executable, "-c", LOAD_WITHOUT_LIBRARIES_SCRIPT, *expected_output_by_file]
    output = subprocess.check_output(command, cwd=model_directory, text=True)
    assert output.splitlines() == list(expected_output_by_file.values())


@pytest.mark.parametrize(
    "model",
    [
        add_preprocessing(GradientBoostingClassifier(n_estimators=2)),
        add_preprocessing(xgboost.XGBClassifier(n_estimators=2)),
        add_preprocessing(lightgbm.LGBMClassifier(n_estimators=2, verbose=-1)),
        GridSearchCV(HistGradientBoostingClassifier(), {"max_iter": [2]}, cv=2, scoring="accuracy"),
    ],
)
@pytest.mark.filterwarnings("ignore:X does not have valid")
def test_skops_file_loads_without_trust(model, tmp_path):
    path = tmp_path / "model.skops"
    skops.io.dump(model.fit(X_CATEGORICAL, y), path)
    np.testing.assert_array_equal(treeviz.load(path).predict(X), model.predict(X_CATEGORICAL))


class MarkerFilePayload:
    """Creates the file "marker" when it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("marker"),)


@pytest.mark.parametrize(
    ("file_name", "save_model"),
    [
        ("model.pkl", lambda model, path: path.write_bytes(pickle.dumps(model, protocol=0))),
        ("model.json", lambda model, path: path.write_bytes(pickle.dumps(model))),
        ("model.bin", lambda model, path: joblib.dump(model, path, compress=3)),
    ],
)
def test_pickle_is_executed_only_with_trust(file_name, save_model, run_command):
    model = RandomForestClassifier(2).fit(X_NUMERIC, y)
    model.payload = MarkerFilePayload()
    save_model(model, Path(file_name))
    result = run_command(f"draw {file_name}")
    assert result.exit_code == 1
    assert "can execute arbitrary code" in result.stderr
    assert "--trust" in result.stderr
    with pytest.raises(treeviz.TreevizError, match="pass trust=True"):
        treeviz.load(file_name)
    assert not Path("marker").exists()
    assert "2 trees" in run_command(f"draw {file_name} --trust").stdout
    assert Path("marker").exists()


def test_skops_file_with_an_untrusted_type_is_rejected(run_command):
    model = make_pipeline(FunctionTransformer(pd.DataFrame), RandomForestClassifier(2)).fit(X_NUMERIC, y)
    skops.io.dump(model, "model.skops")
    assert "DataFrame', which can execute arbitrary code" in run_command("draw model.skops").stderr


@pytest.mark.parametrize(
    "file_name",
    ["xgboost.json", "xgboost.ubj", "lightgbm.txt", "catboost.json", "catboost.cbm", "forest.skops", "treeviz.json"],
)
def test_truncated_file_raises(file_name, model_directory, tmp_path):
    content = (model_directory / file_name).read_bytes()
    for length in (9, 19, 62, len(content) // 3, len(content) // 2, len(content) - 12):
        (tmp_path / file_name).write_bytes(content[:length])
        with pytest.raises(treeviz.TreevizError, match=f"{file_name}.*(truncated|corrupt)"):
            treeviz.load(tmp_path / file_name)


@pytest.mark.parametrize("dump_options", [{"indent": 2}, {"separators": (",", ":")}, {}])
def test_whitespace_in_xgboost_json_does_not_change_the_model(dump_options, model_directory, tmp_path):
    document = json.loads((model_directory / "xgboost.json").read_bytes())
    (tmp_path / "model.json").write_text(json.dumps(document, **dump_options) + "\n")
    assert treeviz.to_json(tmp_path / "model.json") == treeviz.to_json(model_directory / "xgboost.json")


def test_cycle_in_any_tree_raises_when_the_file_is_loaded(model_directory, tmp_path):
    document = json.loads((model_directory / "xgboost.json").read_bytes())
    document["learner"]["gradient_booster"]["model"]["trees"][2]["left_children"][1] = 0
    (tmp_path / "spaced.json").write_text(json.dumps(document))
    (tmp_path / "compact.json").write_text(json.dumps(document, separators=(",", ":")))
    prefix, key, suffix = (model_directory / "lightgbm.txt").read_text().rpartition("\nleft_child=")
    (tmp_path / "lightgbm.txt").write_text(prefix + key + "0 " + suffix.partition(" ")[2])
    for file_name in ("spaced.json", "compact.json", "lightgbm.txt"):
        with pytest.raises(treeviz.TreevizError, match=f"{file_name} is corrupt: a tree's nodes form a cycle"):
            treeviz.load(tmp_path / file_name)


@pytest.mark.parametrize("file_name", ["xgboost.json", "lightgbm.txt", "catboost.json", "treeviz.json"])
def test_replaced_number_gives_a_usable_model_or_a_one_line_error(file_name, model_directory, tmp_path):
    text = (model_directory / file_name).read_text()
    number_matches = list(re.finditer(r"-?\d[\d.Ee+-]*", text))
    rng = np.random.default_rng(0)
    outcomes = set()
    for index in rng.choice(len(number_matches), 60):
        start, stop = number_matches[index].span()
        replacement = rng.choice(["-1", "0", "7", "99999999999", "1e999", "NaN", '"x"', "", "-5000", "0.5"])
        (tmp_path / file_name).write_text(text[:start] + replacement + text[stop:])
        try:
            forest = treeviz.load(tmp_path / file_name)
            assert len(forest.predict(X)) == len(X)
            assert "<svg" in treeviz.to_svg(forest)
            outcomes.add("loaded")
        except treeviz.TreevizError as error:
            assert "\n" not in str(error)
            outcomes.add("rejected")
    assert outcomes == {"loaded", "rejected"}


def test_commands_accept_a_model_file(model_directory, run_command):
    X.assign(outcome=y).to_csv("rows.csv", index=False)
    path = model_directory / "forest.skops"
    model = treeviz.load(path)
    predictions = pd.read_csv(io.StringIO(run_command(f"predict {path} rows.csv").stdout))
    np.testing.assert_array_equal(predictions.prediction, model.predict(X))
    assert "tree 2 (3 in all)" in run_command(f"draw {path} --tree 2 --data rows.csv --target outcome --row 3").stdout
    expected_explanation = treeviz.explain(model, X.iloc[3].to_dict() | {"colour": "plum"})
    result = run_command(f"explain {path} --data rows.csv --row 3 --set colour=plum -o explanation.png")
    assert result.stdout == f"{expected_explanation}\n"
    assert "contribution_income" in run_command(f"explain {path} --data rows.csv").stdout
    assert "accuracy" in run_command(f"evaluate {path} rows.csv --target outcome").stdout
    assert "held-out rows" in run_command(f"surrogate {path} rows.csv --max-depth 2").stdout
    assert run_command(f"report rows.csv --target outcome --model {path} --row 1 -o report.html").exit_code == 0
    assert run_command(f"rules {path}").stdout.startswith("tree  leaf")
    result = run_command("report rows.csv --target outcome --tree 1 -o report.html")
    assert "--tree applies only to a fitted --model" in result.stderr
    assert "indices run from 0 to 2" in run_command(f"draw {path} --tree 3").stderr
