"""The leaves of a tree as segments: a description, a size, a rate or mean, and its interval."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.text import format_count
from treeviz.analysis.holdout import detect_holdout_degradation, supports_holdout_test
from treeviz.analysis.segments import NodeOutcomes, compute_node_outcomes
from treeviz.tree.tree import Tree
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.node_labels import HOLDOUT_WARNING, format_undecided_reasons
from treeviz.view.number_format import format_percentage
from treeviz.view.report.formats import format_outcome
from treeviz.view.rules import build_rules
from treeviz.view.target_format import format_target_names

_MAX_TOP_SEGMENTS = 4
_MAX_SEGMENTS_PER_EXTREME = 2
MAX_LISTED_SEGMENTS = 100


class Segment(NamedTuple):
    """The labels of one leaf.

    Attributes
    ----------
    node_id, node_index : int
        The leaf.
    description : str
        Its conditions.
    prediction, size, size_fraction : str
        What it predicts, and its number and percentage of all rows.
    value, basis, interval : str
        Its rate or mean, the rows on which that is based, and the 95% interval.
    test_value, test_verdict : str
        The same figure on the test rows, and the result of the hold-out test.
    is_degraded : bool
        Whether it fails that test.
    bar : tuple of float
        On a scale from 0 to 1: the overall value, this value, and the ends of its interval.
    """

    node_id: int
    node_index: int
    description: str
    prediction: str
    size: str
    size_fraction: str
    value: str
    basis: str
    interval: str
    test_value: str
    test_verdict: str
    is_degraded: bool
    bar: tuple[float, ...]


class SegmentGroup(NamedTuple):
    """Some `segments` under a `heading`."""

    heading: str
    segments: list[Segment]


class SegmentsView:
    """Ranks and labels the leaves of a tree. `build_segments_view` creates it.

    Parameters
    ----------
    tree : Tree
        The redacted tree.
    node_indices : ndarray of int
        The root, then the leaves. A *position* is an index into this array.
    statistics : NodeOutcomes
        Their outcomes.

    Attributes
    ----------
    top_positions : ndarray of int
        The leaves that the report names first.
    """

    def __init__(self, tree: Tree, node_indices: IntArray, statistics: NodeOutcomes) -> None:
        self.tree = tree
        self.node_indices = node_indices
        self.statistics = statistics
        self.has_rates = tree.is_classifier
        # Whether each leaf's figure can be compared with the root's.
        self.has_overall_value = not self.has_rates or tree.positive_code is not None
        self._is_degraded = detect_holdout_degradation(tree, node_indices)
        self._undecided_reasons = format_undecided_reasons(tree, node_indices)
        self._bottom_positions = np.zeros(0, np.intp)
        if not self.has_overall_value:
            self.top_positions = 1 + np.argsort(-statistics.sizes[1:], kind="stable")[:_MAX_TOP_SEGMENTS]
        elif self.has_rates:
            self.top_positions = self._select_extremes(1, statistics.ci_lower, _MAX_TOP_SEGMENTS)
        else:
            self.top_positions = self._select_extremes(1, statistics.ci_lower, _MAX_SEGMENTS_PER_EXTREME)
            self._bottom_positions = self._select_extremes(-1, statistics.ci_upper, _MAX_SEGMENTS_PER_EXTREME)

    def _select_extremes(self, sign: int, bounds: FloatArray, max_count: int) -> IntArray:
        """Select the leaves beyond the overall value in the direction `sign`, with the most extreme first.

        They are selected by the near `bounds` of their intervals, so that a leaf of two rows does not come first.
        """
        outcomes = self.statistics.outcomes
        scores = sign * outcomes.means
        positions = np.flatnonzero((outcomes.counts > 0) & (scores > scores[0] + 1e-12 * abs(scores[0])))
        positions = positions[np.argsort(-sign * bounds[positions], kind="stable")[:max_count]]
        return positions[np.argsort(-scores[positions], kind="stable")]

    @property
    def value_name(self) -> str:
        """What the figure of a segment is."""
        code = self.tree.positive_code
        if not self.has_rates:
            return f"mean {format_target_names(self.tree)[0]}"
        return "predicted correctly" if code is None else f"rate of {format_outcome(self.tree.targets[0], code)}"

    @property
    def scope(self) -> str:
        """The rows that the sizes cover."""
        noun = "given row" if self.statistics.is_reference else "row"
        n_rows = self.statistics.sizes.item(0)
        return ("all " if n_rows > 1 else "") + format_count(n_rows, noun)

    @property
    def scope_details(self) -> str:
        """The training and test rows among `scope`, or "" if it is not both."""
        test, training_counts = self.tree.annotations.test_statistics, self.tree.training.n_node_samples
        if self.statistics.is_reference or test is None or training_counts is None:
            return ""
        return f"{training_counts[0]:,} training and {format_count(test.n_node_samples.item(0), 'test row')}"

    def format_value(self, value: float) -> str:
        """Format the rate or mean `value`."""
        if self.has_rates:
            return format_percentage(value)
        return str(make_output_formatter(self.tree).format_sample_means(np.array([value]))[0])

    def build_groups(self) -> list[SegmentGroup]:
        """Return the segments that open the report."""
        if self.tree.n_nodes == 1:
            return []
        positions_by_heading = {"The largest segments": self.top_positions}
        if self.has_overall_value:
            positions_by_heading = {
                f"Segments with the highest {self.value_name}": self.top_positions,
                f"Segments with the lowest {self.value_name}": self._bottom_positions,
            }
        limits = self._compute_bar_limits(np.concatenate([[0], *positions_by_heading.values()]))
        return [
            SegmentGroup(heading, self._build_segments(positions, limits))
            for heading, positions in positions_by_heading.items()
            if len(positions)
        ]

    def build_largest_segments(self) -> list[Segment]:
        """Return up to MAX_LISTED_SEGMENTS of the largest leaves, by descending figure if those are comparable."""
        positions = 1 + np.argsort(-self.statistics.sizes[1:], kind="stable")[:MAX_LISTED_SEGMENTS]
        if self.has_overall_value:
            positions = positions[np.argsort(-self.statistics.outcomes.means[positions], kind="stable")]
        return self._build_segments(positions, self._compute_bar_limits(positions))

    def _compute_bar_limits(self, positions: Array) -> tuple[float, float]:
        statistics = self.statistics
        values = np.array([statistics.outcomes.means, statistics.ci_lower, statistics.ci_upper])[:, positions]
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        if self.has_rates:
            return 0, 1 if high > 0.5 else high or 1
        return low, high if high > low else low + max(abs(low), 1)

    def _build_segments(self, positions: IntArray, limits: tuple[float, float]) -> list[Segment]:
        statistics, outcomes = self.statistics, self.statistics.outcomes
        node_indices = self.node_indices[positions]
        segments = []
        for position, rule in zip(positions.tolist(), build_rules(self.tree, node_indices, None, has_units=True)):
            mean, size = outcomes.means.item(position), statistics.sizes.item(position)
            bounds = statistics.ci_lower.item(position), statistics.ci_upper.item(position)
            has_interval = bool(np.isfinite(bounds).all())
            bar_values = np.array([outcomes.means[0], mean, *(bounds if has_interval else (mean, mean))])
            test_value, test_verdict = self._format_test_result(position)
            segments.append(
                Segment(
                    node_id=self.tree.topology.ids.item(self.node_indices[position]),
                    node_index=self.node_indices.item(position),
                    description=_join_clauses(rule.clauses),
                    prediction=rule.prediction,
                    size=f"{size:,}",
                    size_fraction=format_percentage(size / statistics.sizes[0]),
                    value=self.format_value(mean) if outcomes.counts[position] else "",
                    basis=self._format_basis(position),
                    interval=" to ".join(map(self.format_value, bounds)) if has_interval else "",
                    test_value=test_value,
                    test_verdict=test_verdict,
                    is_degraded=self._is_degraded.item(position),
                    bar=tuple(((bar_values - limits[0]) / (limits[1] - limits[0])).round(4).tolist()),
                )
            )
        return segments

    def _format_basis(self, position: int) -> str:
        outcomes = self.statistics.outcomes
        count = outcomes.counts.item(position)
        if not count:
            return ""
        noun = "row"
        if count < self.statistics.sizes[position]:
            noun = "labelled row" if self.statistics.is_reference else "training row"
        rows = format_count(count, noun)
        return f"{outcomes.positive_counts[position]:,} of {rows}" if self.has_rates else f"mean of {rows}"

    def _format_test_result(self, position: int) -> tuple[str, str]:
        outcomes = self.statistics.test_outcomes
        if outcomes is None:
            return "", ""
        value = ""
        if count := outcomes.counts.item(position):
            prefix = "" if self.has_rates else "mean "
            value = f"{prefix}{self.format_value(outcomes.means[position])} in {format_count(count, 'test row')}"
        verdict = "holds up" if supports_holdout_test(self.tree) else ""
        return value, HOLDOUT_WARNING if self._is_degraded[position] else self._undecided_reasons[position] or verdict


def build_segments_view(tree: Tree) -> SegmentsView | None:
    """Return the segments of the redacted `tree`, or None if it knows no unweighted targets."""
    node_indices = np.append(0, np.flatnonzero(tree.topology.n_children == 0))
    statistics = compute_node_outcomes(tree, node_indices)
    return SegmentsView(tree, node_indices, statistics) if statistics and statistics.outcomes.counts[0] else None


def _join_clauses(clauses: tuple[str, ...]) -> str:
    """Join `clauses` for use in a sentence, where a single clause needs no parentheses."""
    # A feature name that starts with a parenthesis is quoted, so a leading parenthesis belongs to the clause.
    if len(clauses) == 1 and clauses[0].startswith("("):
        return clauses[0][1:-1]
    return " and ".join(clauses) or "All rows"
