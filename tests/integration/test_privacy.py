"""No output contains a rare category label, or the targets of a small group of samples."""

import base64
import json
import re
import sqlite3
import warnings
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz
from treeviz.analysis.holdout import compute_pruning_curve
from treeviz.cli.main import main
from treeviz.options.formats import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::treeviz.TreevizWarning")
RARE_LABEL_PATTERN = re.compile(r"secret\d+")
FEATURES = ["email", "city", "age"]


def decode_base85(text):
    padding, *digits = (ord(character) - ord("(") for character in text.replace("~", "<"))
    content = (np.reshape(digits, (-1, 5)) @ 85 ** np.arange(4, -1, -1)).astype(">u4").tobytes()
    return zlib.decompress(content[: len(content) - padding])


def decode_output(content):
    """Return the output as text, followed by the text of all compressed data in it, at any depth."""
    data = content.encode() if isinstance(content, str) else content
    text = data.decode("latin-1")
    parts = [text, data.replace(b"\0", b"").decode("latin-1")]
    if data.startswith((b"%PDF", b"\x89PNG")):
        for header in re.finditer(rb"\x78[\x01\x5e\x9c\xda]", data):
            try:
                parts.append(zlib.decompressobj().decompress(data[header.start() :], 10**6).decode("latin-1"))
            except zlib.error:
                continue
        return "\n".join(parts)
    for encoded in re.findall(r"data:image/svg\+xml;base64,([\w+/=]+)", text):
        parts.append(decode_output(base64.b64decode(encoded)))
    for encoded in re.findall(r"[(-+]N[(-;=-|~]{40,}", text):
        for candidate in (encoded, encoded.replace("\\\\", "\\")):
            try:
                parts.append(decode_output(decode_base85(candidate)))
            except (zlib.error, ValueError):
                continue
    return "\n".join(parts)


def render_all_formats(model, **options):
    model = treeviz.load(model, **options)
    outputs = {name: getattr(treeviz, f"to_{name}")(model) for name in FORMATS}
    outputs["report"] = treeviz.report(model)
    outputs["rule_table"] = json.dumps(treeviz.rule_table(model).columns)
    outputs["notebook"] = "\n".join(model._repr_mimebundle_().values())
    return {name: decode_output(content) for name, content in outputs.items()}


def assert_no_rare_labels(outputs, allowed_labels=()):
    leaks = {name: set(RARE_LABEL_PATTERN.findall(text)) - set(allowed_labels) for name, text in outputs.items()}
    assert {name: labels for name, labels in leaks.items() if labels} == {}


