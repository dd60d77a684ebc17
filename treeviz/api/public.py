"""The public names of `treeviz`, except the estimators, which import scikit-learn."""

from treeviz.api.evaluate import evaluate
from treeviz.api.explain import arithmetic, explain, explain_table, rule_table
from treeviz.api.export import to_javascript, to_python, to_sql
from treeviz.api.fit import fit, surrogate, sweep
from treeviz.api.gains import compute_gains, plot_calibration, plot_cumulative_gains, plot_roc
from treeviz.api.load import load
from treeviz.api.office import to_pptx, to_xlsx
from treeviz.api.plots import (
    plot_confusion,
    plot_gain,
    plot_importance,
    plot_leaves,
    plot_predictions,
    plot_pruning,
    plot_regions,
    plot_sweep,
)
from treeviz.api.prune import prune, pruning_path
from treeviz.api.render import plot, save, to_html, to_pdf, to_png, to_svg
from treeviz.api.report import add_filters, report
from treeviz.api.text import to_dot, to_graphviz, to_json, to_mermaid, to_pydot, to_rules, to_text
from treeviz.api.threshold import tune_threshold
from treeviz.exceptions import TreevizError, TreevizWarning
from treeviz.schema.data_summary import DataSummary
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree
from treeviz.view.results.arithmetic import Arithmetic
from treeviz.view.results.evaluation import Evaluation, Sweep
from treeviz.view.results.explanation import Explanation
from treeviz.view.results.forest_explanation import ForestExplanation
from treeviz.view.results.records import Records

__all__ = [
    "Arithmetic",
    "DataSummary",
    "Evaluation",
    "Explanation",
    "Forest",
    "ForestExplanation",
    "Records",
    "Sweep",
    "Tree",
    "TreevizError",
    "TreevizWarning",
    "add_filters",
    "arithmetic",
    "compute_gains",
    "evaluate",
    "explain",
    "explain_table",
    "fit",
    "load",
    "plot",
    "plot_calibration",
    "plot_confusion",
    "plot_cumulative_gains",
    "plot_gain",
    "plot_importance",
    "plot_leaves",
    "plot_predictions",
    "plot_pruning",
    "plot_regions",
    "plot_roc",
    "plot_sweep",
    "prune",
    "pruning_path",
    "report",
    "rule_table",
    "save",
    "surrogate",
    "sweep",
    "to_dot",
    "to_graphviz",
    "to_html",
    "to_javascript",
    "to_json",
    "to_mermaid",
    "to_pdf",
    "to_png",
    "to_pptx",
    "to_pydot",
    "to_python",
    "to_rules",
    "to_sql",
    "to_svg",
    "to_text",
    "to_xlsx",
    "tune_threshold",
]
