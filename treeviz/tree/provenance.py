"""The settings with which a model was made, in a form that is safe to save and to share."""

import math
from collections.abc import Mapping
from os import PathLike
from pathlib import PurePath
from typing import Any, NamedTuple

from treeviz.tabular.table import Table

# Replaces samples, weights and other settings that are data.
OMITTED_VALUE = "…"
_DATA_SETTINGS = ("sample_weight", "test")


class Provenance(NamedTuple):
    """What `Metadata.settings` says about a model's origin."""

    is_fitted_by_treeviz: bool
    # The class or library of a converted model.
    model_name: str | None
    # For a surrogate tree, the model that it approximates and its fidelity.
    surrogate: Mapping[str, Any] | None

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Provenance":
        """Read the provenance from `settings`."""
        return cls("target" in settings, settings.get("model"), settings.get("surrogate"))


def sanitize_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Convert `settings` to JSON values. Data is omitted, and a path is reduced to its file name."""
    sanitized = {}
    for name, value in settings.items():
        is_data = name in _DATA_SETTINGS and value is not None
        sanitized[name] = _get_file_name(value) if is_data else _to_json_value(value)
    return sanitized


def _get_file_name(value: Any) -> str:
    if isinstance(value, Table):
        return value.source or OMITTED_VALUE
    return PurePath(value).name if isinstance(value, str | PathLike) else OMITTED_VALUE


def _to_json_value(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {"" if key is None else str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_to_json_value, value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else OMITTED_VALUE
