"""Export a model as a JavaScript program, which is also a CommonJS module."""

import json
import re
from typing import Any

from treeviz.export.programs import LanguageSyntax, generate_program
from treeviz.options.export import CodeOptions
from treeviz.tree.ensemble import TreeOrForest

# Characters that can end a script element or a line, reorder displayed text, or cannot be encoded as UTF-8.
_UNSAFE_CHARACTER = re.compile("[<\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def format_javascript_literal(value: Any) -> str:
    """Return the JSON-compatible `value` as a literal that is safe inside an HTML script element."""
    return _UNSAFE_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


JAVASCRIPT_SYNTAX = LanguageSyntax(
    template_name="model.js.jinja",
    format_literal=format_javascript_literal,
    indent="  ",
    if_statement="if (%s) {",
    block_end="}",
    return_statement="return %s;",
    trailing_comment=" // %s",
    missing_number_test="isNaN(%s)",
    missing_text_test="%s === null",
    membership_test="{categories}.includes({operand})",
    negation="!(%s)",
    disjunction="%s || %s",
    distinguishes_none=False,
)


def render(model: TreeOrForest, options: CodeOptions) -> str:
    """Return the JavaScript source for `model`, which reads the columns named by `options.rename`."""
    return generate_program(model, JAVASCRIPT_SYNTAX, options.rename)


render_forest = render
