"""The diagnostic plots agree with scikit-learn, and do not modify the active matplotlib style."""

from functools import partial

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.colors import to_hex
from sklearn.base import clone
from sklearn.inspection import partial_dependence
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.tables import make_mixed_table

import treeviz
from treeviz.view.theme import THEMES

N_SAMPLES = 300
RNG = np.random.default_rng(0)
X_TRAIN, X_TEST = RNG.normal(size=(2, N_SAMPLES, 3)).astype(np.float32)
Y_TRAIN, Y_TEST = (X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=N_SAMPLES) for X in (X_TRAIN, X_TEST))
CLASSES_TRAIN = np.digitize(Y_TRAIN, [0, 2])
CLASSES_TEST = np.digitize(Y_TEST, [0, 2])
CLASSIFIER = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X_TRAIN, CLASSES_TRAIN)
REGRESSOR = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X_TRAIN, Y_TRAIN)


def compute_total_gini(y):
    """Return the Gini impurity of `y`, multiplied by its length."""
    return len(y) * (1 - np.square(np.bincount(y) / len(y)).sum())


def test_importance_bars_match_scikit_learn():
    bar_widths = [bar.get_width() for bar in treeviz.plot_importance(CLASSIFIER).patches]
    assert bar_widths == pytest.approx(sorted(CLASSIFIER.feature_importances_, reverse=True))


def test_confusion_matrix_matches_scikit_learn():
    ax = treeviz.plot_confusion(CLASSIFIER, X_TEST, CLASSES_TEST)
    counts = [int(artist.get_text()) for artist in ax.texts[:9]]
    assert counts == confusion_matrix(CLASSES_TEST, CLASSIFIER.predict(X_TEST)).ravel().tolist()


def test_prediction_points_match_scikit_learn():
    points = treeviz.plot_predictions(REGRESSOR, X_TEST, Y_TEST).collections[0].get_offsets()
    np.testing.assert_allclose(points, np.c_[Y_TEST, REGRESSOR.predict(X_TEST)])


def test_leaf_bar_widths_equal_sample_counts():
    ax = treeviz.plot_leaves(CLASSIFIER)
    bar_widths = [sum(segment.get_extents().width for segment in bar.get_paths()) for bar in ax.collections]
    leaf_ids = [int(label.get_text().removeprefix("#")) for label in ax.get_yticklabels()]
    assert bar_widths == np.bincount(CLASSIFIER.apply(X_TRAIN))[leaf_ids].tolist()
    assert sum(bar_widths) == N_SAMPLES


@pytest.mark.parametrize(
    ("model", "y_train", "y_test"), [(CLASSIFIER, CLASSES_TRAIN, CLASSES_TEST), (REGRESSOR, Y_TRAIN, Y_TEST)]
)
def test_pruning_curve_matches_scores_of_scikit_learn_pruned_trees(model, y_train, y_test):
    alphas = model.cost_complexity_pruning_path(X_TRAIN, y_train).ccp_alphas[::-1]
    pruned_models = [clone(model).set_params(ccp_alpha=alpha * (1 + 1e-9)).fit(X_TRAIN, y_train) for alpha in alphas]
    expected_training_points = [(pruned.get_n_leaves(), pruned.score(X_TRAIN, y_train)) for pruned in pruned_models]
    expected_test_scores = [pruned.score(X_TEST, y_test) for pruned in pruned_models]

    training_line, test_line = treeviz.plot_pruning(treeviz.to_json(model, test=(X_TEST, y_test))).lines[:2]
    np.testing.assert_allclose(training_line.get_xydata(), expected_training_points, atol=1e-9)
    np.testing.assert_allclose(test_line.get_ydata(), expected_test_scores, atol=1e-9)


def test_gain_curve_matches_brute_force():
    values = X_TRAIN[:, 1].copy()
    values[::7] = np.nan
    tree = treeviz.fit(np.c_[X_TRAIN[:, 0], values], CLASSES_TRAIN, max_depth=1)
    points = treeviz.plot_gain(tree, column="x1").lines[0].get_xydata()
    for threshold, gain in points[::9]:
        # Both comparisons are false for NaN, so the two masks send the missing values to opposite sides.
        children_gini = min(
            compute_total_gini(CLASSES_TRAIN[mask]) + compute_total_gini(CLASSES_TRAIN[~mask])
            for mask in (values <= threshold, values > threshold)
        )
        assert gain == pytest.approx((compute_total_gini(CLASSES_TRAIN) - children_gini) / N_SAMPLES)


