"""Export a model as a Python module."""

from treeviz.export.programs import LanguageSyntax, generate_program
from treeviz.options.export import CodeOptions
from treeviz.tree.ensemble import TreeOrForest

PYTHON_SYNTAX = LanguageSyntax(
    template_name="model.py.jinja",
    format_literal=repr,
    indent="    ",
    if_statement="if %s:",
    block_end="",
    return_statement="return %s",
    trailing_comment="  # %s",
    missing_number_test="isnan(%s)",
    missing_text_test="%s is None",
    membership_test="{operand} in {categories}",
    negation="not (%s)",
    disjunction="%s or %s",
    distinguishes_none=True,
)


def render(model: TreeOrForest, options: CodeOptions) -> str:
    """Return the Python source for `model`, which reads the columns named by `options.rename`."""
    return generate_program(model, PYTHON_SYNTAX, options.rename)


render_forest = render
