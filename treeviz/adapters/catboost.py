"""The adapter for CatBoost's models, and its JSON and binary files."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treeviz.adapters.binary_nodes import (
    BinaryNodes,
    CategoricalSplit,
    convert_binary_nodes,
    make_feature,
    make_tree_builder,
)
from treeviz.adapters.catboost_trees import parse_catboost_tree
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import (
    IN_MEMORY_SOURCE,
    format_samples_parameter,
    make_not_fitted_error,
    make_unsupported_model_error,
)
from treeviz.adapters.precision import convert_float32_threshold
from treeviz.exceptions import InvalidModelError, TreevizError
from treeviz.schema.features import Feature, Label, Target, format_label, to_label
from treeviz.tabular.parsing.cells import factorize_cells, is_blank
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest
from treeviz.tree.metadata import Metadata
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

_BINARY_LOSSES = ("Logloss", "CrossEntropy", "Focal")
_LINK_BY_MULTICLASS_LOSS = {"MultiClass": "softmax", "MultiClassOneVsAll": "sigmoid"}
_MULTILABEL_LOSSES = ("MultiLogloss", "MultiCrossEntropy")
_LOG_LINK_LOSSES = ("Poisson", "Tweedie")
# The JSON holds a category's 32-bit hash both as a signed and as an unsigned integer.
_HASH_MODULUS = 2**32
# Keeps the logit of a probability threshold finite.
_MIN_PROBABILITY = 1e-15


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a CatBoost model."""
    return "CatBoost" in get_package_class_names(model, "catboost")


def convert_estimator(model: Any, table: Table | None = None) -> Forest:
    """Convert `model`. `table` supplies the category names, of which it stores only hashes."""
    if not model.is_fitted():
        raise make_not_fitted_error(model)
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise make_unsupported_model_error("text or embedding features")
    prediction_type = _get_prediction_type(model)
    # Only a symmetric model without categories can be shrunk to the requested trees.
    if model.get_cat_feature_indices() or not model._object._is_oblivious():
        categories = _collect_categories(model, table)
        boolean_features = [index for index, labels in categories.items() if set(map(type, labels)) == {bool}]
        document = _export_document(model, _create_pool(model, categories))
        return _convert_document(document, IN_MEMORY_SOURCE, prediction_type, boolean_features)

    def convert_tree_range(start: int, stop: int) -> Forest:
        shrunk_model = model.copy()
        shrunk_model.shrink(stop, start)
        return _convert_document(_export_document(shrunk_model), IN_MEMORY_SOURCE, prediction_type)

    def build_trees(indices: Sequence[int]) -> list[Tree]:
        start = min(indices)
        return convert_tree_range(start, max(indices) + 1).build_trees([index - start for index in indices])

    return replace(convert_tree_range(0, 1), n_trees=model.tree_count_, build_trees=build_trees)


def load_binary_model(content: bytes) -> Any:
    """Load the `content` of a .cbm file. It records no estimator class, so the loss determines the class."""
    import catboost

    model = catboost.CatBoost().load_model(blob=content)
    params = model.get_metadata().get("params")
    loss = _get_loss_name({"params": json.loads(params)}) if params else ""
    if loss in _LOG_LINK_LOSSES:
        # Loading from bytes leaves the parameters empty, and the regressor selects its link function by them.
        return catboost.CatBoostRegressor(loss_function=loss).load_model(blob=content)
    return model


def is_catboost_document(document: dict[str, Any]) -> bool:
    """Return whether the parsed JSON `document` is a CatBoost model."""
    return "features_info" in document


def read_catboost_model(document: dict[str, Any], source: str) -> Forest:
    """Convert the `document` of the JSON file `source`."""
    return _convert_document(document, source)


def _get_prediction_type(model: Any) -> str:
    """Return the default `prediction_type` of `model.predict`, which depends on the class as well as the loss."""
    class_names = get_package_class_names(model, "catboost")
    if "CatBoostRegressor" in class_names:
        return str(model._get_default_prediction_type())
    # The base class returns raw scores for any loss, but one that has classes is still a classifier.
    is_classifier = "CatBoostClassifier" in class_names or ("CatBoostRanker" not in class_names and len(model.classes_))
    return "Class" if is_classifier else "RawFormulaVal"


