"""Seeded tables and scikit-learn models."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor

HAS_NATIVE_CATEGORIES = "categorical_features" in DecisionTreeClassifier().get_params()
PATIENT = {"Age": 61, "BP": "HIGH", "Ratio": 11.0}


def make_patients(n_samples=200):
    """Return a table of `n` patients, whose Drug is a function of Ratio, BP and Age."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Age": rng.integers(15, 75, n_samples),
            "Sex": rng.choice(["F", "M"], n_samples),
            "BP": rng.choice(["HIGH", "LOW", "NORMAL"], n_samples),
            "Ratio": rng.uniform(6, 24, n_samples).round(3),
        }
    )
    conditions = [table.Ratio > 15, table.BP != "HIGH", table.Age > 50]
    return table.assign(Drug=np.select(conditions, ["drugY", "drugX", "drugB"], "drugA"))


def make_tennis_table():
    """Return the weather table of Quinlan, "Induction of Decision Trees" (1986), with values as initials."""
    initials_by_column = {
        "Outlook": "SSORRROSSRSOOR",
        "Temperature": "HHHMCCCMCMMMHM",
        "Humidity": "HHHHNNNHNNNHNH",
        "Wind": "WSWWWSSWWWSSWS",
        "play": "NNYYYNYNYYYYYN",
    }
    return pd.DataFrame({name: list(initials) for name, initials in initials_by_column.items()})


def make_mixed_scale_features(rng, n_samples, has_missing=True):
    """Draw `n_samples` samples with ties and very different scales. With `has_missing`, two features have NaN."""
    X = np.column_stack(
        [
            rng.normal(size=n_samples),
            rng.integers(0, 6, n_samples),
            rng.uniform(0, 9, n_samples).round(1),
            rng.normal(size=n_samples) * 1e-5,
            1.7e9 + rng.integers(0, 5000, n_samples),
            rng.lognormal(0, 9, n_samples).clip(max=1e30),
        ]
    )
    if has_missing:
        X[:, :2][rng.random((n_samples, 2)) < 0.2] = np.nan
    return X


def make_random_model(seed, n_samples=150):
    """Return a scikit-learn tree and the `n` samples and targets that it was fitted on.

    An odd `seed` gives a regressor. It also determines the splitter, missing values, number of targets and weights.
    """
    rng = np.random.default_rng(seed)
    estimator_class = [DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor][seed % 4]
    X = make_mixed_scale_features(rng, n_samples, has_missing=seed % 3 > 0)
    y_shape = (n_samples, 2) if seed % 5 == 0 else n_samples
    y = rng.normal(size=y_shape) if seed % 2 else rng.integers(0, 4, y_shape)
    max_leaf_nodes = rng.choice([None, 6, 40])
    sample_weight = rng.uniform(0.1, 3, n_samples) if seed % 7 == 0 else None
    model = estimator_class(max_leaf_nodes=max_leaf_nodes, random_state=seed)
    return model.fit(X, y, sample_weight=sample_weight), X, y


def make_threshold_samples(model, X):
    """For each split of `model`, copy a sample of `X` that reaches it, with NaN and values around the threshold."""
    tree = model.tree_
    node_indicators = model.decision_path(X).tocsc()
    samples = []
    for node in np.flatnonzero((tree.children_left >= 0) & np.isfinite(tree.threshold)):
        # scikit-learn compares in float32, so the routing changes midway between two float32 values.
        nearest = np.float32(tree.threshold[node])
        below = float(np.nextafter(nearest, np.float32(-np.inf)))
        above = float(np.nextafter(nearest, np.float32(np.inf)))
        midpoints = [(below + float(nearest)) / 2, (above + float(nearest)) / 2]
        boundaries = [tree.threshold[node], float(nearest), below, above, *midpoints]
        original_sample = X[node_indicators[:, node].indices[0]]
        for value in [np.nan, *boundaries, *np.nextafter(boundaries, np.inf), *np.nextafter(boundaries, -np.inf)]:
            sample = original_sample.copy()
            sample[tree.feature[node]] = value
            samples.append(sample)
    return np.array(samples)


def make_mixed_table(seed, n_samples=200):
    """Return `n` rows of numbers, text that needs quoting, booleans and missing values.

    The target `y` is noise: numeric for an odd `seed`, and categorical otherwise.
    """
    rng = np.random.default_rng(seed)
    labels = ["red", "a, b", "this or that", "not sure", 'say "x"', "missing", "x AND y", "(none)", "<=50K", "é"]
    table = pd.DataFrame(
        {
            "size": np.where(rng.random(n_samples) < 0.2, np.nan, rng.normal(size=n_samples).round(2)),
            "count > 1": rng.integers(0, 8, n_samples),
            "word": np.where(rng.random(n_samples) < 0.1, None, rng.choice(labels, n_samples)),
            "it is": rng.choice(list("abc"), n_samples),
            "flag": rng.random(n_samples) < 0.5,
        }
    )
    return table.assign(y=rng.normal(size=n_samples) if seed % 2 else rng.choice(["no", "yes", "maybe"], n_samples))


def make_chain_tree(depth):
    """Return a scikit-learn tree of the given `depth` in which every split has a leaf child, and its samples."""
    X = np.arange(depth + 1.0)[:, None]
    model = DecisionTreeClassifier().fit(X, np.arange(depth + 1) % 2)
    assert model.get_depth() == depth
    return model, X


def make_churn_table(n_samples, seed=0):
    """Customers, of whom about a fifth churn. Only those without internet have "No internet" as their security."""
    rng = np.random.default_rng(seed)
    internet = rng.choice(["DSL", "Fiber", "No"], n_samples)
    security = np.where(internet == "No", "No internet", rng.choice(["With", "Without"], n_samples))
    plan = rng.choice(["monthly", "one year", "two years"], n_samples, p=[0.5, 0.3, 0.2])
    tenure = rng.integers(0, 72, n_samples) // np.where(plan == "monthly", 2, 1)
    charges = (20 + 35 * (internet == "DSL") + 65 * (internet == "Fiber") + rng.normal(0, 8, n_samples)).round(2)
    log_odds = -2.6 + 1.3 * (plan == "monthly") + 1.4 * (security == "Without") + (internet == "Fiber") - tenure / 30
    churn = np.where(rng.random(n_samples) < 1 / (1 + np.exp(-log_odds)), "Yes", "No")
    columns = {"Internet": internet, "Security": security, "Plan": plan, "Tenure": tenure, "Charges": charges}
    return pd.DataFrame(columns | {"Churn": churn})
