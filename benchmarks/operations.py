"""A benchmark job for each public function, paired with the equivalent job of a peer library if there is one."""

import io
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jinja2
import joblib
import m2cgen
import pandas as pd
import pydotplus
from matplotlib import pyplot
from sklearn import metrics, model_selection
from sklearn.base import clone
from sklearn.calibration import CalibrationDisplay
from sklearn.tree import export_graphviz, export_text, plot_tree

import treeviz


@dataclass(frozen=True)
class Case:
    """One workload at one scale, with everything that the jobs take as input."""

    X: pd.DataFrame
    y: pd.Series
    sample: pd.Series
    max_depth: int | None
    # The library's fitted model, which may be a pipeline.
    model: Any
    # Its final scikit-learn tree (None for an ensemble), and that tree's input.
    estimator: Any
    X_transformed: Any
    # `model` loaded with `X` and `y`, and one tree of that.
    loaded: treeviz.Tree | treeviz.Forest
    tree: treeviz.Tree
    sweep_result: Any


class Operation(NamedTuple):
    """Functions that take a Case."""

    run_treeviz: Callable[[Case], object]
    run_peer: Callable[[Case], object] | None = None


def prepare_case(workload):
    """Fit the model of `workload`, and write the input files of the commands to the working directory."""
    X, y, model, max_depth = workload
    loaded = treeviz.load(model.fit(X, y), X, y)
    is_pipeline = hasattr(model, "steps")
    if isinstance(loaded, treeviz.Forest):
        tree, estimator = loaded[0], None
    else:
        tree, estimator = loaded, model[-1] if is_pipeline else model
    joblib.dump(model, "model.joblib")
    joblib.dump(clone(model).set_params(**{get_depth_parameter(model): 8}), "unfitted.joblib")
    pd.concat([X, y], axis=1).to_csv("rows.csv", index=False)
    treeviz.save(loaded, "tree.json")
    treeviz.save(loaded, "page.html")
    return Case(
        X=X,
        y=y,
        sample=X.iloc[3],
        max_depth=max_depth,
        model=model,
        estimator=estimator,
        X_transformed=model[0].transform(X) if is_pipeline else X,
        loaded=loaded,
        tree=tree,
        sweep_result=treeviz.sweep(X.iloc[:200, :1], y[:200], max_depth=[1, 2], cv=2, features=X.columns[0]),
    )


def get_depth_parameter(model):
    (name,) = (name for name in model.get_params() if name.endswith("max_depth"))
    return name


def get_feature_names(case):
    """Return the names of the tree's inputs. Like treeviz, a peer starts from the whole pipeline."""
    return case.model[0].get_feature_names_out() if hasattr(case.model, "steps") else case.model.feature_names_in_


def save_figure(axes):
    axes.figure.savefig(io.BytesIO(), format="png")
    pyplot.close(axes.figure)


def export_dot(case, max_depth=4):
    return export_graphviz(case.estimator, max_depth=max_depth, feature_names=get_feature_names(case), filled=True)


def render_with_graphviz(case, output_format):
    subprocess.run(["dot", f"-T{output_format}"], input=export_dot(case).encode(), capture_output=True, check=True)


def render_with_plot_tree(case):
    _, axes = pyplot.subplots()
    plot_tree(case.estimator, max_depth=3, feature_names=get_feature_names(case), filled=True, ax=axes)
    save_figure(axes)


def export_full_text(case):
    export_text(case.estimator, feature_names=get_feature_names(case), max_depth=9999, show_weights=True)


def evaluate_with_sklearn(case):
    predictions = case.model.predict(case.X)
    if case.loaded.is_classifier:
        functions = metrics.classification_report, metrics.confusion_matrix
    else:
        functions = metrics.r2_score, metrics.mean_squared_error, metrics.mean_absolute_error
    for compute_metric in functions:
        compute_metric(case.y, predictions)


def sweep_with_sklearn(case):
    parameter_name = get_depth_parameter(case.model)
    model_selection.validation_curve(case.model, case.X, case.y, param_name=parameter_name, param_range=[2, 4], cv=2)


def tune_threshold_with_sklearn(case):
    def compute_negative_cost(y_true, y_pred):
        (_, false_positives), (false_negatives, _) = metrics.confusion_matrix(y_true, y_pred)
        return -(false_positives + 5 * false_negatives)

    scorer = metrics.make_scorer(compute_negative_cost)
    model_selection.TunedThresholdClassifierCV(case.model, scoring=scorer, cv="prefit", refit=False).fit(case.X, case.y)


def refit_model(case):
    clone(case.model).fit(case.X, case.y)


def fit_cart_estimator(case, estimator_class):
    if (estimator_class is treeviz.CartClassifier) != case.loaded.is_classifier:
        raise treeviz.TreevizError(f"{estimator_class.__name__} does not apply to this workload's task.")
    estimator_class(max_depth=case.max_depth).fit(case.X, case.y)


def render_template(case):
    treeviz.add_filters(jinja2.Environment()).from_string("{{ model | tree_svg }}").render(model=case.loaded)


