"""Node histograms against dtreeviz, and explanations against scikit-learn. Needs dtreeviz and the `dot` program.

Both libraries start from the same fitted model and its samples, and render every node with its chart.
"""

import logging
import warnings
from functools import partial

import dtreeviz
from harness import format_goal, measure_best_times, print_comparison, print_header, print_row
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz
from treeviz.analysis.histograms import compute_node_histograms

N_FEATURES = 20
N_TRAINING_SAMPLES = 20_000
SIZE_GOAL = 5


def fit_model(n_samples, n_nodes, task):
    """Return a tree of `n_nodes` nodes for `task`, and `n_samples` samples that begin with its training data."""
    if task == "classification":
        X, y = make_classification(n_samples, N_FEATURES, n_informative=10, n_classes=3, flip_y=0.05, random_state=0)
        estimator_class = DecisionTreeClassifier
    else:
        X, y = make_friedman1(n_samples, N_FEATURES, noise=1, random_state=0)
        estimator_class = DecisionTreeRegressor
    model = estimator_class(max_leaf_nodes=(n_nodes + 1) // 2, random_state=0)
    return model.fit(X[:N_TRAINING_SAMPLES], y[:N_TRAINING_SAMPLES]), X, y


def render_with_dtreeviz(model, X, y):
    feature_names = [f"x{index}" for index in range(N_FEATURES)]
    options = {"class_names": list("abc")} if isinstance(model, DecisionTreeClassifier) else {}
    return dtreeviz.model(model, X, y, feature_names, target_name="y", **options).view().svg()


def render_with_treeviz(model, X, y):
    return treeviz.to_svg(model, X=X, y=y, depth="all", charts=True)


def route_and_bin(tree, X, y):
    return compute_node_histograms(tree, X, y[:, None].astype(float), tree.router.route_samples(X))


def compare_rendering(n_nodes, task):
    """Print the rendering times, and return the table row that compares the file sizes."""
    job = f"Charted SVG, {n_nodes} nodes, {task}"
    arguments = fit_model(N_TRAINING_SAMPLES, n_nodes, task)
    renderers = partial(render_with_dtreeviz, *arguments), partial(render_with_treeviz, *arguments)
    peer_kilobytes, treeviz_kilobytes = (len(render().encode()) / 1000 for render in renderers)
    print_comparison(job, "dtreeviz", *measure_best_times(*renderers), goal=100)
    ratio = peer_kilobytes / treeviz_kilobytes
    status = format_goal(SIZE_GOAL, ratio >= SIZE_GOAL)
    return job, f"{peer_kilobytes:,.0f} kB", f"{treeviz_kilobytes:,.0f} kB", f"{ratio:.3g}", status


def compare_histograms(n_nodes, task):
    model, X, y = fit_model(1_000_000, n_nodes, task)
    peer_time, binning_time, loading_time = measure_best_times(
        partial(model.decision_path, X),
        partial(route_and_bin, treeviz.load(model), X, y),
        partial(treeviz.load, model, X, y),
    )
    peer = "`decision_path`"
    print_comparison(f"Charts, 1,000,000 rows, {n_nodes:,} nodes, {task}", peer, peer_time, binning_time, goal=1 / 3)
    print_comparison("The same, with all else that `load` does with rows", peer, peer_time, loading_time)


def compare_explanations():
    model, X, _ = fit_model(1_000_000, 1023, "regression")
    times = measure_best_times(partial(model.decision_path, X), partial(treeviz.explain_table, model, X))
    print_comparison("`explain_table`, 1,000,000 rows, 1,023 nodes", "`decision_path`", *times)


def main():
    warnings.simplefilter("ignore")
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    print_header()
    size_rows = []
    for task in ("classification", "regression"):
        for n_nodes in (31, 255):
            size_rows.append(compare_rendering(n_nodes, task))
        for n_nodes in (31, 1023):
            compare_histograms(n_nodes, task)
    compare_explanations()
    print_header("Job", "dtreeviz's size", "treeviz", "Times smaller", "Goal")
    for row in size_rows:
        print_row(*row)


if __name__ == "__main__":
    main()
