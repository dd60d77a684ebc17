"""Parses the conditions of a manually specified tree, and infers its features from them."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from treeviz.exceptions import TreevizError
from treeviz.schema.features import Feature, InputFormat, Label
from treeviz.tabular.parsing.datetimes import needs_date_order, parse_datetime, truncate_timestamps
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.parsing.tokens import BOOLEAN_TOKENS, MISSING_CONDITION_KEYWORDS

# The values of `FeatureBuilder.value_type`, other than those of `InputFormat.time_kind`.
NUMBER, CATEGORY = "number", "category"

# Possessive quantifiers prevent cubic backtracking on a run of spaces.
_FEATURE_NAME = r'\s*+("[^"]+"|[^"]+?)\s*+'
_OPERAND = r"\s*+(.+?)\s*+"
# Symbolic operators take precedence over keywords, so that "days in hospital > 3" is a comparison.
_CONDITION_PATTERNS = [
    re.compile(f"{_FEATURE_NAME}({operators}){_OPERAND}", re.DOTALL)
    for operators in ("<=|>=|==|!=|[<>≤≥=≠]", r"(?<=\s)(?:is not|not in|is|in)(?=\s)")
]
_NEGATED_OPERATORS = ("!=", "≠", "is not", "not in")
_OR_MISSING_PATTERN = re.compile(r"(?:,?\s++or missing)++\s*$")
# A feature name that matches one of these has absorbed part of a malformed or a compound condition.
_TRAILING_IS_PATTERN = re.compile(r"\sis( not)?$")
_COMPOUND_CONDITION_PATTERN = re.compile(r"\s(is|==|in)\s.*\s(and|or)\s", re.IGNORECASE)
# One item of a category list. Its groups are the double-quoted, the single-quoted and the unquoted form.
_CATEGORY_PATTERN = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|(.+?))\s*(?:,(?:\s*or\s)?|\sor\s|$)""", re.DOTALL)
# Unquoted text that is more likely a comparison, a range or a date than a category.
_NON_CATEGORY_PATTERN = re.compile(
    r"(?i)[<>=≤≥]|\.\.|\s(and|is)\s|^(over|under|above|below|between|at|more|less)\s.*\d|^\d{4}-\d\d-\d\d"
)
_SYNTAX_HINT = "Use a form such as 'age >= 18', 'colour is red or blue' or 'age is missing'."
_SINGLE_CONDITION_HINT = "Give each condition its own node."

_THEN_FIRST = ("then", "else")
_ELSE_FIRST = ("else", "then")


@dataclass
class FeatureBuilder:
    """What the conditions parsed so far imply about a feature.

    Attributes
    ----------
    name : str
        The feature's name.
    index : int
        Its index among the tree's features.
    value_type : str or None
        NUMBER, CATEGORY or a time kind. None if the feature has only been tested for missing values.
    codes : dict of label to int
        The code of each category.
    has_missing : bool
        Whether a split tests it for missing values.
    """

    name: str
    index: int
    value_type: str | None = None
    codes: dict[Label, int] = field(default_factory=dict)
    has_missing: bool = False

    def register_category(self, category: str) -> int:
        """Return the code of `category`, and assign one if it is new."""
        return self.codes.setdefault(BOOLEAN_TOKENS.get(category.lower(), category), len(self.codes))

    def build_feature(self) -> Feature:
        """Create the feature, once all conditions are parsed."""
        if self.value_type in (None, CATEGORY):
            return Feature(self.name, self.name, tuple(self.codes), has_missing=self.has_missing, has_unseen=True)
        input_format = InputFormat(time_kind=None if self.value_type == NUMBER else self.value_type)
        return Feature(self.name, self.name, has_missing=self.has_missing, input_format=input_format)


@dataclass
class ParsedSplit:
    """One split of a manually specified tree.

    Attributes
    ----------
    feature : FeatureBuilder
        The feature that it tests.
    branch_names : tuple of str
        The key of each child in the specification, in the order of the tree's children.
    missing_child, threshold, default_child
        As in `Splits`.
    child_codes : list of list of int
        The category codes of each child except the last, which receives all other categories.
    """

    feature: FeatureBuilder
    branch_names: tuple[str, ...]
    missing_child: int
    threshold: float = math.inf
    child_codes: list[list[int]] = field(default_factory=list)
    default_child: int = 0

    def route_missing_values(self, branch_name: str) -> None:
        """Send missing values to the child `branch_name`."""
        self.missing_child = self.branch_names.index(branch_name)
        self.feature.has_missing = True