def _export_document(model: Any, pool: Any = None) -> Any:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as directory:
        path = Path(directory, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


def _collect_categories(model: Any, table: Table | None) -> dict[int, list[Label]]:
    """Return the distinct values in `table` of each categorical feature, by feature index."""
    if table is None:
        return {}
    categories = {}
    for index in model.get_cat_feature_indices():
        position = table.find_column(model.feature_names_[index]) if table.names else None
        if position is None and table.n_columns >= len(model.feature_names_):
            position = index
        cells = () if position is None else factorize_cells(table.cells[position])[0]
        categories[index] = [to_label(cell) for cell in cells if not is_blank(cell)]
    return categories


def _create_pool(model: Any, categories: dict[int, list[Label]]) -> Any:
    """Create a Pool that contains `categories`, because CatBoost exports only the names that occur in a Pool."""
    categorical_indices = model.get_cat_feature_indices()
    if not categorical_indices:
        return None
    import catboost

    n_features = len(model.feature_names_)
    # CatBoost hashes False and True as "0" and "1".
    names = {"", "0", "1", *(format_label(label) for labels in categories.values() for label in labels)}
    samples = [[name if index in categorical_indices else 0 for index in range(n_features)] for name in names]
    return catboost.Pool(samples, cat_features=categorical_indices, feature_names=model.feature_names_)


def _convert_document(
    document: dict[str, Any], source: str, prediction_type: str | None = None, boolean_features: Collection[int] = ()
) -> Forest:
    """Convert a JSON model. Without `prediction_type`, the loss determines the task."""
    features_info = document["features_info"]
    model_info = document["model_info"]
    features = _parse_features(features_info, boolean_features)
    scale, bias = document.get("scale_and_bias", (1, 0))
    tree_documents = document.get("oblivious_trees") or document["trees"]

    loss = _get_loss_name(model_info)
    base_score = tuple(map(float, np.atleast_1d(bias)))
    probability = float(model_info.get("binclass_probability_threshold", 0.5))
    probability = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
    targets, link = _get_task(loss, prediction_type, model_info.get("class_params") or {}, len(base_score))
    settings = {"model": "CatBoost"}
    if loss:
        settings["objective"] = loss
    return Forest(
        features=features,
        targets=targets,
        aggregation=Aggregation(
            "sum", base_score, link=link, decision_threshold=math.log(probability / (1 - probability))
        ),
        n_trees=len(tree_documents),
        build_trees=make_tree_builder(
            lambda index: _convert_tree(tree_documents[index], features_info, features, scale), source
        ),
        metadata=Metadata(settings=settings),
    )


def _parse_features(features_info: dict[str, Any], boolean_features: Collection[int]) -> tuple[Feature, ...]:
    if features_info.get("ctrs"):
        raise make_unsupported_model_error(
            "splits on CatBoost's target statistics (CTRs)", "Train with one_hot_max_size=255"
        )
    if features_info.get("text_features") or features_info.get("embedding_features"):
        raise make_unsupported_model_error("text or embedding features")
    numeric_entries = features_info.get("float_features") or []
    categorical_entries = features_info.get("categorical_features") or []
    labels_by_hash = {
        entry["hash"] % _HASH_MODULUS: entry["value"] for entry in features_info.get("cat_features_hash") or ()
    }
    entries = sorted([*numeric_entries, *categorical_entries], key=lambda entry: entry["flat_feature_index"])
    if [entry["flat_feature_index"] for entry in entries] != list(range(len(entries))):
        raise InvalidModelError("its feature indices are not consecutive")
    used_hashes = (value % _HASH_MODULUS for entry in categorical_entries for value in entry.get("values", ()))
    if any(category_hash not in labels_by_hash for category_hash in used_hashes):
        raise TreevizError(
            "This CatBoost model stores only hashes of its categories. Load the model object or its .cbm file with "
            f"{format_samples_parameter()} that contains every category, or save it with "
            "save_model(path, format='json', pool=pool)."
        )
    is_unnamed = all(entry.get("feature_id", "") in ("", str(index)) for index, entry in enumerate(entries))

    def parse_feature(index: int, entry: dict[str, Any]) -> Feature:
        name = None if is_unnamed else entry["feature_id"]
        if "has_nans" in entry:
            return replace(make_feature(index, name), has_missing=bool(entry["has_nans"]))
        # The model lists only the categories that a split names.
        labels = [labels_by_hash[value % _HASH_MODULUS] for value in entry.get("values", ())]
        if index in boolean_features and set(labels) <= {"0", "1"}:
            return make_feature(index, name, [label == "1" for label in dict.fromkeys([*labels, "0", "1"])])
        return replace(make_feature(index, name, labels), has_unseen=True)

    return tuple(parse_feature(index, entry) for index, entry in enumerate(entries))


def _convert_tree(
    document: dict[str, Any], features_info: dict[str, Any], features: tuple[Feature, ...], scale: float
) -> Tree:
    parsed_tree = parse_catboost_tree(document)
    n_nodes = len(parsed_tree.left)
    split_features = np.zeros(n_nodes, np.intp)
    border = np.zeros(n_nodes)
    missing_goes_right = np.zeros(n_nodes, bool)
    categorical_splits: dict[int, CategoricalSplit] = {}
    for node_indices, split in parsed_tree.splits:
        if split["split_type"] == "FloatFeature":
            entry = features_info["float_features"][split["float_feature_index"]]
            border[node_indices] = np.float32(split["border"])
            missing_goes_right[node_indices] = entry["nan_value_treatment"] == "AsTrue"
        else:
            entry = features_info["categorical_features"][split["cat_feature_index"]]
            code = entry["values"].index(split["value"])
            one_hot_split = CategoricalSplit([code], go_right=True, unseen_go_right=False)
            categorical_splits |= dict.fromkeys(node_indices, one_hot_split)
        split_features[node_indices] = entry["flat_feature_index"]
    nodes = BinaryNodes(
        left=parsed_tree.left,
        right=parsed_tree.right,
        feature=split_features,
        threshold=convert_float32_threshold(border),
        missing_goes_right=missing_goes_right,
        values=parsed_tree.values * scale,
        categorical_splits=categorical_splits,
        ids=parsed_tree.ids,
    )
    training = TrainingStatistics(
        cover=parsed_tree.weight,
        cover_name="weight",
        gain=parsed_tree.value_change * scale**2,
        gain_name="prediction change",
    )
    return convert_binary_nodes(
        nodes, features, training=training, precision="float32", missing_policy_text="take the first branch"
    )


def _get_loss_name(model_info: dict[str, Any]) -> str:
    """Return the name of the loss function, or an empty string if it is unknown."""
    if "params" in model_info:
        return str(model_info["params"]["loss_function"]["type"])
    # The result of `sum_models` has no training parameters, and has a loss only if its summands share one.
    return str(json.loads(model_info.get("loss_function", "{}")).get("type", ""))


def _infer_prediction_type(loss: str, class_params: dict[str, Any]) -> str:
    if class_params or loss in (*_BINARY_LOSSES, *_LINK_BY_MULTICLASS_LOSS, *_MULTILABEL_LOSSES):
        return "Class"
    return "Exponent" if loss in _LOG_LINK_LOSSES else "RawFormulaVal"


def _get_task(
    loss: str, prediction_type: str | None, class_params: dict[str, Any], n_scores: int
) -> tuple[tuple[Target, ...], str]:
    """Return the targets and the link function."""
    if loss == "RMSEWithUncertainty":
        raise make_unsupported_model_error(f"the loss {loss}")
    if prediction_type is None:
        prediction_type = _infer_prediction_type(loss, class_params)
    if prediction_type != "Class":
        return (Target(),) * n_scores, "exp" if prediction_type == "Exponent" else "identity"
    if loss in _MULTILABEL_LOSSES:
        return (Target(classes=(0, 1)),) * n_scores, "sigmoid"
    n_classes = max(n_scores, 2)
    # Only the classes that occurred in training have a score.
    labels = class_params.get("class_to_label") or range(n_classes)
    if class_names := class_params.get("class_names"):
        labels = [class_names[int(label)] for label in labels]
    if len(labels) != n_classes:
        raise InvalidModelError(f"it has {len(labels)} classes and {n_scores} scores")
    classes = tuple(map(float, labels) if class_params.get("class_label_type") == "Float" else labels)
    return (Target(classes=classes),), _LINK_BY_MULTICLASS_LOSS.get(loss, "sigmoid" if n_scores == 1 else "softmax")
