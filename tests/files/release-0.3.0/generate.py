"""Writes the files in this directory. Run it with a checkout of release 0.3.0 on PYTHONPATH.

expected.json holds that release's predictions and link keys for the rows of customers.csv.
"""

import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import treeviz

DIRECTORY = Path(__file__).parent


def make_customers(n_rows=80):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(20, 70, n_rows),
            "visits": rng.integers(0, 9, n_rows),
            "city": rng.choice(["Lima", "Oslo", "Rome"], n_rows),
        }
    )
    table.loc[:1, "city"] = "Baku"
    spend = table.age + 30 * (table.city == "Oslo") + rng.integers(0, 25, n_rows)
    return table.assign(spend=spend, churn=np.where(spend > 65, "no", "yes"))


def make_models(table):
    features = ["age", "visits", "city"]
    X, X_numeric, y = table[features], table[["age", "visits"]], table.churn
    X_one_hot = pd.get_dummies(X)
    classifier = treeviz.fit(table, "churn", features=features, max_depth=3, test_size=0.25)
    boosting = GradientBoostingClassifier(n_estimators=2, max_depth=2, random_state=0).fit(X_numeric, y)
    one_hot_model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X_one_hot, y)
    pipeline = Pipeline([("identity", "passthrough"), ("cart", treeviz.CartClassifier(max_depth=2))])
    return {
        "fitted.pkl": treeviz.fit(DIRECTORY / "customers.csv", "churn", features=features, max_depth=2),
        "pruned.pkl": treeviz.prune(classifier, ccp_alpha=0.05),
        "regression.joblib": treeviz.fit(table, "spend", features=features, max_depth=1, test_size=0.25),
        "forest.pkl": treeviz.load(boosting),
        "member.pkl": treeviz.load(boosting, X_numeric, y, tree=1),
        "dummies.pkl": treeviz.load(one_hot_model, dummies="city"),
        "estimator.pkl": treeviz.CartClassifier(max_depth=2).fit(X, y),
        "pipeline.joblib": pipeline.fit(X, y),
    }


def main():
    from treeviz.render.web.explorer import _key as compute_link_key

    table = make_customers()
    table.to_csv(DIRECTORY / "customers.csv", index=False)
    expected = {}
    for name, model in make_models(table).items():
        path = DIRECTORY / name
        if path.suffix == ".joblib":
            joblib.dump(model, path, compress=3)
        else:
            path.write_bytes(pickle.dumps(model, protocol=4))
        loaded = treeviz.load(model)
        is_tree = isinstance(loaded, treeviz.Tree)
        expected[name] = {
            "predictions": loaded.predict(table).tolist(),
            "link_key": compute_link_key(loaded) if is_tree else None,
        }
        treeviz.save(loaded, path.with_suffix(".json"), show_pruned=name == "pruned.pkl")
    (DIRECTORY / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
