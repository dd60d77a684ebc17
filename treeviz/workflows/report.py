"""Builds the HTML report."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, TemplateError
from markupsafe import Markup

from treeviz import __version__
from treeviz._utils.input_files import read_file_bytes
from treeviz._utils.text import format_count
from treeviz.analysis.importance import has_impurity_importances
from treeviz.analysis.redaction import redact_model
from treeviz.exceptions import TreevizError, get_first_line
from treeviz.options.render import RenderOptions
from treeviz.render.html.templates import create_template_environment, get_default_template_environment
from treeviz.sources.base import SampleSource
from treeviz.tabular.dataframes import to_table
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.scores import TEST
from treeviz.view.condition_format import sanitize_label
from treeviz.view.number_format import format_percentage
from treeviz.view.report.formats import format_outcome, format_rows
from treeviz.view.report.headlines import build_headlines
from treeviz.view.report.line_charts import build_gains_chart, build_pruning_chart
from treeviz.view.report.score_tables import build_class_table, build_metric_table
from treeviz.view.report.segments import MAX_LISTED_SEGMENTS, build_segments_view
from treeviz.view.report.summary import build_report_summary
from treeviz.view.reproduction_code import format_reproduction_code
from treeviz.view.results.evaluation import Evaluation
from treeviz.view.results.records import Records
from treeviz.view.target_format import format_class_names, format_target_names
from treeviz.view.theme import THEMES
from treeviz.workflows.evaluate import collect_available_scores, evaluate_model, is_predictive, rank_feature_importances
from treeviz.workflows.explain import build_rule_table, explain_sample
from treeviz.workflows.gains import rank_samples
from treeviz.workflows.render import render_model

_MAX_EXPLAINED_ROWS = 100


def build_report_context(
    model: TreeOrForest,
    options: RenderOptions,
    labeled_source: SampleSource | None,
    test_source: SampleSource | None,
    rows: Any,
    desired_outcome: Any,
    fixed_features: Any,
) -> dict[str, Any]:
    """Compute the values of the report template, which docs/pages.md lists.

    Parameters
    ----------
    model : Tree or Forest
        The subject of the report.
    options : RenderOptions
        The options of its explorer.
    labeled_source : SampleSource or None
        The reference samples, if their targets were passed. They add scores.
    test_source : SampleSource or None
        The test samples, if they were passed. An ensemble does not retain their ranking.
    rows : list, table, mapping or None
        The samples to explain.
    desired_outcome, fixed_features : object
        The goal of their counterfactuals.
    """
    evaluation = _evaluate_for_report(model, labeled_source)
    redacted = redact_model(model)
    importances, measure = rank_feature_importances(model)
    importance = [(sanitize_label(name), fraction) for name, fraction in (importances or {}).items() if fraction]
    subject = f"A model of {format_count(len(model), 'tree')}" if isinstance(model, Forest) else "A decision tree"
    # The report lists the notes in a section of its own.
    explorer = render_model("html", model.with_metadata(notes=()), replace(options, fragment=True, title=None))
    return {
        **_build_tree_sections(model),
        **_build_outcome_sections(model, redacted, test_source, evaluation),
        **_build_score_sections(model, evaluation),
        "tree": model,
        "title": sanitize_label(options.title or f"{subject} for {', '.join(format_target_names(model))}"),
        "summary": build_report_summary(redacted, evaluation, importance),
        "explorer": Markup(explorer),
        "importance": importance,
        "importance_measure": "impurity removed" if has_impurity_importances(model) else measure,
        "explanations": {
            heading: explain_sample(model, row, desired_outcome, fixed_features)
            for heading, row in _get_rows_by_heading(rows, options.row).items()
        },
        "recipes": format_reproduction_code(redacted),
        "format_percentage": format_percentage,
        "format_rows": format_rows,
        "version": __version__,
        "theme": THEMES[options.theme or "light"],
        "follows_color_scheme": options.theme is None,
    }


def render_report(context: Mapping[str, Any], template_path: Path | None, filters: Mapping[str, Any]) -> str:
    """Fill the built-in template, or the user's at `template_path`, with `context`. The user's can use `filters`."""
    if template_path is None:
        return get_default_template_environment().get_template("treeviz/report.html").render(context)
    environment = create_template_environment(FileSystemLoader(template_path.parent))
    environment.filters |= filters
    try:
        return environment.from_string(read_file_bytes(template_path).decode("utf-8-sig")).render(context)
    except (TemplateError, UnicodeError) as error:
        line_number = getattr(error, "lineno", None)
        location = f" on line {line_number}" if line_number else ""
        raise TreevizError(
            f"The template {template_path.name} fails{location}: {type(error).__name__}, {get_first_line(error)}."
        ) from None


def _evaluate_for_report(model: TreeOrForest, labeled_source: SampleSource | None) -> Evaluation | None:
    if labeled_source and is_predictive(model):
        stored_kinds = {scores.kind for scores in model.metadata.scores}
        new_scores = [scores for scores in labeled_source.compute_scores(model) if scores.kind not in stored_kinds]
        model = model.with_metadata(scores=(*new_scores, *model.metadata.scores))
    return evaluate_model(model) if collect_available_scores(model) else None


def _build_score_sections(model: TreeOrForest, evaluation: Evaluation | None) -> dict[str, Any]:
    if evaluation is None:
        return {"evaluation": None}
    primary = evaluation.primary_scores
    other_scores = [
        scores
        for scores in evaluation.scores
        if scores.kind != primary.kind and scores.target.name == primary.target.name
    ]
    return {
        "evaluation": evaluation,
        "metric_table": build_metric_table(primary, other_scores),
        "class_table": build_class_table(primary) if model.is_classifier else None,
        "class_names": format_class_names(primary.target).tolist(),
    }


def _build_outcome_sections(
    model: TreeOrForest, redacted: TreeOrForest, test_source: SampleSource | None, evaluation: Evaluation | None
) -> dict[str, Any]:
    segments = None if isinstance(redacted, Forest) else build_segments_view(redacted)
    ranking = gains = None
    # Ranking needs a positive class, probabilities and samples with targets. Without those, the chart is omitted.
    with suppress(TreevizError):
        if isinstance(model, Forest) and test_source:
            ranking = rank_samples(model, test_source)._replace(kind=TEST)
        else:
            ranking = rank_samples(model if isinstance(model, Forest) else redacted, None)
    if ranking and model.is_trained and model.positive_code is not None:
        gains = build_gains_chart(ranking, format_outcome(model.targets[0], model.positive_code))
    headlines = build_headlines(model, segments, ranking, evaluation.primary_scores if evaluation else None)
    return {"headlines": headlines, "segments": segments, "gains": gains}


def _build_tree_sections(model: TreeOrForest) -> dict[str, Any]:
    if isinstance(model, Forest):
        return {"data": None, "notes": model.metadata.footnotes, "curve": None, "rules": None}
    rules = build_rule_table(model)
    if model.training.n_node_samples is not None:
        rules = rules.sort("rows")
    return {
        "data": model.data_summary,
        "notes": model.notes,
        "curve": build_pruning_chart(model),
        "rules": Records({name: values[:MAX_LISTED_SEGMENTS] for name, values in rules.columns.items()}),
    }


def _get_rows_by_heading(rows: Any, highlighted_row: Any) -> dict[str, Any]:
    if rows is None:
        return {} if highlighted_row is None else {"The highlighted row": highlighted_row}
    if isinstance(rows, Mapping) and all(hasattr(row, "__len__") and not isinstance(row, str) for row in rows.values()):
        rows_by_heading = {str(heading): row for heading, row in rows.items()}
    else:
        rows_by_heading = _number_rows([rows] if getattr(rows, "ndim", 2) == 1 else rows)
    if len(rows_by_heading) > _MAX_EXPLAINED_ROWS:
        raise TreevizError(f"A report explains at most {_MAX_EXPLAINED_ROWS} rows. For more, use explain_table().")
    return rows_by_heading


def _number_rows(rows: Any) -> dict[str, Any]:
    """Give each of a list or table of `rows` a heading: its label in a dataframe's named index, or its position."""
    if isinstance(rows, list | tuple):
        row_list = list(rows)
    else:
        table = to_table(rows)
        row_list = [table.take_row(index) for index in range(min(len(table), _MAX_EXPLAINED_ROWS + 1))]
    has_named_index = getattr(getattr(rows, "index", None), "name", None)
    headings = list(map(str, rows.index[: len(row_list)])) if has_named_index else []
    if len(set(headings)) != len(row_list):
        headings = [f"Row {index + 1} of {len(row_list)}" for index in range(len(row_list))]
    return dict(zip(headings, row_list))