def make_rare_label_table():
    """Return a table whose target depends on age and one city. Each "secret" label has fewer than 5 rows."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "email": [f"secret{index // 2}" for index in range(200)],
            "city": [*rng.choice(["Oslo", "Lima", "Rome"], 196, p=[0.2, 0.4, 0.4]), *["secret900"] * 4],
            "age": [*rng.integers(20, 80, 196), 30, 31, 32, 33],
        }
    )
    return frame.assign(ill=np.where((frame.age > 60) | (frame.city == "Oslo"), "yes", "no"))


def make_one_hot_pipeline(estimator):
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), FEATURES[:2]), remainder="passthrough")
    return make_pipeline(encoder, estimator)


def get_routing_labels(model):
    """Return the category labels that some split of `model` lists."""
    return {
        tree.features[tree.splits.feature[tree.topology.parent[child]]].categories[code]
        for tree in model.trees
        for child, codes in tree.splits.categories.items()
        for code in codes
    }


def reload_model(model, **options):
    with TemporaryDirectory() as directory:
        treeviz.save(model, Path(directory) / "tree.json", **options)
        return treeviz.load(Path(directory) / "tree.json")


def test_decode_output_reaches_the_compressed_trees_of_a_page():
    frame = make_rare_label_table()
    pipeline = make_one_hot_pipeline(RandomForestClassifier(5, random_state=0)).fit(frame[FEATURES], frame.ill)
    page = treeviz.to_html(pipeline)
    assert decode_output(page).count("firstChunk") >= page.count("firstChunk") * 2 + 4


def test_fitted_tree_names_only_frequent_categories():
    frame = make_rare_label_table()
    tree = treeviz.fit(frame, "ill", features=FEATURES, max_depth=1, min_samples_leaf=30)
    assert_no_rare_labels(render_all_formats(tree), get_routing_labels(tree))
    tree = treeviz.fit(frame, "ill", features=["city", "age"], max_depth=2)
    outputs = render_all_formats(tree)
    assert_no_rare_labels(outputs)
    assert "Lima" in outputs["json"]
    assert "Lima" in outputs["html"]
    assert (reload_model(tree).apply(frame) == tree.apply(frame)).all()
    assert "secret900" in tree.features[0].categories


@pytest.mark.parametrize("source", ["none", "frame", "database"])
def test_pipeline_names_no_rare_category(source):
    frame = make_rare_label_table()
    pipeline = make_one_hot_pipeline(DecisionTreeClassifier(random_state=0)).fit(frame[FEATURES], frame.ill)
    connection = sqlite3.connect(":memory:")
    frame.to_sql("patients", connection, index=False)
    options = {
        "none": {},
        "frame": {"X": frame, "y": "ill"},
        "database": {"X": connection, "y": "ill", "table": "patients"},
    }[source]
    outputs = render_all_formats(pipeline, **options)
    assert_no_rare_labels(outputs)
    assert ("Lima" in outputs["json"]) == (source != "none")
    assert (reload_model(pipeline, **options).predict(frame) == pipeline.predict(frame[FEATURES])).all()
    connection.close()


@pytest.mark.parametrize("has_samples", [False, True])
@pytest.mark.parametrize("library", ["sklearn", "lightgbm", "xgboost"])
def test_ensemble_names_only_routing_labels_and_predicts_as_its_library(library, has_samples):
    frame = make_rare_label_table()
    X, y = frame[FEATURES].astype({"email": "category", "city": "category"}), (frame.ill == "yes").astype(int)
    model = {
        "sklearn": make_one_hot_pipeline(RandomForestClassifier(3, max_depth=3, random_state=0)),
        "lightgbm": lightgbm.LGBMClassifier(n_estimators=3, min_data_per_group=5, verbose=-1, n_jobs=1),
        "xgboost": xgboost.XGBClassifier(n_estimators=3, max_depth=2, enable_categorical=True, n_jobs=1),
    }[library].fit(X, y)
    options = {"X": X, "y": y} if has_samples else {}
    routing_labels = get_routing_labels(treeviz.load(model))
    assert len(routing_labels) < 100
    assert_no_rare_labels(render_all_formats(model, **options), routing_labels)
    reloaded = reload_model(model, **options)
    np.testing.assert_allclose(reloaded.predict_proba(X), model.predict_proba(X), atol=1e-6)
    if library == "lightgbm":
        codes = np.column_stack([X.email.cat.codes, X.city.cat.codes, X.age]).astype(float)
        np.testing.assert_allclose(reloaded.predict_proba(codes)[:, 1], model.booster_.predict(codes), atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_redacted_file_and_program_route_confusable_labels_as_the_model(seed):
    rng = np.random.default_rng(seed)
    labels = ["yes", "no", "Yes", "NA", "?", "1", "1.0", "true", "ab", "AB", "ab ", "other"]
    frame = pd.DataFrame({name: rng.choice(labels, 40) for name in FEATURES[:2]}).assign(age=rng.random(40))
    pipeline = make_one_hot_pipeline(DecisionTreeClassifier(max_depth=3, random_state=0))
    pipeline.fit(frame, rng.integers(0, 2, 40))
    rows = pd.DataFrame({name: rng.choice([*labels, "0", "new"], 200) for name in FEATURES[:2]})
    rows["age"] = rng.random(200)
    reloaded = reload_model(pipeline)
    assert (reloaded.predict(rows) == pipeline.predict(rows)).all()
    assert treeviz.to_json(reloaded) == treeviz.to_json(pipeline)
    namespace = {}
    exec(treeviz.to_python(pipeline), namespace)
    assert [namespace["predict"](row) for row in rows.to_dict("records")] == pipeline.predict(rows).tolist()


def test_label_that_a_node_proves_frequent_is_retained_without_samples():
    frame = pd.DataFrame({"email": "a", "city": ["Oslo", "Lima"] * 10, "age": 1})
    pipeline = make_one_hot_pipeline(DecisionTreeClassifier()).fit(frame, frame.city == "Oslo")
    rules = treeviz.to_rules(pipeline)
    assert "is Oslo" in rules
    assert "is Lima" in rules


def test_highlighted_row_keeps_its_own_label():
    frame = make_rare_label_table()
    tree = treeviz.fit(frame, "ill", features=["city", "age"], max_depth=2)
    assert "secret900" in treeviz.to_html(tree, row=frame.iloc[-1])
    assert_no_rare_labels({"explanation": str(treeviz.explain(tree, frame[frame.city == "Oslo"].iloc[0]))})
    assert_no_rare_labels({"arithmetic": str(treeviz.arithmetic(tree))})


def test_reloaded_tree_still_reports_unlisted_categories():
    tree = reload_model(treeviz.fit(make_rare_label_table(), "ill", features=["city", "age"], max_depth=2))
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always")
        tree.predict({"city": ["Lima", "Pisa"], "age": [30, 30]})
    assert [str(warning.message) for warning in records] == [
        "Feature 'city' has unseen categories, or categories with fewer than 5 training samples, in 1 row: 'Pisa'."
    ]


@pytest.mark.parametrize("source", ["test", "reference", "database"])
@pytest.mark.parametrize("row_count", [1, 4, 5])
def test_targets_appear_only_for_groups_of_five_rows(source, row_count):
    X = pd.DataFrame({"x": np.arange(40.0)})
    model = DecisionTreeRegressor(max_depth=1).fit(X, np.where(X.x < 20, 100, 900))
    rows = pd.DataFrame({"x": [5.0] * 10 + [30.0] * row_count, "y": [110.0] * 10 + [777.0] * row_count})
    connection = sqlite3.connect(":memory:")
    rows.to_sql("reference", connection, index=False)
    options = {
        "test": {"test": (rows[["x"]], rows.y)},
        "reference": {"X": rows, "y": "y"},
        "database": {"X": connection, "y": "y", "table": "reference"},
    }[source]
    tree = treeviz.load(model, **options)
    connection.close()
    outputs = {name: decode_output(getattr(treeviz, f"to_{name}")(tree)) for name in ("json", "html", "svg", "dot")}
    outputs |= {"text": treeviz.to_text(tree), "table": json.dumps(treeviz.rule_table(tree).columns)}
    for name, text in outputs.items():
        assert bool(re.search(r"mean 777|777\.0\]", text)) == (row_count == 5), name
    assert re.search(rf"(test|given): {row_count} row", outputs["text"])
    if source != "test":
        histogram_entries = json.loads(treeviz.to_json(tree))["evidence"]["charts"]
        counts_by_node_id = {node_id: np.array(counts) for node_id, counts, *_ in histogram_entries}
        assert (2 in counts_by_node_id) == (row_count == 5)
        assert counts_by_node_id[0].sum() == len(rows)
        assert counts_by_node_id[0][:, -1].sum() == (0 if row_count == 5 else len(rows))


def test_small_test_groups_show_no_class_and_scores_stay_exact():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.random(200), "y": rng.choice(["a", "b"], 200)})
    tree = treeviz.fit(frame, "y", max_depth=6, test_size=0.25)
    reloaded = reload_model(tree)
    is_small = tree.annotations.test_statistics.n_node_samples < 5
    class_counts = tree.annotations.test_statistics.values
    reloaded_class_counts = reloaded.annotations.test_statistics.values
    assert class_counts[is_small].any()
    assert not reloaded_class_counts[is_small].any()
    is_published = reloaded.annotations.test_statistics.has_targets(np.arange(tree.n_nodes))
    assert is_published.sum() > 3
    np.testing.assert_array_equal(reloaded_class_counts[is_published], class_counts[is_published])
    assert not re.search(r"test: [1-4] rows? · \d+%", treeviz.to_text(tree, depth="all"))
    table = treeviz.rule_table(tree).columns
    assert [value is None for value in table["test_confidence"]] == [count < 5 for count in table["test_rows"]]
    assert reloaded.metadata.scores == tree.metadata.scores
    np.testing.assert_array_equal(
        compute_pruning_curve(reloaded).scores["test"], compute_pruning_curve(tree).scores["test"]
    )


def test_mean_of_one_known_target_among_many_rows_is_not_shown():
    X = np.arange(40.0)[:, None]
    model = DecisionTreeRegressor(max_depth=1).fit(X, np.where(X[:, 0] < 20, 100, 900))
    y = np.array([110.0] * 20 + [777.0] + [np.nan] * 19)
    assert "777" not in treeviz.to_text(model, X=X, y=y)


def test_command_line_json_names_no_rare_category(tmp_path):
    data_path, tree_path = tmp_path / "patients.csv", tmp_path / "tree.json"
    make_rare_label_table().to_csv(data_path, index=False)
    commands = [
        ["fit", data_path, "--target", "ill", "--max-depth", "2", "-o", tree_path],
        ["fit", data_path, "--target", "ill", "--max-depth", "2", "--format", "json"],
        ["explain", tree_path, "--set", "city=Oslo", "--set", "age=30", "--format", "json"],
    ]
    for command in commands:
        result = CliRunner().invoke(main, list(map(str, command)))
        assert result.exit_code == 0, result.output
        assert_no_rare_labels({command[0]: result.output, "file": tree_path.read_text()})
