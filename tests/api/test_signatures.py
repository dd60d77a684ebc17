"""The public functions list, type and document their parameters, and reject any other."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import jedi
import pytest
from support.tables import make_patients

import treeviz
from treeviz.api.types import FitKwargs, LoadKwargs, ReadKwargs, SweepKwargs
from treeviz.options.export import SqlOptions
from treeviz.options.formats import FORMATS
from treeviz.options.read import ColumnRoles, ReadOptions
from treeviz.options.render import RenderOptions
from treeviz.options.training import TreeParams
from treeviz.options.validation import ValidationOptions

FUNCTIONS = {name: value for name in treeviz.__all__ if inspect.isfunction(value := getattr(treeviz, name))}
PROJECT_DIRECTORY = Path(treeviz.__file__).parents[1]


def get_named_parameters(function):
    parameters = inspect.signature(function).parameters.values()
    return {parameter.name: parameter for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_docstring_describes_each_parameter_and_has_an_example(name):
    docstring = inspect.getdoc(FUNCTIONS[name])
    section = re.search(r"Parameters\n-+\n(.*?)\n\n", docstring, re.DOTALL)[1]
    headings = [line.partition(" : ")[0] for line in section.splitlines() if not line.startswith(" ")]
    documented_names = [item.lstrip("*") for heading in headings for item in heading.split(", ")]
    assert sorted(documented_names) == sorted(inspect.signature(FUNCTIONS[name]).parameters)
    assert f"treeviz.{name}(" in docstring.partition("Examples\n")[2]


@pytest.mark.parametrize("format_name", FORMATS)
def test_format_function_has_the_options_and_defaults_of_its_format(format_name):
    output_format, parameters = FORMATS[format_name], get_named_parameters(FUNCTIONS[f"to_{format_name}"])
    del parameters["model"]
    expected_defaults = {name: getattr(output_format.option_class, name) for name in output_format.option_names}
    assert {name: parameter.default for name, parameter in parameters.items()} == expected_defaults


@pytest.mark.parametrize("name", [name for name in dir(treeviz) if name[0].isupper()])
def test_public_class_is_named_by_the_package_and_its_example_runs(name):
    # pytest collects no doctest from a class that names another module.
    public_class = getattr(treeviz, name)
    assert public_class.__module__ == "treeviz"
    example = doctest.DocTestParser().get_doctest(public_class.__doc__, {}, name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_save_has_the_options_of_every_format():
    assert set(get_named_parameters(treeviz.save)) == {
        "model",
        "path",
        *RenderOptions.get_names(),
        *SqlOptions.get_names(),
    }


def test_keyword_types_match_the_signatures_and_option_groups():
    read_names = set(ReadKwargs.__annotations__)
    assert read_names == set(ReadOptions.get_names()) - {"expected_names"}
    assert set(LoadKwargs.__annotations__) == set(get_named_parameters(treeviz.load)) - {"model"} | read_names
    fit_names = {*ColumnRoles.get_names(), *TreeParams.get_names(), *ValidationOptions.get_names()}
    assert set(get_named_parameters(treeviz.fit)) == {"data", "target", "feature_names", *fit_names}
    assert set(FitKwargs.__annotations__) == set(SweepKwargs.__annotations__) == fit_names | read_names


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("to_svg", {"dialect": "spark"}, "to_svg.. has no parameter 'dialect'. It applies to these formats: sql"),
        ("to_sql", {"dpi": 300}, "to_sql.. has no parameter 'dpi'. It applies to these formats: png"),
        ("to_text", {"table": "people"}, "table does not apply to text output"),
        ("to_png", {"dept": 1}, "Did you mean 'depth'"),
        ("rule_table", {"clas_names": []}, "Did you mean 'class_names'"),
        ("load", {"table": "people"}, "table requires a database connection"),
        ("save", {"path": "tree.svg", "dpi": 300}, "dpi does not apply to svg output"),
        ("to_sql", {"leaf": True, "where": 1}, "leaf=True .* cannot be combined with where=1"),
    ],
)
def test_inapplicable_parameter_is_rejected(drug_tree, working_directory, name, arguments, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        FUNCTIONS[name](drug_tree, **arguments)


def test_message_spells_a_parameter_for_the_interface_in_use(run_command):
    assert "--test-size must be" in run_command("fit patients.csv --target Drug --test-size 0").stderr
    with pytest.raises(treeviz.TreevizError, match=r"^test_size must be"):
        treeviz.fit(make_patients(), "Drug", test_size=0)


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 1}, {"ccp_alpha": 0.0}, {"max_leaf_nodes": None}])
def test_passing_a_default_size_limit_disables_size_selection(limit):
    table = make_patients().assign(Drug=lambda rows: rows.Drug.sample(frac=1, random_state=0).to_numpy())
    assert treeviz.evaluate(treeviz.fit(table, "Drug", **limit)).accuracy == 1
    assert treeviz.evaluate(treeviz.fit(table, "Drug", max_depth="auto", **limit)).accuracy < 0.8


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("treeviz.fit(X, y, max_", {"max_depth=", "max_features=", "max_leaf_nodes="}),
        ("treeviz.save(tree, 'tree.png', d", {"depth=", "dialect=", "dpi="}),
    ],
)
def test_editor_completes_parameters(code, expected):
    script = jedi.Script(
        f"import treeviz\n{code}", project=jedi.Project(PROJECT_DIRECTORY), environment=jedi.InterpreterEnvironment()
    )
    assert expected <= {completion.name for completion in script.complete()}


@pytest.mark.slow
def test_type_checker_infers_tree_or_forest(tmp_path):
    (tmp_path / "usage.py").write_text(
        "from typing import assert_type\n"
        "import treeviz\n"
        "tree = treeviz.fit('table.csv', 'y', max_depth=3)\n"
        "assert_type(treeviz.load(tree), treeviz.Tree)\n"
        "assert_type(treeviz.load('model.json', tree=3), treeviz.Tree)\n"
        "assert_type(treeviz.load('model.json'), treeviz.Tree | treeviz.Forest)\n"
        "assert_type(treeviz.explain(tree, {'x': 1}), treeviz.Explanation)\n"
        "treeviz.to_svg(tree, theme='blue')\n"
    )
    command = [sys.executable, "-m", "mypy", "--no-error-summary", tmp_path / "usage.py"]
    errors = subprocess.run(command, cwd=PROJECT_DIRECTORY, capture_output=True, text=True).stdout.splitlines()
    assert len(errors) == 1, errors
    assert 'usage.py:8: error: Argument "theme"' in errors[0]
