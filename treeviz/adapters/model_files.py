"""Detects the format of a model file from its content, and loads the model."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from treeviz.adapters.dumps import reject_dump
from treeviz.adapters.errors import CORRUPT_MODEL_HINT
from treeviz.adapters.registry import convert_model
from treeviz.adapters.ubjson import decode_ubjson
from treeviz.adapters.xgboost_file import XGBOOST_JSON_PREFIX, parse_xgboost_json
from treeviz.exceptions import (
    CorruptFileError,
    TreevizError,
    format_items,
    format_parameter,
    get_first_line,
    wrap_parse_errors,
)
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import TreeOrForest

# An uncompressed pickle, and joblib's zlib, gzip, bzip2, xz, lzma and lz4 containers.
_PICKLE_SIGNATURES = (b"\x80", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x5d\x00", b"\x04\x22\x4d\x18")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".sav")
_ZIP_SIGNATURE = b"PK\x03\x04"
_CATBOOST_SIGNATURE = b"CBM1"
_UBJSON_SIGNATURE = b"{L\x00"

_MAX_COMPRESSION_RATIO = 1000
# An archive that expands to at most this many bytes is accepted at any compression ratio.
_SMALL_ARCHIVE_BYTES = 10**7
# skops distrusts these because their libraries' compiled code trusts their contents. treeviz validates them itself.
_TRUSTED_TYPES = (
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.utils.validation.check_array",
    "functools.partial",
    "collections.OrderedDict",
    "numpy.dtype",
)
_TRUSTED_TYPE_PREFIXES = (
    "sklearn._loss.",
    "_loss.",
    "sklearn.metrics.",
    "sklearn.model_selection._split.",
    "xgboost.sklearn.",
    "xgboost.core.Booster",
    "lightgbm.sklearn.",
    "lightgbm.basic.Booster",
)


def load_model_bytes(content: bytes, source: str, trust: bool, table: Table | None) -> TreeOrForest | None:
    """Convert the model in the content of a file.

    Parameters
    ----------
    content : bytes
        The whole file.
    source : str
        The file's name, for error messages.
    trust : bool
        Whether to open a file that can execute code.
    table : Table or None
        Samples from which to recover metadata that the model lacks, such as category names.

    Returns
    -------
    Tree, Forest or None
        None if the format is unknown, or is JSON that must be parsed and passed to `load_json_model`.
    """
    from treeviz.adapters import lightgbm

    reject_dump(content, source)
    with wrap_parse_errors(source, CORRUPT_MODEL_HINT):
        if content.startswith(XGBOOST_JSON_PREFIX):
            return load_json_model(parse_xgboost_json(content), source, table)
        if lightgbm.is_lightgbm_file(content):
            return lightgbm.read_lightgbm_model(content.decode("utf-8-sig"), source, table)
        if content.startswith(_UBJSON_SIGNATURE):
            return load_json_model(decode_ubjson(content), source, table)
    model = load_model_object(content, source, trust)
    return None if model is None else convert_model(model, table)


def load_json_model(document: dict[str, Any], source: str, table: Table | None) -> TreeOrForest | None:
    """Convert a parsed XGBoost or CatBoost `document`, or return None for any other.

    `source` and `table` are as in `load_model_bytes`.
    """
    from treeviz.adapters import catboost, xgboost

    with wrap_parse_errors(source, CORRUPT_MODEL_HINT):
        if xgboost.is_xgboost_document(document):
            return xgboost.read_xgboost_model(document, source, table)
        if catboost.is_catboost_document(document):
            return catboost.read_catboost_model(document, source)
    return None


def load_model_directory(path: Path) -> TreeOrForest:
    """Convert the Spark or YDF model that is saved in the directory `path`."""
    if (path / "metadata").is_dir():
        from treeviz.adapters import spark

        with wrap_parse_errors(path.name, CORRUPT_MODEL_HINT):
            return spark.read_spark_model(path)
    if not any(path.glob("*data_spec.pb")):
        raise TreevizError(f"The directory {str(path)!r} contains no YDF or Spark model. Pass a model file.")
    ydf = _import_optional_dependency("ydf", "Reading a YDF model")
    with _wrap_library_errors(path.name):
        model = ydf.load_model(str(path))
    return convert_model(model)


def load_model_object(content: bytes, source: str, trust: bool) -> Any:
    """Deserialize a CatBoost binary, skops, pickle or joblib file, or return None for any other format.

    `content`, `source` and `trust` are as in `load_model_bytes`.
    """
    if content.startswith(_CATBOOST_SIGNATURE):
        return _load_catboost_binary(content, source)
    if content.startswith(_ZIP_SIGNATURE):
        return _load_skops_archive(content, source, trust)
    if content.startswith(_PICKLE_SIGNATURES) or source.lower().endswith(_PICKLE_SUFFIXES):
        return _load_pickle(content, source, trust)
    return None


def _load_catboost_binary(content: bytes, source: str) -> Any:
    # CatBoost does not check the length that follows the signature, and would read past the end of the buffer.
    if len(content) < 8 + int.from_bytes(content[4:8], "little"):
        raise CorruptFileError(f"{source} is truncated. {CORRUPT_MODEL_HINT}")
    _import_optional_dependency("catboost", "Reading CatBoost's binary format, unlike its JSON format,")
    from treeviz.adapters.catboost import load_binary_model

    with _wrap_library_errors(source):
        return load_binary_model(content)


def _load_pickle(content: bytes, source: str, trust: bool) -> Any:
    if not trust:
        raise TreevizError(
            f"{source} is a pickle or joblib file, and loading it can execute arbitrary code. If you trust its "
            f"source, pass {format_parameter('trust', True)}. To share a model safely, save it with skops."
        )
    import joblib

    with _wrap_library_errors(source):
        return joblib.load(BytesIO(content))


def _load_skops_archive(content: bytes, source: str, trust: bool) -> Any:
    from zipfile import ZipFile

    with _wrap_library_errors(source):
        entries = ZipFile(BytesIO(content)).infolist()
    if not any(entry.filename == "schema.json" for entry in entries):
        raise TreevizError(f"{source} is a zip archive or a workbook, not a skops file. Pass a model file.")
    if sum(entry.file_size for entry in entries) > max(_SMALL_ARCHIVE_BYTES, _MAX_COMPRESSION_RATIO * len(content)):
        raise TreevizError(
            f"{source} expands to over {_MAX_COMPRESSION_RATIO:,} times its size. Save it again, without compression."
        )
    skops = _import_optional_dependency("skops.io", "Reading a skops file")
    with _wrap_library_errors(source):
        flagged_types = skops.get_untrusted_types(data=content)
    untrusted_types = [
        name for name in flagged_types if name not in _TRUSTED_TYPES and not name.startswith(_TRUSTED_TYPE_PREFIXES)
    ]
    if untrusted_types and not trust:
        raise TreevizError(
            f"{source} contains {format_items(untrusted_types, 4)}, which can execute arbitrary code. "
            f"If you trust its source, pass {format_parameter('trust', True)}."
        )
    with _wrap_library_errors(source):
        return skops.loads(content, trusted=flagged_types)


def _import_optional_dependency(module_name: str, purpose: str) -> Any:
    try:
        return import_module(module_name)
    except ImportError:
        package = module_name.partition(".")[0]
        raise TreevizError(f"{purpose} requires {package}. Install it: pip install {package}.") from None


@contextmanager
def _wrap_library_errors(source: str) -> Iterator[None]:
    """Convert any error from another library's deserializer to a TreevizError that names the file `source`."""
    try:
        yield
    except ImportError as error:
        package = (error.name or "a package").partition(".")[0]
        raise TreevizError(f"{source} requires {package}, which is not installed. Install it and try again.") from None
    except Exception as error:
        # The libraries' exceptions have no narrower common base class.
        raise CorruptFileError(
            f"{source} is truncated or corrupt ({get_first_line(error)[:200]}). {CORRUPT_MODEL_HINT}"
        ) from None
