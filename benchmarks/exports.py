"""Code generation for ensembles of 100 trees, against m2cgen."""

import sys
from functools import partial

import lightgbm
import m2cgen
from harness import measure_best_times, print_comparison, print_header
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from workloads import make_ensemble_dataset

import treeviz

N_TREES = 100
MODELS = {
    "random forest classifier, depth 8": RandomForestClassifier(N_TREES, max_depth=8, n_jobs=2),
    "random forest regressor, depth 6": RandomForestRegressor(N_TREES, max_depth=6, max_features=4, n_jobs=2),
    "LightGBM, 31 leaves": lightgbm.LGBMClassifier(n_estimators=N_TREES, verbose=-1),
}
# The language, the peer's name and exporter, treeviz's exporter, and the goal for the speedup.
COMPARISONS = (
    ("Python", "m2cgen", m2cgen.export_to_python, treeviz.to_python, 5),
    ("JavaScript", "m2cgen", m2cgen.export_to_javascript, treeviz.to_javascript, 5),
    ("SQL", "m2cgen's Python", m2cgen.export_to_python, treeviz.to_sql, 2),
)


def main():
    # m2cgen recurses over the sum of the trees.
    sys.setrecursionlimit(100_000)
    X, y = make_ensemble_dataset()
    print_header()
    for name, model in MODELS.items():
        model.fit(X, y)
        for language, peer, export_with_peer, export_with_treeviz, goal in COMPARISONS:
            times = measure_best_times(partial(export_with_peer, model), partial(export_with_treeviz, model))
            print_comparison(f"{language} for a {name}", peer, *times, goal)


if __name__ == "__main__":
    main()
