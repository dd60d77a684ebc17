"""The arguments of each treeviz command, and an equivalent script that uses pandas, scikit-learn and Graphviz."""

READ_TABLE = """
import pandas as pd
X = pd.read_csv("rows.csv")
y = X.pop("outcome")
"""
# `unfitted.joblib` holds the workload's estimator and any encoder, so that one script serves every workload.
LOAD_UNFITTED = "import joblib; model = joblib.load('unfitted.joblib')\n"
LOAD_FITTED = "import joblib; model = joblib.load('model.joblib')\n"
GET_NAMES = """
steps = getattr(model, "steps", None)
estimator, names = (model[-1], model[0].get_feature_names_out()) if steps else (model, model.feature_names_in_)
"""
RENDER_PNG = """
import graphviz
from sklearn.tree import export_graphviz
source = export_graphviz(estimator, max_depth=4, feature_names=names, filled=True)
open("out.png", "wb").write(graphviz.Source(source).pipe("png"))
"""
SWEEP_DEPTH = """
from sklearn.model_selection import validation_curve
name = next(name for name in model.get_params() if name.endswith("max_depth"))
print(validation_curve(model, X, y, param_name=name, param_range=[2, 4], cv=2))
"""
PRINT_PATH = "print(estimator.decision_path(model[0].transform(X[3:4]) if steps else X[3:4]))"
PRINT_PREDICTIONS = "print(X.assign(outcome=y, prediction=model.predict(X)).to_csv(index=False))"
PRINT_SCORES = """
from sklearn import base, metrics
print((metrics.classification_report if base.is_classifier(model) else metrics.r2_score)(y, model.predict(X)))
"""
PRINT_RULES = "from sklearn.tree import export_text; print(export_text(estimator, feature_names=names, max_depth=9999))"
PLOT_IMPORTANCES = """
from matplotlib import pyplot
order = estimator.feature_importances_.argsort()[-25:]
pyplot.barh(names[order], estimator.feature_importances_[order])
pyplot.savefig("out.png", dpi=150, bbox_inches="tight")
"""

# By command name: its arguments, and the equivalent script or None.
COMMANDS = {
    "fit": (
        "rows.csv --target outcome --max-depth 8 -o out.png",
        READ_TABLE + LOAD_UNFITTED + "model.fit(X, y)" + GET_NAMES + RENDER_PNG,
    ),
    "report": ("rows.csv --target outcome -o out.html", None),
    "sweep": ("rows.csv --target outcome --values 2,4 --cv 2", READ_TABLE + LOAD_UNFITTED + SWEEP_DEPTH),
    "surrogate": ("tree.json rows.csv", None),
    "draw": ("tree.json -o out.png", LOAD_FITTED + GET_NAMES + RENDER_PNG),
    "explain": ("tree.json --data rows.csv --row 3", READ_TABLE + LOAD_FITTED + GET_NAMES + PRINT_PATH),
    "predict": ("tree.json rows.csv", READ_TABLE + LOAD_FITTED + PRINT_PREDICTIONS),
    "evaluate": ("tree.json rows.csv", READ_TABLE + LOAD_FITTED + PRINT_SCORES),
    "rules": ("tree.json", LOAD_FITTED + GET_NAMES + PRINT_RULES),
    "arithmetic": ("tree.json", None),
    "plot": ("importance tree.json -o out.png", LOAD_FITTED + GET_NAMES + PLOT_IMPORTANCES),
}
