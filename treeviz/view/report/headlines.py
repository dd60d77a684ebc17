"""The few large figures that open the report."""

from typing import NamedTuple

from treeviz._utils.text import format_count
from treeviz.analysis.gains import Ranking
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.scores import Scores
from treeviz.view.number_format import format_percentage
from treeviz.view.report.formats import format_amount, format_outcome, format_rows
from treeviz.view.report.line_charts import select_gains_point
from treeviz.view.report.segments import SegmentsView
from treeviz.view.results.evaluation import format_accuracy, format_score
from treeviz.view.target_format import format_target_names


class Headline(NamedTuple):
    """A `figure`, and the `caption` that continues it as a sentence."""

    figure: str
    caption: str


def build_headlines(
    model: TreeOrForest, segments: SegmentsView | None, ranking: Ranking | None, scores: Scores | None
) -> list[Headline]:
    """Return the headlines of `model` that its `segments`, its `ranking` and its primary `scores` support."""
    headlines = []
    if segments and segments.has_overall_value:
        describe_segments = _describe_rates if segments.has_rates else _describe_means
        headlines += describe_segments(segments)
    elif ranking:
        headlines += _describe_ranking(model, ranking)
    return [*headlines, *_describe_scores(scores)] if scores else headlines


def _describe_rates(segments: SegmentsView) -> list[Headline]:
    tree, statistics, top = segments.tree, segments.statistics, segments.top_positions
    assert tree.positive_code is not None
    outcome = format_outcome(tree.targets[0], tree.positive_code)
    counts, positive_counts = statistics.outcomes.counts, statistics.outcomes.positive_counts
    noun = "labelled row" if statistics.is_reference else "training row"
    scope = segments.scope if counts[0] == statistics.sizes[0] else format_count(counts.item(0), noun)
    overall_rate = format_percentage(positive_counts[0] / counts[0])
    headlines = [
        Headline(overall_rate, f"of {scope} have {outcome}. That is {format_count(positive_counts[0], 'row')}.")
    ]
    if len(top):
        # A segment does not count the test rows whose targets are suppressed.
        omits_samples = counts[0] == statistics.sizes[0] and (counts[top] < statistics.sizes[top]).any()
        qualifier = " or more" if omits_samples and positive_counts[top].sum() < positive_counts[0] else ""
        subject = "the segment below, which holds" if len(top) == 1 else f"the {len(top)} segments below, which hold"
        size_fraction = format_percentage(statistics.sizes[top].sum() / statistics.sizes[0])
        recall = format_percentage(positive_counts[top].sum() / positive_counts[0])
        headlines.append(Headline(recall + qualifier, f"of those are in {subject} {size_fraction} of all rows."))
    return headlines


def _describe_means(segments: SegmentsView) -> list[Headline]:
    means = segments.statistics.outcomes.means
    name = format_target_names(segments.tree)[0]
    headlines = [Headline(segments.format_value(means[0]), f"is the mean {name} of {segments.scope}.")]
    groups = segments.build_groups()
    if len(groups) == 2:
        highest, lowest = (group.segments[0].value for group in groups)
        headlines.append(Headline(f"{lowest} to {highest}", "is the range of the means of the segments below."))
    return headlines


def _describe_ranking(model: TreeOrForest, ranking: Ranking) -> list[Headline]:
    assert model.positive_code is not None
    outcome = format_outcome(model.targets[0], model.positive_code)
    n_rows, n_positive = int(ranking.groups.sample_counts.sum()), int(ranking.groups.positive_counts.sum())
    caption = f"of {format_rows(n_rows, ranking.kind)} have {outcome}. That is {format_count(n_positive, 'row')}."
    headlines = [Headline(format_percentage(n_positive / n_rows), caption)]
    if point := select_gains_point(ranking):
        fraction, recall = map(format_percentage, point)
        headlines.append(Headline(recall, f"of those are among the {fraction} of rows that the model ranks highest."))
    return headlines


def _describe_scores(scores: Scores) -> list[Headline]:
    assert scores.baseline
    rows = format_rows(scores.rows, scores.kind)
    if scores.confusion is None:
        if scores.mae is None or scores.baseline.mae is None:
            return []
        caption = f"is the average error on {rows}. One answer for all is off by {format_amount(scores.baseline.mae)}."
        return [Headline(format_amount(scores.mae), caption)]
    code = scores.target.positive_code
    if code is not None and scores.roc_auc is not None:
        caption = (
            f"is the AUC on {rows}: the chance that a row with {format_outcome(scores.target, code)} ranks above "
            "a row without. Guessing gives 0.500."
        )
        return [Headline(format_score(scores.roc_auc), caption)]
    constant_accuracy = format_accuracy(scores.confusion.sum(axis=1).max() / scores.rows)
    caption = f"of {rows} are predicted correctly. The best single answer gets {constant_accuracy}."
    return [Headline(format_accuracy(scores.score), caption)]
