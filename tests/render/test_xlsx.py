"""Workbooks, read back with openpyxl, calamine and LibreOffice, and compared with the source models."""

import io
import re
import time
from pathlib import Path

import lightgbm
import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingRegressor, IsolationForest, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.office_files import convert_with_libreoffice, read_archive_text

import treeviz
from treeviz.cli.main import main
from treeviz.render.xlsx import writer

# openpyxl reads only the basic settings of a data bar.
pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported", "ignore:.*load_merged_cells")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 3)).round(2), columns=["tenure", "monthly charges", "support calls"])
PRICES = 250_000 + 40_000 * X.tenure + 9000 * RNG.normal(size=300)
OUTCOMES = pd.Series(np.where(X.sum(axis=1) + RNG.normal(size=300) > 0.5, "yes", "no"), name="churn")
GRADES = pd.Series(np.digitize(X.tenure + X["support calls"], [-0.5, 0.5]))
FORMULA_LIKE_LABELS = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@A1",
    "{=A1}",
    "https://example.com",
    "<r>a & b</r>",
    "a_x0041_b",
    "007",
]


def read_sheets(content):
    return pd.read_excel(io.BytesIO(content), None, engine="calamine")


def read_cells(content, sheet_name):
    """Return the worksheet, and its cells by column name."""
    sheet = openpyxl.load_workbook(io.BytesIO(content))[sheet_name]
    return sheet, {column[0].value: column[1:] for column in sheet.columns}


def make_label_tree():
    labels = np.repeat(FORMULA_LIKE_LABELS, 6)
    features = pd.DataFrame({"=cmd": np.arange(len(labels))})
    return DecisionTreeClassifier(random_state=0).fit(features, labels)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (DecisionTreeClassifier(max_depth=3), OUTCOMES),
        (DecisionTreeClassifier(max_depth=3, class_weight="balanced"), GRADES),
        (DecisionTreeRegressor(max_depth=4), PRICES),
        (RandomForestClassifier(3, max_depth=2), OUTCOMES),
        (GradientBoostingRegressor(n_estimators=3), PRICES),
        (IsolationForest(n_estimators=2), None),
    ],
)
def test_rules_sheet_has_the_rule_table(estimator, y):
    estimator.set_params(random_state=0).fit(X[:200], None if y is None else y[:200])
    model = treeviz.load(estimator) if y is None else treeviz.load(estimator, X[:200], y[:200], test=(X[200:], y[200:]))
    _, cells = read_cells(treeviz.to_xlsx(model), "Rules")
    expected_columns = treeviz.rule_table(model).columns
    assert list(cells) == list(expected_columns)
    for name, expected_values in expected_columns.items():
        expected_values = [pytest.approx(item, rel=1e-14) if type(item) is float else item for item in expected_values]
        assert [cell.value for cell in cells[name]] == expected_values


def test_nodes_sheet_has_the_arrays_of_the_estimator():
    estimator = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, OUTCOMES)
    arrays = estimator.tree_
    nodes = read_sheets(treeviz.to_xlsx(estimator))["Nodes"].set_index("node").sort_index()
    is_split = arrays.children_left >= 0
    assert list(nodes.is_leaf) == list(~is_split)
    assert list(nodes.depth) == list(arrays.compute_node_depths() - 1)
    assert list(nodes.rows) == list(arrays.n_node_samples)
    assert list(nodes.split_feature.dropna()) == list(X.columns[arrays.feature[is_split]])
    np.testing.assert_allclose(nodes.gini, arrays.impurity)
    np.testing.assert_allclose(nodes[["count_no", "count_yes"]], arrays.value[:, 0] * arrays.n_node_samples[:, None])
    is_in_node = estimator.decision_path(X).toarray().astype(bool)
    for node in np.flatnonzero(is_split):
        children = [arrays.children_left[node], arrays.children_right[node]]
        assert list(nodes.parent[children]) == [node, node]
        child_impurity = np.average(arrays.impurity[children], weights=arrays.n_node_samples[children])
        assert nodes.gain[node] == pytest.approx(arrays.impurity[node] - child_impurity)
        for child in children:
            expression = re.sub(r"^(.*) (?=[≤≥<>])", r"`\1` ", nodes.condition[child]).translate(
                {8804: "<=", 8805: ">="}
            )
            assert list(is_in_node[:, node] & X.eval(expression)) == list(is_in_node[:, child])


def test_boosted_workbook_reproduces_the_probabilities():
    estimator = lightgbm.LGBMClassifier(n_estimators=3, num_leaves=4, verbose=-1).fit(X, GRADES)
    sheets = read_sheets(treeviz.to_xlsx(estimator))
    assert dict(sheets["About"].to_numpy())["Link function"] == "softmax"
    rules = sheets["Rules"].set_index(["tree", "leaf"])
    leaves = estimator.predict(X[:1], pred_leaf=True)[0]
    scores = rules.loc[list(enumerate(leaves))].groupby("adds_to").contribution.sum()
    np.testing.assert_allclose(softmax(scores), estimator.predict_proba(X[:1])[0])


