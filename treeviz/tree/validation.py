"""Helpers with which each part of a tree checks its invariants."""

from treeviz._utils.arrays import Array
from treeviz.exceptions import InvalidModelError


def require_invariant(condition: object, problem: str) -> None:
    """Raise InvalidModelError with the description `problem` unless `condition` is true."""
    if not condition:
        raise InvalidModelError(problem)


def freeze_node_arrays(n_nodes: int, *arrays: Array | None) -> None:
    """Check that each of `arrays` has `n_nodes` entries, and make it read-only. None is skipped."""
    for array in arrays:
        if array is not None:
            require_invariant(array.shape[:1] == (n_nodes,), "the node arrays differ in length")
            array.flags.writeable = False
