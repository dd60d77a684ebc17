"""The Python code and the shell command that reproduce a model from its stored settings."""

import shlex
from collections.abc import Mapping
from typing import Any

from treeviz.options.base import join_names
from treeviz.schema.data_summary import STDIN_SOURCE, STREAM_SOURCE
from treeviz.tree.model import Model
from treeviz.tree.provenance import OMITTED_VALUE

_PYTHON_HEADING = "Python"
_COMMAND_LINE_HEADING = "Command line"
# The model names of files, which do not record their constructor call.
_MODEL_FILE_NAMES = ("XGBoost", "LightGBM", "CatBoost", "Booster")
# The values of `DataSummary.source` that are not file names.
_STREAM_SOURCES = (STDIN_SOURCE, STREAM_SOURCE)


def format_reproduction_code(model: Model) -> dict[str, str]:
    """Return, by heading, the Python code that refits `model` and the equivalent command if there is one."""
    settings = dict(model.metadata.settings)
    pruning_steps = settings.pop("pruned", ())
    model_name = settings.pop("model", None)
    snippets = _format_estimator_code(str(model_name), settings) if model_name else _format_fit_code(model, settings)
    calls = [
        f"treeviz.prune(tree, {'X, y, ' if 'prune' in step else ''}{_format_keyword_arguments(step)})"
        for step in pruning_steps
    ]
    threshold = model.metadata.threshold
    if threshold and threshold.cost_fp is not None:
        costs = {"cost_fp": threshold.cost_fp, "cost_fn": threshold.cost_fn, "max_fraction": threshold.max_fraction}
        calls.append(f"treeviz.tune_threshold(tree, {_format_keyword_arguments(costs)})")
    if not calls or _PYTHON_HEADING not in snippets:
        return snippets
    return {_PYTHON_HEADING: "\n".join(f"tree = {call}" for call in [snippets[_PYTHON_HEADING], *calls])}


def _format_estimator_code(model_name: str, settings: dict[str, Any]) -> dict[str, str]:
    if model_name in _MODEL_FILE_NAMES or model_name.endswith("Model"):
        return {}
    pipeline_steps = settings.pop("steps", None)
    constructor_call = f"{model_name}({_format_keyword_arguments(settings)})"
    if pipeline_steps:
        return {f"The pipeline's last step, after {', '.join(map(str, pipeline_steps))}": constructor_call}
    return {_PYTHON_HEADING: f"{constructor_call}.fit(X, y)"}


def _format_fit_code(model: Model, settings: dict[str, Any]) -> dict[str, str]:
    metadata = model.metadata
    if not metadata.data_summary or not metadata.provenance.is_fitted_by_treeviz:
        return {}
    source = metadata.data_summary.source
    file_name = None if source in _STREAM_SOURCES else source
    target = settings.pop("target")
    arguments = [
        repr(file_name) if file_name else "data",
        "y" if target == OMITTED_VALUE else repr(target),
        _format_keyword_arguments(settings),
    ]
    snippets = {_PYTHON_HEADING: f"treeviz.fit({', '.join(filter(None, arguments))})"}
    if file_name and OMITTED_VALUE not in (target, *settings.values()):
        command = ["treeviz", "fit", file_name]
        for target_name in [target] if isinstance(target, str) else target:
            command += ["--target", str(target_name)]
        for name, value in settings.items():
            command += _format_command_arguments(name, value)
        snippets[_COMMAND_LINE_HEADING] = shlex.join(command)
    return snippets


def _format_keyword_arguments(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={'...' if value == OMITTED_VALUE else repr(value)}" for name, value in settings.items())


def _format_command_arguments(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is True:
        return [flag]
    if value is False:
        return ["--no-header"] if name == "header" else []
    if value is None:
        return [flag, "none"]
    if name == "ordinal":
        arguments = []
        for column_name, categories in value.items():
            arguments += [flag, f"{column_name}={join_names(categories or [])}"]
        return arguments
    if isinstance(value, Mapping):
        value = _flatten_mapping(value)
    return [flag, join_names(value) if isinstance(value, list) else str(value)]


def _flatten_mapping(mapping: Mapping[str, Any]) -> list[Any]:
    """Convert `mapping` to "key=item" entries. The items of the empty key apply to all columns and have no key."""
    entries = []
    for key, value in mapping.items():
        items = value if isinstance(value, list) else [value]
        entries += [item if key == "" else f"{key}={item}" for item in items]
    return entries