def test_base_score_completes_a_boosted_regression():
    estimator = GradientBoostingRegressor(n_estimators=3, random_state=0).fit(X, PRICES)
    sheets = read_sheets(treeviz.to_xlsx(estimator))
    rules = sheets["Rules"].set_index(["tree", "leaf"])
    contributions = rules.contribution[list(enumerate(estimator.apply(X[:1])[0].astype(int)))]
    prediction = dict(sheets["About"].to_numpy())["Base score"] + contributions.sum()
    assert prediction == pytest.approx(estimator.predict(X[:1])[0])


def test_every_target_has_a_prediction_column():
    estimator = DecisionTreeRegressor(max_depth=2).fit(X, np.column_stack([PRICES, GRADES]))
    rules = read_sheets(treeviz.to_xlsx(estimator))["Rules"].set_index("leaf")
    np.testing.assert_allclose(rules.iloc[:, 1:3].loc[estimator.apply(X)], estimator.predict(X))


def test_single_leaf_has_one_row():
    sheets = read_sheets(treeviz.to_xlsx(DecisionTreeRegressor().fit(X, np.zeros(len(X)))))
    assert list(sheets["Nodes"].rows) == list(sheets["Rules"].rows) == [300]


@pytest.mark.parametrize(
    ("estimator", "y", "expected_formats", "expected_bars"),
    [
        (
            DecisionTreeClassifier(max_depth=5),
            OUTCOMES,
            {"leaf": "0", "rows": "#,##0", "positive_rate": "0.0%", "ci_lower": "0.0%", "lift": "0.00"},
            {"support", "confidence", "positive_rate"},
        ),
        (DecisionTreeRegressor(max_depth=2), PRICES, {"mean": "#,##0", "ci_lower": "#,##0"}, {"support", "mean"}),
        (DecisionTreeRegressor(max_depth=2), PRICES / 1e7, {"mean": "#,##0.00000"}, {"support", "mean"}),
    ],
)
def test_columns_have_formats_bars_and_widths(estimator, y, expected_formats, expected_bars):
    sheet, cells = read_cells(treeviz.to_xlsx(estimator.fit(X, y)), "Rules")
    assert {name: cells[name][0].number_format for name in expected_formats} == expected_formats
    assert all(cell.data_type == "n" for name in expected_formats for cell in cells[name])
    bar_ranges = {str(rules.sqref) for rules in sheet.conditional_formatting if rules.rules[0].type == "dataBar"}
    assert bar_ranges == {f"{cells[name][0].coordinate}:{cells[name][-1].coordinate}" for name in expected_bars}
    assert sheet.freeze_panes == "B2"
    assert sheet.auto_filter.ref == sheet.dimensions
    assert sheet.column_dimensions["A"].width < 12 < sheet.column_dimensions["B"].width < 72


def test_rows_fit_wrapped_rules_and_can_be_refitted():
    content = treeviz.to_xlsx(
        DecisionTreeRegressor(max_depth=5).fit(X.add_prefix("a much longer name for the column "), PRICES)
    )
    sheet, cells = read_cells(content, "Rules")
    longest_cell = max(cells["rule"], key=lambda cell: len(cell.value))
    assert len(longest_cell.value) > 100
    assert sheet.row_dimensions[longest_cell.row].height >= 26
    assert "customHeight" not in read_archive_text(content)


def test_nearly_pure_leaf_is_not_displayed_as_pure():
    estimator = DecisionTreeClassifier().fit(np.zeros((5000, 1)), ["a"] * 4999 + ["b"])
    _, cells = read_cells(treeviz.to_xlsx(estimator), "Rules")
    assert (cells["confidence"][0].number_format, cells["support"][0].number_format) == ("0.0000%", "0.0%")


@pytest.mark.parametrize("max_nodes_in_memory", [0, 1000])
def test_user_text_is_never_a_formula_or_a_link(monkeypatch, max_nodes_in_memory):
    monkeypatch.setattr(writer, "_MAX_NODES_IN_MEMORY", max_nodes_in_memory)
    content = treeviz.to_xlsx(make_label_tree(), title="=2+2")
    assert not re.search("<f[ >]|<hyperlink", read_archive_text(content))
    sheets = read_sheets(content)
    assert sorted(sheets["Rules"].prediction) == sorted(FORMULA_LIKE_LABELS)
    assert sheets["About"].value[0] == "=2+2"
    _, cells = read_cells(content, "Rules")
    assert all(cell.quotePrefix for cell in cells["prediction"] if cell.value[0] in "=+-@")


def test_integer_label_beyond_excel_precision_is_text():
    labels = [10**17 + 1, 10**17 + 2]
    _, cells = read_cells(treeviz.to_xlsx(DecisionTreeClassifier().fit([[0], [1]], labels)), "Rules")
    assert [cell.value for cell in cells["prediction"]] == list(map(str, labels))