FUNCTION_OPERATIONS = {
    "fit": Operation(
        lambda case: treeviz.fit(case.X, case.y, max_depth=case.max_depth, features=list(case.X)), refit_model
    ),
    "CartClassifier": Operation(lambda case: fit_cart_estimator(case, treeviz.CartClassifier), refit_model),
    "CartRegressor": Operation(lambda case: fit_cart_estimator(case, treeviz.CartRegressor), refit_model),
    "sweep": Operation(
        lambda case: treeviz.sweep(case.X, case.y, max_depth=[2, 4], cv=2, features=list(case.X)), sweep_with_sklearn
    ),
    "surrogate": Operation(lambda case: treeviz.surrogate(case.model, case.X)),
    "load": Operation(lambda case: treeviz.load(case.model, case.X, case.y)),
    "predict": Operation(lambda case: case.loaded.predict(case.X), lambda case: case.model.predict(case.X)),
    "evaluate": Operation(lambda case: str(treeviz.evaluate(case.loaded, case.X, case.y)), evaluate_with_sklearn),
    "compute_gains": Operation(lambda case: treeviz.compute_gains(case.loaded, case.X, case.y)),
    "tune_threshold": Operation(
        lambda case: treeviz.tune_threshold(case.loaded, case.X, case.y, cost_fn=5), tune_threshold_with_sklearn
    ),
    "prune": Operation(lambda case: treeviz.prune(case.loaded, ccp_alpha=0.001)),
    "pruning_path": Operation(
        lambda case: treeviz.pruning_path(case.loaded),
        lambda case: case.estimator.cost_complexity_pruning_path(case.X_transformed, case.y),
    ),
    "explain": Operation(lambda case: str(treeviz.explain(case.loaded, case.sample))),
    "explain_table": Operation(lambda case: treeviz.explain_table(case.loaded, case.X)),
    "rule_table": Operation(lambda case: treeviz.rule_table(case.loaded)),
    "arithmetic": Operation(lambda case: str(treeviz.arithmetic(case.tree))),
    "to_svg": Operation(
        lambda case: treeviz.to_svg(case.model, depth=4), lambda case: render_with_graphviz(case, "svg")
    ),
    "to_png": Operation(
        lambda case: treeviz.to_png(case.model, depth=4), lambda case: render_with_graphviz(case, "png")
    ),
    "to_pdf": Operation(
        lambda case: treeviz.to_pdf(case.model, depth=4), lambda case: render_with_graphviz(case, "pdf")
    ),
    "to_pptx": Operation(lambda case: treeviz.to_pptx(case.model)),
    "to_xlsx": Operation(lambda case: treeviz.to_xlsx(case.loaded)),
    "plot": Operation(lambda case: save_figure(treeviz.plot(case.model, depth=3)), render_with_plot_tree),
    "to_dot": Operation(lambda case: treeviz.to_dot(case.model, depth="all"), lambda case: export_dot(case, None)),
    "to_graphviz": Operation(
        lambda case: treeviz.to_graphviz(case.model, depth="all"), lambda case: export_dot(case, None)
    ),
    "to_pydot": Operation(
        lambda case: treeviz.to_pydot(case.model, depth=4), lambda case: pydotplus.graph_from_dot_data(export_dot(case))
    ),
    "to_text": Operation(lambda case: treeviz.to_text(case.model, depth="all"), export_full_text),
    "to_rules": Operation(lambda case: treeviz.to_rules(case.loaded)),
    "to_mermaid": Operation(lambda case: treeviz.to_mermaid(case.loaded)),
    "to_json": Operation(lambda case: treeviz.to_json(case.loaded)),
    "to_html": Operation(lambda case: treeviz.to_html(case.loaded)),
    "to_sql": Operation(lambda case: treeviz.to_sql(case.model)),
    "to_python": Operation(
        lambda case: treeviz.to_python(case.model), lambda case: m2cgen.export_to_python(case.estimator or case.model)
    ),
    "to_javascript": Operation(
        lambda case: treeviz.to_javascript(case.model),
        lambda case: m2cgen.export_to_javascript(case.estimator or case.model),
    ),
    "save": Operation(lambda case: treeviz.save(case.loaded, "saved.png", row=case.sample)),
    "report": Operation(lambda case: treeviz.report(case.loaded, rows=[case.sample])),
    "add_filters": Operation(render_template),
    "plot_importance": Operation(lambda case: save_figure(treeviz.plot_importance(case.loaded))),
    "plot_confusion": Operation(
        lambda case: save_figure(treeviz.plot_confusion(case.loaded, case.X, case.y)),
        lambda case: save_figure(metrics.ConfusionMatrixDisplay.from_estimator(case.model, case.X, case.y).ax_),
    ),
    "plot_predictions": Operation(
        lambda case: save_figure(treeviz.plot_predictions(case.loaded, case.X, case.y)),
        lambda case: save_figure(
            metrics.PredictionErrorDisplay.from_estimator(case.model, case.X, case.y, subsample=5000).ax_
        ),
    ),
    "plot_roc": Operation(
        lambda case: save_figure(treeviz.plot_roc(case.loaded, case.X, case.y)),
        lambda case: save_figure(metrics.RocCurveDisplay.from_estimator(case.model, case.X, case.y).ax_),
    ),
    "plot_cumulative_gains": Operation(
        lambda case: save_figure(treeviz.plot_cumulative_gains(case.loaded, case.X, case.y))
    ),
    "plot_calibration": Operation(
        lambda case: save_figure(treeviz.plot_calibration(case.loaded, case.X, case.y)),
        lambda case: save_figure(CalibrationDisplay.from_estimator(case.model, case.X, case.y, n_bins=10).ax_),
    ),
    "plot_leaves": Operation(lambda case: save_figure(treeviz.plot_leaves(case.tree))),
    "plot_pruning": Operation(lambda case: save_figure(treeviz.plot_pruning(case.loaded))),
    "plot_sweep": Operation(lambda case: save_figure(treeviz.plot_sweep(case.sweep_result))),
    "plot_gain": Operation(
        lambda case: save_figure(treeviz.plot_gain(case.loaded, X=case.X, y=case.y, column=case.X.columns[0]))
    ),
    "plot_regions": Operation(lambda case: save_figure(treeviz.plot_regions(case.tree, case.X, case.y))),
}
