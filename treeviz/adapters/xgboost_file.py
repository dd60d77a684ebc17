"""Parses XGBoost's JSON lazily, because parsing every tree takes longer than drawing one."""

import json
from collections.abc import Iterator
from typing import Any

from treeviz.exceptions import InvalidModelError

# XGBoost sorts its keys and writes no spaces, so these byte sequences delimit the parts of a file.
XGBOOST_JSON_PREFIX = b'{"learner":{"attributes":'
_TREE_PREFIX = b'{"base_weights":['
_TREE_SUFFIX = b"}}"


class LazyTreeDocuments:
    """A list of XGBoost's tree documents, each of which is parsed when it is accessed.

    Parameters
    ----------
    tree_texts : list of bytes
        The JSON of each tree, after `_TREE_PREFIX`.
    """

    def __init__(self, tree_texts: list[bytes]) -> None:
        self._tree_texts = tree_texts

    def __len__(self) -> int:
        return len(self._tree_texts)

    def __getitem__(self, index: int) -> Any:
        return _parse_fragment(_TREE_PREFIX + self._tree_texts[index].removesuffix(b","))

    def iter_child_arrays(self) -> Iterator[tuple[list[bytes], list[bytes], bool]]:
        """Yield each tree's unparsed left and right child indices, and whether it has vector leaves."""
        for text in self._tree_texts:
            left = _extract_array(text, b'"left_children":[')
            right = _extract_array(text, b'"right_children":[')
            yield left, right, b'"leaf_weights"' in text


def parse_xgboost_json(content: bytes) -> Any:
    """Parse `content`, as XGBoost writes it, to a document whose trees are `LazyTreeDocuments`."""
    header, *tree_texts = content.split(_TREE_PREFIX)
    if not tree_texts:
        return _parse_fragment(content)
    last_tree_text, suffix, trailer = tree_texts.pop().partition(_TREE_SUFFIX)
    document = _parse_fragment(header + trailer)
    get_booster_model(document["learner"])["trees"] = LazyTreeDocuments([*tree_texts, last_tree_text + suffix])
    return document


def get_booster_model(learner: dict[str, Any]) -> Any:
    """Return the part of the `learner` document that holds the trees, for a gbtree or a dart booster."""
    booster = learner["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _extract_array(text: bytes, prefix: bytes) -> list[bytes]:
    return text.partition(prefix)[2].partition(b"]")[0].split(b",")


def _parse_fragment(text: bytes) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        # The error's position is relative to the fragment, so it would be misleading.
        raise InvalidModelError("it is truncated or is not valid JSON") from None
