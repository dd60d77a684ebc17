"""Convert split conditions to SQL predicates, and trees to CASE expressions."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from treeviz.export.branches import BranchChains
from treeviz.export.comparisons import format_comparison
from treeviz.export.inputs import ExportInput
from treeviz.export.sql.dialects.base import Dialect
from treeviz.export.sql.expressions import format_sql_literal, join_expressions
from treeviz.tree.conditions import CategorySet, Condition, Interval
from treeviz.tree.tree import Tree


class CaseTemplate(NamedTuple):
    """The CASE expression of a tree, with a placeholder for the value of each leaf.

    Attributes
    ----------
    fragments : list of str
        The SQL before, between and after the placeholders.
    leaves : list of int
        The node index of each placeholder.
    """

    fragments: list[str]
    leaves: list[int]

    def fill_leaves(self, format_leaf: Callable[[int], str]) -> str:
        """Return the expression in which `format_leaf` maps the node index of each leaf to its SQL value."""
        leaf_values = [*map(format_leaf, self.leaves), ""]
        return "".join(chain.from_iterable(zip(self.fragments, leaf_values)))


class CaseExpressionBuilder:
    """Builds SQL predicates and CASE expressions over the parsed features of a model.

    Parameters
    ----------
    dialect : Dialect
        The SQL dialect.
    inputs : mapping of int to ExportInput
        The model's inputs, by feature index.
    operands : mapping of int to str
        The SQL for each feature's parsed value, by feature index.
    has_inline_operands : bool
        Whether `operands` are complete parsing expressions, as opposed to references to an earlier query stage.
    """

    def __init__(
        self,
        dialect: Dialect,
        inputs: Mapping[int, ExportInput],
        operands: Mapping[int, str],
        *,
        has_inline_operands: bool,
    ) -> None:
        self._dialect = dialect
        self._inputs = inputs
        self._operands = operands
        self._has_inline_operands = has_inline_operands

    def compile_tree(self, tree: Tree) -> CaseTemplate:
        """Generate the conditions of `tree` once, as a template that can be filled with any leaf values."""
        chains = BranchChains(tree)
        fragments = [""]
        leaves: list[int] = []

        def write_subtree(node: int, indent: str) -> None:
            if chains.nesting_depth[node] == 0:
                leaves.append(node)
                fragments.append("")
                return
            fragments[-1] += "CASE"
            else_leaf = write_when_clauses(node, "", indent + "  ")
            fragments[-1] += f"{indent}  ELSE "
            write_subtree(else_leaf, indent)
            fragments[-1] += f"{indent}END"

        def write_when_clauses(node: int, predicate_prefix: str, indent: str) -> int:
            branches, else_leaf = chains.get_branch_chain(node)
            for feature_index, condition, child in branches:
                predicate = predicate_prefix + self.format_condition(feature_index, condition)
                result_node = child
                if chains.nesting_depth[child] >= self._dialect.max_nesting_depth:
                    # Flatten a subtree that would nest too deeply, repeating this predicate in each of its clauses.
                    result_node = write_when_clauses(child, f"{predicate} AND ", indent)
                fragments[-1] += f"{indent}WHEN {predicate} THEN "
                write_subtree(result_node, indent)
            return else_leaf

        write_subtree(0, "\n  ")
        return CaseTemplate(fragments, leaves)

    def format_condition(self, feature_index: int, condition: Condition) -> str:
        """Return a predicate that is true if the feature at `feature_index` meets `condition`, else false or NULL."""
        if isinstance(condition, CategorySet):
            return self._format_category_set(feature_index, condition)
        return self._format_interval(feature_index, condition)

    def _format_interval(self, feature_index: int, interval: Interval) -> str:
        operand = self._operands[feature_index]
        if not interval.includes_numbers:
            return _format_missing_only(operand, interval.has_missing_clause)

        has_one_bound = bool(interval.low) != bool(interval.high)
        if self._has_inline_operands and interval.has_missing_clause and has_one_bound:
            # An inline operand is long, and negating the complement references it only once.
            complement = interval._replace(low=interval.high, high=interval.low, has_missing_clause=False)
            return f"({self._format_interval(feature_index, complement)}) IS NOT TRUE"

        format_number = self._dialect.format_number
        comparisons = []
        if interval.low:
            comparisons.append(format_comparison(operand, interval.low.exact, format_number, is_above=True))
        if interval.high:
            comparisons.append(format_comparison(operand, interval.high.exact, format_number, is_above=False))
        return _format_conjunction(operand, comparisons, interval.has_missing_clause)

    def _format_category_set(self, feature_index: int, category_set: CategorySet) -> str:
        operand = self._operands[feature_index]
        if not category_set.codes:
            if category_set.negated:
                return _format_conjunction(operand, [], category_set.has_missing_clause)
            return _format_missing_only(operand, category_set.has_missing_clause)

        codes = sorted(category_set.codes)
        if category_set.negated and category_set.has_missing_clause:
            return f"({self._format_membership(feature_index, codes, negated=False)}) IS NOT TRUE"
        membership_test = self._format_membership(feature_index, codes, negated=category_set.negated)
        return _format_conjunction(operand, [membership_test], category_set.has_missing_clause)

    def _format_membership(self, feature_index: int, codes: Sequence[int], *, negated: bool) -> str:
        """Test whether a value that is not missing is in the categories `codes`, or with `negated`, in none."""
        operand = self._operands[feature_index]
        export_input = self._inputs[feature_index]
        negation = "NOT " if negated else ""

        bin_edges = export_input.feature.bin_edges
        if bin_edges is not None:
            bin_tests = [self._format_bin_test(operand, bin_edges, code) for code in codes]
            return f"{negation}({join_expressions(' OR ', bin_tests)})"

        literals = [format_sql_literal(self._dialect, export_input.get_category_value(code)) for code in codes]
        if len(literals) == 1:
            return f"{operand} {'<>' if negated else '='} {literals[0]}"
        return f"{operand} {negation}IN ({', '.join(literals)})"

    def _format_bin_test(self, operand: str, bin_edges: Sequence[float], bin_index: int) -> str:
        comparisons = []
        if 0 < bin_index <= len(bin_edges):
            comparisons.append(f"{operand} >= {self._dialect.format_number(bin_edges[bin_index - 1])}")
        if bin_index < len(bin_edges):
            comparisons.append(f"{operand} < {self._dialect.format_number(bin_edges[bin_index])}")
        return _format_conjunction(operand, comparisons, has_missing_clause=False)


def _format_conjunction(operand: str, predicates: Sequence[str], has_missing_clause: bool) -> str:
    """Test whether `operand` satisfies all `predicates`. NULL passes the test only with `has_missing_clause`."""
    if not predicates:
        return "1 = 1" if has_missing_clause else f"{operand} IS NOT NULL"
    conjunction = " AND ".join(predicates)
    return f"({conjunction} OR {operand} IS NULL)" if has_missing_clause else conjunction


def _format_missing_only(operand: str, has_missing_clause: bool) -> str:
    """Return the predicate of a condition that only a missing `operand` can satisfy."""
    return f"{operand} IS NULL" if has_missing_clause else "1 = 0"
