"""Pickles a model as its tree file, so that moving or renaming a class cannot break a pickle."""

from typing import Any

import treeviz
from treeviz.serialization.writer import dump_document, write_forest, write_tree
from treeviz.tree.ensemble import Forest
from treeviz.tree.model import Model


def reduce_model(model: Model) -> tuple[Any, ...]:
    """Return the result of `__reduce__` for `model`. Unlike a saved tree file, it is not redacted."""
    if isinstance(model, Forest):
        document = write_forest(model, model.saved_summary)
    else:
        (tree,) = model.trees
        document = write_tree(tree) | {"unpruned": tree.unpruned and write_tree(tree.unpruned)}
    return treeviz._restore_model, (dump_document(document),)
