"""Reads the stages of an in-memory or a saved Spark model into plain records."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from treeviz.exceptions import TreevizError

_TREE_MODEL_PREFIXES = ("DecisionTree", "RandomForest", "GBT")


class SparkStage(NamedTuple):
    """A fitted stage of a Spark pipeline.

    Attributes
    ----------
    class_name : str
        The stage's class, without its package.
    params : dict
        Its parameters. For a tree model, they include "numFeatures".
    fitted_data : dict
        What it learned, under the keys that Spark saves. A tree model has "trees", with a list of node records per
        tree, and "weights".
    """

    class_name: str
    params: dict[str, Any]
    fitted_data: dict[str, Any]

    @property
    def is_tree_model(self) -> bool:
        """Whether the stage is a decision tree, a random forest or a gradient-boosted model."""
        return self.class_name.startswith(_TREE_MODEL_PREFIXES)

    @property
    def input_columns(self) -> list[str]:
        """The names of the columns that the stage reads."""
        return _get_column_names(self.params.get("inputCols"), self.params.get("inputCol"))

    @property
    def output_columns(self) -> list[str]:
        """The names of the columns that the stage adds."""
        return _get_column_names(self.params.get("outputCols"), self.params.get("outputCol"))


def extract_stages(model: Any) -> list[SparkStage]:
    """Return the stages of the in-memory `model`, with nested pipelines and tuning results flattened."""
    if hasattr(model, "bestModel") or hasattr(model, "stages"):
        nested_models = getattr(model, "stages", None) or [model.bestModel]
        return [stage for nested_model in nested_models for stage in extract_stages(nested_model)]
    class_name = type(model).__name__
    params = {param.name: value for param, value in model.extractParamMap().items()}
    if class_name.startswith(_TREE_MODEL_PREFIXES):
        params["numFeatures"] = model.numFeatures
    return [SparkStage(class_name, params, _extract_fitted_data(model))]


def read_saved_stages(directory: Path) -> list[SparkStage]:
    """Return the stages of the model saved in `directory`, with nested pipelines and tuning results flattened."""
    stage_directories = sorted(directory.glob("stages/*"), key=lambda path: int(path.name.partition("_")[0]))
    if stage_directories:
        return [stage for stage_directory in stage_directories for stage in read_saved_stages(stage_directory)]
    if (directory / "bestModel").is_dir():
        return read_saved_stages(directory / "bestModel")
    metadata = json.loads(b"".join(path.read_bytes() for path in sorted(directory.glob("metadata/part-*"))))
    class_name = metadata["class"].rpartition(".")[2]
    records = _read_parquet_records(directory / "data")
    params = metadata.get("defaultParamMap", {}) | metadata["paramMap"] | {"numFeatures": metadata.get("numFeatures")}
    if not class_name.startswith(_TREE_MODEL_PREFIXES):
        return [SparkStage(class_name, params, records[0] if records else {})]
    # Each row is (treeID, metadata, weight). A single decision tree has no such table.
    tree_rows = sorted(tuple(record.values()) for record in _read_parquet_records(directory / "treesMetadata"))
    weights = [weight for _, _, weight in tree_rows] or [1.0]
    trees: list[list[Any]] = [[] for _ in weights]
    for record in records:
        trees[record.get("treeID", 0)].append(record.get("nodeData", record))
    return [SparkStage(class_name, params, {"trees": trees, "weights": weights})]


def _get_column_names(names: list[str] | None, single_name: str | None) -> list[str]:
    if names:
        return list(names)
    return [single_name] if single_name else []


def _extract_fitted_data(model: Any) -> dict[str, Any]:
    # The class is inspected because reading one of these properties calls the JVM.
    model_class = type(model)
    if model_class.__name__ == "ImputerModel":
        return dict(model.surrogateDF.first().asDict())
    if model_class.__name__.startswith(_TREE_MODEL_PREFIXES):
        trees = model.trees if hasattr(model_class, "trees") else [model]
        return {"trees": list(map(_extract_node_records, trees)), "weights": getattr(model, "treeWeights", [1.0])}
    if hasattr(model_class, "labelsArray"):
        return {"labelsArray": model.labelsArray}
    if hasattr(model_class, "categorySizes"):
        return {"categorySizes": model.categorySizes}
    if hasattr(model_class, "categoryMaps"):
        return {"categoryMaps": [(index, list(codes.items())) for index, codes in model.categoryMaps.items()]}
    return {}


def _extract_node_records(tree: Any) -> Any:
    """Fetch the node records that Spark would save as one JSON string. A JVM call per field would take minutes."""
    from pyspark import SparkContext

    jvm: Any = SparkContext._jvm
    if jvm is None or isinstance(tree._java_obj, str):
        raise TreevizError(
            "Spark Connect does not expose the nodes of a model. Save the model, and load a copy of its directory."
        )
    node_data = getattr(getattr(jvm.org.apache.spark.ml.tree, "DecisionTreeModelReadWrite$NodeData$"), "MODULE$")
    records = jvm.scala.collection.JavaConverters.seqAsJavaList(node_data.build(tree._java_obj.rootNode(), 0)._1())
    return json.loads(jvm.com.google.gson.GsonBuilder().serializeSpecialFloatingPointValues().create().toJson(records))


def _read_parquet_records(directory: Path) -> list[Any]:
    from pyarrow import parquet

    return [record for path in sorted(directory.glob("*.parquet")) for record in parquet.read_table(path).to_pylist()]
