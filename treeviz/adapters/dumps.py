"""Recognizes the dumps that XGBoost and LightGBM write for inspection, which are not model files."""

import re
from codecs import BOM_UTF8

from treeviz.exceptions import TreevizError

_HEADER_SIZE = 1000
_SAVE_CALLS = {
    "XGBoost": 'model.save_model("model.json")',
    "LightGBM": 'booster.save_model("model.txt"), where the booster of an estimator is model.booster_',
}
# The library, the call that writes the dump, and a pattern for the start of the file.
_DUMP_FORMATS = (
    # Text, alone or as the JSON list of get_dump().
    ("XGBoost", "dump_model or get_dump", rb"""(\[\s*["'])?(booster\[\d+\]:\s+)?0:(\[.+\] yes=\d|leaf=)"""),
    ("XGBoost", "dump_model or get_dump", rb"""[\[\s"']*\{(\s|\\n)*\\?"nodeid\\?":"""),
    ("XGBoost", "trees_to_dataframe", rb".{0,20}\bTree\W+(Target\W+)?Node\W+ID\W+Feature\W+Split\W+Yes\W+No\b"),
    ("LightGBM", "dump_model", rb"""\{\s*["']name["']:\s*["']tree["'],\s*["']version["']:"""),
    ("LightGBM", "dump_model", rb'\{\s*"average_output":\s*\w+,\s*"feature_importances":'),
    ("LightGBM", "dump_model", rb'[\[\s]*\{\s*"tree_index":\s*\d+,\s*"num_leaves":'),
    ("LightGBM", "trees_to_dataframe", rb".{0,20}\btree_index\W+node_depth\W+node_index\W+left_child\b"),
)


def reject_dump(content: bytes, source: str) -> None:
    """Raise TreevizError, with the call that saves a model, if the `content` of the file `source` is a dump."""
    header = content[:_HEADER_SIZE].removeprefix(BOM_UTF8).lstrip()
    for library, dump_call, pattern in _DUMP_FORMATS:
        if re.match(pattern, header):
            raise TreevizError(
                f"{source} is a dump from {library}'s {dump_call}, not a model file. "
                f"Save the model with {_SAVE_CALLS[library]}."
            )