def test_targets_of_few_test_rows_are_withheld():
    estimator = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X[:240], PRICES[:240])
    nodes = (
        read_sheets(treeviz.to_xlsx(estimator, test=(X[240:], PRICES[240:])))["Nodes"].set_index("node").sort_index()
    )
    is_in_node = estimator.decision_path(X[240:]).toarray().astype(bool)
    assert list(nodes.test_rows) == list(is_in_node.sum(axis=0))
    assert nodes.test_rows.between(1, 4).any()
    assert nodes.test_mean[nodes.test_rows < 5].isna().all()
    assert nodes.test_mean.notna().any()
    for node, mean in nodes.test_mean.dropna().items():
        assert mean == pytest.approx(PRICES[240:][is_in_node[:, node]].mean())


def test_rare_labels_are_withheld():
    cities = ["secret1", "secret2", *["Oslo"] * 30, *["Lima"] * 40, *["Rome"] * 40]
    table = pd.DataFrame({"city": cities, "outcome": ["ill" if city == "Oslo" else "well" for city in cities]})
    text = read_archive_text(treeviz.to_xlsx(treeviz.fit(table, "outcome", max_depth=1)))
    assert "Oslo" in text
    assert "secret" not in text


def test_too_many_nodes_is_an_error(monkeypatch):
    estimator = DecisionTreeClassifier(max_depth=1).fit(X, OUTCOMES)
    monkeypatch.setattr(writer, "MAX_ROWS", 4)
    assert len(read_sheets(treeviz.to_xlsx(estimator))["Nodes"]) == 3
    monkeypatch.setattr(writer, "MAX_ROWS", 3)
    with pytest.raises(treeviz.TreevizError, match="has 3 nodes; an Excel sheet holds at most 2 rows"):
        treeviz.to_xlsx(estimator)


def test_too_many_columns_is_an_error():
    estimator = DecisionTreeClassifier(max_depth=1).fit(np.zeros((16_384, 1)), np.arange(16_384))
    with pytest.raises(treeviz.TreevizError, match="columns; Excel allows 16,384"):
        treeviz.to_xlsx(estimator)


def test_too_long_a_rule_is_an_error():
    estimator = DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    with pytest.raises(treeviz.TreevizError, match=r"Row 2 of column 'rule'.*at most 32,767"):
        treeviz.to_xlsx(estimator, feature_names=["😀" * 16_384])


@pytest.mark.parametrize("max_nodes_in_memory", [0, 1000])
def test_file_does_not_depend_on_the_clock_or_the_interface(tmp_path, monkeypatch, max_nodes_in_memory):
    monkeypatch.setattr(writer, "_MAX_NODES_IN_MEMORY", max_nodes_in_memory)
    monkeypatch.chdir(tmp_path)
    tree = treeviz.fit(X, OUTCOMES, max_depth=2)
    expected_content = treeviz.to_xlsx(tree)
    monkeypatch.setattr(time, "time", lambda: 1.5e9)
    treeviz.save(tree, "saved.xlsx")
    treeviz.save(tree, "tree.json")
    assert CliRunner().invoke(main, ["draw", "tree.json", "-o", "drawn.xlsx"]).exit_code == 0
    assert Path("saved.xlsx").read_bytes() == Path("drawn.xlsx").read_bytes() == expected_content


def test_explain_command_writes_a_table_of_rows_to_xlsx(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    treeviz.save(treeviz.fit(X, OUTCOMES, max_depth=2), "tree.json")
    X.to_csv("rows.csv", index=False)
    assert CliRunner().invoke(main, ["explain", "tree.json", "--data", "rows.csv", "-o", "rows.xlsx"]).exit_code == 0
    assert len(pd.read_excel("rows.xlsx", engine="calamine")) == len(X)


@pytest.mark.slow
def test_libreoffice_reads_labels_as_text_and_numbers_as_numbers(tmp_path):
    (converted_file,) = convert_with_libreoffice([treeviz.to_xlsx(make_label_tree())], "xlsx", "ods", tmp_path)
    rules = read_sheets(converted_file)["Rules"]
    assert sorted(rules.prediction) == sorted(FORMULA_LIKE_LABELS)
    np.testing.assert_allclose(rules.support, 1 / len(FORMULA_LIKE_LABELS))
    document = read_archive_text(converted_file)
    assert "table:formula=" not in re.sub(r'table:formula="of:=(TRUE|FALSE)\(\)"', "", document)
    assert "<calcext:data-bar" in document


@pytest.mark.parametrize(("first_value", "second_value"), [("dog", "penguin"), (2.5, 7)])
def test_manual_tree_has_predictions_only_at_its_leaves(first_value, second_value):
    _, cells = read_cells(treeviz.to_xlsx({"if": "legs < 3", "then": first_value, "else": second_value}), "Nodes")
    assert [cell.value for cell in cells["prediction"]] == [None, first_value, second_value]
