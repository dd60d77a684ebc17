"""Opens the pickles of release 0.3.0, which name classes and functions that no longer exist.

The attributes of that release's records are the keys of version 3 of the tree file. A pickled model is therefore
converted to a version 3 document, which the reader validates and migrates as it does a file.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from treeviz.serialization.reader import read_model
from treeviz.serialization.records import write_value
from treeviz.tree.diagnostics import (
    BinSpec,
    CandidateSplit,
    NodeHistogram,
    NodeHistograms,
    make_precomputed_diagnostics,
)
from treeviz.tree.ensemble import TreeOrForest

_LEGACY_FORMAT_VERSION = 3
_NODE_ARRAY_KEYS = (
    *("ids", "n_children", "column", "missing", "unlisted", "rows"),
    *("threshold", "printed", "value", "weight", "impurity", "gain", "cover"),
)


class _LegacyRecord:
    """Receives the attributes of any pickled dataclass instance."""


def _to_json_value(value: Any) -> Any:
    if isinstance(value, _LegacyRecord):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_to_json_value, value))
    if isinstance(value, np.ndarray):
        return write_value(value) if value.dtype.kind == "f" else value.tolist()
    return value


def _read_legacy_document(document: dict[str, Any]) -> TreeOrForest:
    return read_model({"format": "treeviz", "version": _LEGACY_FORMAT_VERSION, **document}, "The pickle")


def _restore_legacy_tree(**attributes: Any) -> TreeOrForest:
    # The unpickler has already converted these two, which it reaches first.
    unpruned = attributes.pop("unpruned")
    diagnostics = attributes.pop("evidence")
    attributes["categories"] = list(attributes["categories"].items())
    document = _to_json_value(attributes)
    document["nodes"] = {key: document.pop(key) for key in _NODE_ARRAY_KEYS}
    (tree,) = _read_legacy_document(document).trees
    return replace(tree, unpruned=unpruned).with_annotations(diagnostics=diagnostics)


_LEGACY_MEMBERS_BY_MODULE: dict[str, dict[str, Any]] = {
    "treeviz.model.tree": {"Tree": _restore_legacy_tree, "Given": _LegacyRecord},
    "treeviz.model.forest_file": {"read": _read_legacy_document},
    "treeviz.model.schema": dict.fromkeys(("Column", "Notation", "Target"), _LegacyRecord),
    "treeviz.model.member": dict.fromkeys(("Member", "Overview"), _LegacyRecord),
    "treeviz.model.scores": {"Scores": _LegacyRecord},
    "treeviz.model.data_summary": dict.fromkeys(("DataSummary", "ColumnSummary"), _LegacyRecord),
    # Named tuples are pickled by position, and these have kept the order of their fields.
    "treeviz.model.evidence": {
        "settled": make_precomputed_diagnostics,
        "Axis": BinSpec,
        "Chart": NodeHistogram,
        "Charts": NodeHistograms,
        "Rival": CandidateSplit,
    },
    # With `dummies=`, a column's `compute` attribute names this function. The reader ignores that attribute.
    "treeviz.adapters.pipelines.dummies": {"_from_dummies": _LegacyRecord},
}
# sys.modules is shared by all threads, so one thread must not remove the names while another is unpickling.
_MODULES_LOCK = threading.RLock()


@contextmanager
def resolve_legacy_names() -> Iterator[None]:
    """Make the names in a pickle of release 0.3.0 importable within the block.

    This works for any unpickler, including joblib's, and for a model that is nested in another object.
    """
    with _MODULES_LOCK, ExitStack() as cleanup:
        for module_name, members in _LEGACY_MEMBERS_BY_MODULE.items():
            try:
                module = import_module(module_name)
            except ModuleNotFoundError:
                module = sys.modules[module_name] = ModuleType(module_name)
                cleanup.callback(sys.modules.pop, module_name)
            for name, member in members.items():
                if not hasattr(module, name):
                    setattr(module, name, member)
                    cleanup.callback(delattr, module, name)
        yield