def register_feature(builders: dict[str, FeatureBuilder], name: str, value_type: str | None) -> FeatureBuilder:
    """Return the entry `name` of `builders`, added if it is new. Raise TreevizError if `value_type` conflicts."""
    builder = builders.setdefault(name, FeatureBuilder(name, len(builders)))
    if builder.value_type is None:
        builder.value_type = value_type
    elif value_type not in (None, builder.value_type):
        raise TreevizError(
            f"The feature {name!r} is used as a {builder.value_type} and as a {value_type}. "
            "Use one type in all of its conditions; for a number, compare with <, <=, > or >=."
        )
    return builder


def parse_condition(condition: str, builders: dict[str, FeatureBuilder]) -> ParsedSplit:
    """Parse the `condition` of an "if" node, and add its feature to `builders`, which is keyed by name."""
    base_condition = _OR_MISSING_PATTERN.sub("", condition)
    if base_condition != condition:
        split = parse_condition(base_condition, builders)
        split.route_missing_values("then")
        return split
    name, operator, operand = _tokenize_condition(condition)
    if operator[0] in "<>":
        value, value_type = _parse_threshold(operand, condition)
        branch_names = _THEN_FIRST if operator[0] == "<" else _ELSE_FIRST
        return ParsedSplit(
            register_feature(builders, name, value_type),
            branch_names,
            missing_child=branch_names.index("else"),
            threshold=math.nextafter(value, -math.inf) if operator in ("<", ">=") else value,
        )
    is_negated = operator in _NEGATED_OPERATORS
    if operand.lower() in MISSING_CONDITION_KEYWORDS:
        feature = register_feature(builders, name, None)
        feature.has_missing = True
        return ParsedSplit(feature, _THEN_FIRST if is_negated else _ELSE_FIRST, missing_child=1)
    feature = register_feature(builders, name, CATEGORY)
    codes = dict.fromkeys(map(feature.register_category, _parse_categories(operator, operand, condition)))
    branch_names = _ELSE_FIRST if is_negated else _THEN_FIRST
    return ParsedSplit(
        feature, branch_names, missing_child=branch_names.index("else"), child_codes=[list(codes)], default_child=1
    )


def _tokenize_condition(condition: str) -> tuple[str, str, str]:
    """Return the feature name, the operator and the operand of `condition`."""
    match = next(filter(None, (pattern.fullmatch(condition) for pattern in _CONDITION_PATTERNS)), None)
    if not match or _TRAILING_IS_PATTERN.search(match[1]):
        raise TreevizError(f"Cannot parse the condition {condition!r}. {_SYNTAX_HINT}")
    name, operator, operand = match.groups()
    if not name.startswith('"') and _COMPOUND_CONDITION_PATTERN.search(name):
        raise TreevizError(f"{condition!r} combines several conditions. {_SINGLE_CONDITION_HINT}")
    return name.strip('"'), operator.replace("≤", "<=").replace("≥", ">="), operand


def _parse_threshold(operand: str, condition: str) -> tuple[float, str]:
    """Return the value of `operand` and its value type."""
    number = parse_number(operand)
    if number is not None and math.isfinite(number):
        return number, NUMBER
    if not needs_date_order(operand) and (parsed_datetime := parse_datetime(operand, "ymd")):
        timestamp, time_kind = parsed_datetime
        return truncate_timestamps(np.array([timestamp]), time_kind).item(), time_kind
    raise TreevizError(
        f"The condition {condition!r} must end in one number, or a date such as 2024-01-31. {_SINGLE_CONDITION_HINT}"
    )


def _parse_categories(operator: str, operand: str, condition: str) -> list[str]:
    if operator.endswith("in") and operand[0] + operand[-1] in ("[]", "()", "{}"):
        operand = operand[1:-1]
    matches = list(_CATEGORY_PATTERN.finditer(operand))
    if any(_NON_CATEGORY_PATTERN.search(match[3] or "") for match in matches):
        raise TreevizError(
            f"Cannot parse the condition {condition!r}. {_SYNTAX_HINT} {_SINGLE_CONDITION_HINT} "
            "Quote a category that resembles a comparison, a range or a date."
        )
    return [match[match.lastindex or 0] for match in matches]
