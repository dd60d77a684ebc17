"""The packages form layers, the modules have no import cycle, and the names follow the vocabulary."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import treeviz

# A package imports only the packages before it. Packages in one tuple do not import each other.
LAYERS = [
    ("exceptions",),
    ("_utils",),
    ("options",),
    ("schema",),
    ("tabular",),
    ("tree",),
    ("serialization", "adapters", "analysis"),
    ("training", "export", "view"),
    ("sources",),
    ("scene",),
    ("render",),
    ("workflows",),
    ("api",),
    ("cli",),
]
LAYER_INDICES = {package: index for index, packages in enumerate(LAYERS) for package in packages}
CLI_DEPENDENCIES = {"cli", "api", "workflows", "tabular", "options", "_utils", "exceptions"}
# Pickle and IPython look these methods up on the model, so they must import a higher layer.
PROTOCOL_HOOKS = {"__reduce__", "_repr_mimebundle_"}
PACKAGE_DIRECTORY = Path(treeviz.__file__).parent
SYNTAX_TREES = {
    ".".join(path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE_DIRECTORY.rglob("*.py")
    if not path.name.startswith("__")
}


def find_imported_modules(node):
    """Return the treeviz modules that `node` imports at run time, also inside functions."""
    if isinstance(node, ast.FunctionDef) and node.name in PROTOCOL_HOOKS:
        return set()
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return set()
    if isinstance(node, ast.ImportFrom):
        candidates = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        return {name.removeprefix("treeviz.") for name in candidates if name.startswith("treeviz.")} & set(SYNTAX_TREES)
    return set().union(*map(find_imported_modules, ast.iter_child_nodes(node)))


IMPORTS = {module: find_imported_modules(tree) for module, tree in SYNTAX_TREES.items()}


def get_package(module):
    return module.partition(".")[0]


@pytest.mark.parametrize("package", LAYER_INDICES)
def test_package_imports_only_lower_layers(package):
    violations = [
        (module, imported)
        for module in IMPORTS
        if get_package(module) == package
        for imported in IMPORTS[module]
        if get_package(imported) != package and LAYER_INDICES[get_package(imported)] >= LAYER_INDICES[package]
    ]
    assert violations == []


def test_every_package_has_a_layer():
    assert set(map(get_package, IMPORTS)) == set(LAYER_INDICES)


def test_command_line_uses_only_the_upper_layers_and_plumbing():
    imported = set().union(*(IMPORTS[module] for module in IMPORTS if get_package(module) == "cli"))
    assert set(map(get_package, imported)) <= CLI_DEPENDENCIES


def test_modules_have_no_import_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(IMPORTS)


def test_at_most_a_tenth_of_functions_have_one_word_names():
    names = [
        node.name
        for tree in SYNTAX_TREES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("__")
    ]
    one_word_names = [name for name in names if "_" not in name.strip("_")]
    assert len(one_word_names) <= len(names) / 10, sorted(one_word_names)