def test_regions_show_the_predicted_class_of_each_cell_and_all_samples():
    ax = treeviz.plot_regions(CLASSIFIER, X_TRAIN, CLASSES_TRAIN, columns=["x1", "x0"], row=[0, 0, 1.5])
    mesh = next(collection for collection in ax.collections if isinstance(collection, QuadMesh))
    corners = mesh.get_coordinates()
    centers = ((corners[:-1, :-1] + corners[1:, 1:]) / 2).reshape(-1, 2)
    expected_classes = CLASSIFIER.predict(np.c_[centers[:, ::-1], np.full(len(centers), 1.5)])
    assert mesh.get_array().ravel().tolist() == expected_classes.tolist()

    scatters = [collection for collection in ax.collections if isinstance(collection, PathCollection)]
    assert [len(scatter.get_offsets()) for scatter in scatters] == np.bincount(CLASSES_TRAIN).tolist()


def test_regions_without_a_row_match_scikit_learn_partial_dependence():
    (step_patch,) = treeviz.plot_regions(REGRESSOR, X_TRAIN, Y_TRAIN, columns="x0").patches
    actual, edges, _ = step_patch.get_data()
    centers = (edges[:-1] + edges[1:]) / 2
    expected = partial_dependence(REGRESSOR, X_TRAIN, [0], custom_values={0: centers}, method="recursion").average[0]
    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize(("seed", "plot_errors"), [(0, treeviz.plot_confusion), (1, treeviz.plot_predictions)])
def test_every_plot_draws_on_given_axes_under_a_dark_style(seed, plot_errors):
    table = make_mixed_table(seed).rename(columns={"size": "$cost^$ Возраст"})
    tree = treeviz.fit(table, "y", max_depth=4, test_size=0.3)
    plots = [
        partial(treeviz.plot_importance, tree),
        partial(plot_errors, tree),
        partial(treeviz.plot_leaves, tree),
        partial(treeviz.plot_pruning, tree),
        partial(treeviz.plot_gain, tree, column=table.columns[0]),
        partial(treeviz.plot_regions, tree, columns=table.columns[0]),
        partial(treeviz.plot_regions, tree, columns=["word", "count > 1"]),
        partial(treeviz.plot_sweep, treeviz.sweep(table, "y", max_depth=[1, 2])),
    ]
    with pyplot.style.context("dark_background"):
        original_settings = matplotlib.rcParams.copy()
        figure, axes = pyplot.subplots(4, 2, figsize=(12, 14))
        for plot, ax in zip(plots, axes.flat, strict=True):
            assert plot(ax=ax) is ax
        figure.canvas.draw()
        assert matplotlib.rcParams == original_settings
        assert len(pyplot.get_fignums()) == 1
    tick_colors = {to_hex(label.get_color()) for ax in axes.flat for label in ax.get_xticklabels()}
    assert tick_colors == {THEMES["dark"].foreground}


@pytest.mark.parametrize(
    ("plot", "arguments", "expected_message"),
    [
        (treeviz.plot_regions, (CLASSIFIER,), "needs the individual samples"),
        (treeviz.plot_confusion, (REGRESSOR,), "no confusion matrix"),
        (treeviz.plot_predictions, (CLASSIFIER, X_TRAIN, CLASSES_TRAIN), "confusion matrix instead"),
        (treeviz.plot_regions, (CLASSIFIER, X_TRAIN[:, :2]), "has 3 features, but the data has 2 columns"),
        (treeviz.plot_gain, (CLASSIFIER, 0, X_TRAIN, CLASSES_TRAIN + 5), "not one of the model's classes"),
        (treeviz.plot_gain, (CLASSIFIER, 99, X_TRAIN, CLASSES_TRAIN), "ids run from 0"),
    ],
)
def test_invalid_input_raises_before_a_figure_is_created(plot, arguments, expected_message):
    with pytest.raises(treeviz.TreevizError, match=expected_message):
        plot(*arguments)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    "plot_name", ["importance", "confusion", "leaves", "pruning", "regions", "gain", "predictions", "sweep"]
)
def test_every_plot_has_a_command(plot_name, run_command, working_directory):
    target = "Age" if plot_name == "predictions" else "Drug"
    run_command(f"fit patients.csv --target {target} --max-depth 3 -o tree.json")
    if plot_name == "sweep":
        command = "sweep patients.csv --target Drug"
    else:
        command = f"plot {plot_name} tree.json --data patients.csv"
    assert run_command(f"{command} --theme dark -o plot.svg").exit_code == 0
    assert THEMES["dark"].background in (working_directory / "plot.svg").read_text()


def test_sweep_plot_has_the_parameter_on_its_axis():
    sweep_result = treeviz.sweep("sklearn:wine", "target", max_depth=[4, None, 1])
    ax = treeviz.plot_sweep(sweep_result)
    assert ax.get_xlabel() == "max_depth"
    assert [label.get_text() for label in ax.get_xticklabels()] == ["1", "4", "None"]
    scores_by_depth = {point.value: point.score for point in sweep_result.points}
    assert list(ax.lines[1].get_ydata()) == [scores_by_depth[depth] for depth in (1, 4, None)]
