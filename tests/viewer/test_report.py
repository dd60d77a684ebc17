"""The content of the HTML report, and user templates."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier
from support.tables import PATIENT, make_mixed_table, make_patients

import treeviz


def test_report_has_every_section_and_agrees_with_scikit_learn(open_page):
    table = make_patients().drop(columns=["Sex", "BP"])
    X, y = table.drop(columns="Drug"), table.Drug
    X_train, y_train = X[:120], y[:120]
    X_test, y_test = X[120:], y[120:]
    model = DecisionTreeClassifier(max_depth=3).fit(X_train, y_train)
    page = open_page(treeviz.report(model, X=X_train, y=y_train, test=(X_test, y_test), rows=X[:2]))
    assert page.locator("h2").all_inner_texts() == [
        "The largest segments", "In brief", "The tree", "Rows explained", "All segments", "How well it does",
        "What it relies on", "Size against score", "Settings",
    ]  # fmt: skip
    cells = page.get_by_label("Confusion matrix").locator("td").all_inner_texts()
    assert list(map(int, cells)) == confusion_matrix(y_test, model.predict(X_test)).ravel().tolist()
    text = page.inner_text("main")
    assert f"On 80 test rows, it is right {model.score(X_test, y_test):.1%} of the time" in text
    assert "DecisionTreeClassifier(max_depth=3)" in text
    assert treeviz.explain(model, X.iloc[1]).sentence in text


def test_reproduction_code_refits_the_same_tree(run_command, working_directory):
    flags = "--ordinal BP=LOW,NORMAL,HIGH --na Age=20 --na -1 --class-weight drugA=3"
    flags += " --max-depth none --ignore Sex --merge-leaves --row 3 --row 5"
    result = run_command(f"report {working_directory / 'patients.csv'} --target drug {flags} -o report.html")
    assert result.exit_code == 0
    report = (working_directory / "report.html").read_text("utf-8")
    assert str(working_directory) not in report
    assert "Row 5" in report
    assert "The data, as read" in report

    python_code, command = map(html.unescape, re.findall("<pre>(.*?)</pre>", report))
    rules = run_command([*shlex.split(command)[1:], "--format", "rules"]).stdout
    assert treeviz.to_rules(eval(python_code)) == rules
    assert "test_size=0.25" in python_code
    unescaped_report = html.unescape(report)
    for rule in rules.splitlines():
        condition = rule.split(" IF ")[1].split(" THEN")[0].replace(" AND ", " and ").strip("()")
        assert condition in unescaped_report


def test_report_of_a_pruned_tree_has_its_score_and_pruning_code(working_directory):
    make_mixed_table(0, 600).to_csv("table.csv", index=False)
    tree = treeviz.prune(treeviz.fit("table.csv", "y", max_depth=6, test_size=0.3), ccp_alpha=0.008)
    report = html.unescape(treeviz.report(tree))
    namespace = {"treeviz": treeviz}
    exec(re.search("<pre>(.*?)</pre>", report, re.DOTALL)[1], namespace)
    assert treeviz.to_rules(namespace["tree"]) == treeviz.to_rules(tree)
    expected_tree = treeviz.fit("table.csv", "y", max_depth=6, test_size=0.3, ccp_alpha=0.008)
    assert f"it is right {treeviz.evaluate(expected_tree).accuracy:.1%} of" in report


def test_summary_compares_each_target_with_its_baseline():
    table = make_patients().assign(rare=np.arange(200) % 10 == 0)
    tree = treeviz.fit(table, ["Drug", "rare"], max_depth=1, class_weight=[{}, {True: 50}])
    expected_pattern = (
        "rare: On 200 training rows.*The best single answer is right 90.0% of the time. So its predictions are no"
    )
    assert re.search(expected_pattern, treeviz.report(tree, rows=table.iloc[0]))


def test_report_describes_the_minority_class_and_respects_fixed_features():
    X = pd.DataFrame({"plan": ["monthly"] * 40 + ["yearly"] * 60, "calls": [0, 5] * 50})
    y = np.where((X.plan == "monthly") & (X.calls > 0) & (X.index % 10 != 1), "churns", "stays")
    explained_rows = X[3:4].set_axis(pd.Index(["C-17"], name="id"))
    report = treeviz.report(treeviz.fit(X, y, max_depth=2), rows=explained_rows, fixed="plan")
    assert "<b>16%</b> of all 100 rows have the outcome “churns”" in report
    assert "16 of 20 rows · 95% interval 58% to 92%" in report
    assert "It flags 20 rows, and finds 16 of the 16 with" in report
    assert "<h3>C-17</h3>" in report
    assert "calls 5 →" in report
    assert "plan monthly →" not in report


def write_template(directory, source):
    template_path = directory / "report.html"
    template_path.write_text(source)
    return template_path


def test_user_template_extends_the_report(tmp_path, drug_tree):
    source = '{% extends "treeviz/report.html" %}{% block rules %}<p>Only {{ tree.n_leaves }}</p>{% endblock %}'
    output_path = tmp_path / "output.html"
    report = treeviz.report(drug_tree, output_path, template=write_template(tmp_path, source))
    assert "Only 4" in report
    assert "How well" in report
    assert "All segments" not in report
    assert output_path.read_text("utf-8") == report


def test_user_template_replaces_the_report(tmp_path, drug_tree):
    source = "{{ title }}|{{ explanations.Ann.prediction }}|{{ tree | tree_svg(depth=0) }}"
    report = treeviz.report(drug_tree, template=write_template(tmp_path, source), title="<b>", rows={"Ann": PATIENT})
    assert report.startswith("&lt;b&gt;|drugB|<svg")


@pytest.mark.parametrize(("source", "message"), [("\n{% if %}", "on line 2"), ("{{ titel }}", "'titel' is undefined")])
def test_invalid_user_template_raises(tmp_path, drug_tree, source, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.report(drug_tree, template=write_template(tmp_path, source))


def test_report_does_not_overwrite_its_template(tmp_path, drug_tree):
    template_path = write_template(tmp_path, "{{ title }}")
    with pytest.raises(treeviz.TreevizError, match="also an input"):
        treeviz.report(drug_tree, template_path, template=template_path)
