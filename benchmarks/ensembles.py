"""Ensembles of 1,000 trees: one member against a single tree and the libraries' own plots, then the whole model."""

import io
import sys
import tempfile
from functools import partial
from pathlib import Path

import catboost
import lightgbm
import matplotlib
import xgboost
from harness import (
    TREEVIZ_EXECUTABLE,
    format_duration,
    format_goal,
    make_process_job,
    measure_best_times,
    print_comparison,
    print_header,
    print_row,
)
from matplotlib import pyplot
from sklearn.ensemble import RandomForestClassifier
from workloads import make_ensemble_dataset

import treeviz

N_TREES = 1000
TREE_INDEX = N_TREES // 2
MAX_SLOWDOWN = 3


def fit_models(X, y, n_trees):
    models = {
        "XGBoost": xgboost.XGBClassifier(n_estimators=n_trees, max_depth=4, learning_rate=0.05),
        "LightGBM": lightgbm.LGBMClassifier(n_estimators=n_trees, num_leaves=16, max_depth=4, verbose=-1),
        "CatBoost": catboost.CatBoostClassifier(n_trees, depth=4, verbose=0, allow_writing_files=False),
        "RandomForest": RandomForestClassifier(n_trees, max_depth=4, max_samples=2000, n_jobs=2),
    }
    return {name: model.fit(X, y) for name, model in models.items()}


def compare_with_plot_tree(name, model, model_path):
    """Compare treeviz with the `plot_tree` of the library `name`, for `model` in memory and saved to `model_path`."""
    if name == "XGBoost":
        library, index_parameter = xgboost, "tree_idx"
        model.save_model(model_path)
    else:
        library, index_parameter = lightgbm, "tree_index"
        model.booster_.save_model(model_path)
    peer = f"`{library.__name__}.plot_tree`"

    def render_with_peer(source):
        booster = library.Booster(model_file=source) if isinstance(source, Path) else source
        figure = library.plot_tree(booster, **{index_parameter: TREE_INDEX}).figure
        figure.savefig(io.BytesIO(), format="png")
        pyplot.close(figure)

    for source_name, source in (("live model", model), ("file", model_path)):
        times = measure_best_times(partial(render_with_peer, source), partial(treeviz.to_png, source, tree=TREE_INDEX))
        print_comparison(f"{name} {source_name} to a PNG of one tree", peer, *times, goal=5)

    image_path = model_path.with_suffix(".png")
    script = (
        f"from {library.__name__} import Booster, plot_tree; "
        f"plot_tree(Booster(model_file='{model_path}'), {index_parameter}={TREE_INDEX}).figure.savefig('{image_path}')"
    )
    times = measure_best_times(
        make_process_job(sys.executable, "-c", script),
        make_process_job(TREEVIZ_EXECUTABLE, "draw", model_path, "--tree", TREE_INDEX, "-o", image_path),
    )
    print_comparison(f"{name} file to a PNG of one tree, whole process", peer, *times, goal=2)


def compare_with_single_tree(name, model, single_tree_model, sample):
    member_time, single_tree_time, load_time, explain_time = measure_best_times(
        partial(treeviz.to_svg, model, tree=TREE_INDEX),
        partial(treeviz.to_svg, single_tree_model, tree=0),
        lambda: treeviz.load(model).trees,
        partial(treeviz.explain, treeviz.load(model), sample),
    )
    slowdown = member_time / single_tree_time
    print_row(
        name,
        format_duration(member_time),
        f"{slowdown:.2f}",
        format_goal(MAX_SLOWDOWN, slowdown <= MAX_SLOWDOWN),
        format_duration(load_time),
        format_duration(explain_time),
    )


def main():
    matplotlib.use("agg")
    X, y = make_ensemble_dataset()
    models = fit_models(X, y, N_TREES)
    single_tree_models = fit_models(X, y, 1)
    print_header()
    with tempfile.TemporaryDirectory() as directory:
        compare_with_plot_tree("XGBoost", models["XGBoost"], Path(directory, "xgboost.json"))
        compare_with_plot_tree("LightGBM", models["LightGBM"], Path(directory, "lightgbm.txt"))
    print_header("1,000 trees", "One as SVG", "Times a lone tree", "At most", "Loading all", "`explain`, once loaded")
    for name, model in models.items():
        compare_with_single_tree(name, model, single_tree_models[name], X.iloc[0])


if __name__ == "__main__":
    main()
