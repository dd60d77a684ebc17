"""Converts any supported model argument (an object, a dict, JSON text or a path) to a Tree or a Forest."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from treeviz._utils.input_files import read_file_bytes
from treeviz._utils.input_registry import record_input_file
from treeviz._utils.parallel import suspend_gc
from treeviz.adapters.size_limits import limit_declared_sizes
from treeviz.serialization.reader import parse_document, read_model
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.tree import Tree

_TREE_FILE_PREFIX = b'{\n"format"'
_DICT_SPEC_KEYS = {"if", "then", "cases"}


@suspend_gc()
def open_model(model: Any, table: Table | None, trust: bool) -> TreeOrForest:
    """Convert a model argument.

    Parameters
    ----------
    model : object
        A fitted model, a manually specified tree, JSON text or a path.
    table : Table or None
        Samples like the training data. Some libraries leave category names to them.
    trust : bool
        Whether a pickle may be opened.
    """
    if isinstance(model, Tree | Forest):
        return model
    if isinstance(model, Mapping):
        return _open_dict_spec(model)
    if isinstance(model, str) and model.startswith("{") and ("\n" in model or model.endswith("}")):
        return _open_json(model, "The text", table)
    if isinstance(model, str | PathLike):
        return _open_path(Path(model), table, trust)
    from treeviz.adapters.registry import convert_model

    return convert_model(model, table)


def open_estimator_file(path: Path, trust: bool) -> Any:
    """Return the library object that the file at `path` holds, or None. `trust` allows a pickle."""
    from treeviz.adapters.model_files import load_model_object

    record_input_file(path)
    with _allow_legacy_pickles(trust):
        return None if path.is_dir() else load_model_object(read_file_bytes(path), path.name, trust)


def _open_path(path: Path, table: Table | None, trust: bool) -> TreeOrForest:
    content = b"" if path.is_dir() else read_file_bytes(path)
    if content.startswith(_TREE_FILE_PREFIX):
        return _open_json(content, path.name, table)
    # Only a tree file may be loaded, changed and saved under the same name.
    record_input_file(path)
    from treeviz.adapters.model_files import load_model_bytes, load_model_directory

    if path.is_dir():
        return load_model_directory(path)
    with limit_declared_sizes(len(content)), _allow_legacy_pickles(trust):
        model = load_model_bytes(content, path.name, trust, table)
    return _open_json(content, path.name, table) if model is None else model


def _allow_legacy_pickles(trust: bool) -> AbstractContextManager[None]:
    if not trust:
        return nullcontext()
    from treeviz.serialization.legacy_pickles import resolve_legacy_names

    return resolve_legacy_names()


def _open_json(content: str | bytes, source: str, table: Table | None) -> TreeOrForest:
    document = parse_document(content, source)
    if isinstance(document, dict) and "format" not in document:
        if document.keys() & _DICT_SPEC_KEYS:
            return _open_dict_spec(document)
        from treeviz.adapters.model_files import load_json_model

        with limit_declared_sizes(len(content)):
            model = load_json_model(document, source, table)
        if model is not None:
            return model
    return read_model(document, source)


def _open_dict_spec(document: Mapping[Any, Any]) -> Tree:
    from treeviz.adapters.dict_spec import convert_dict_spec

    return convert_dict_spec(document)
