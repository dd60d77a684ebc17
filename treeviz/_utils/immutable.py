"""Copy semantics for objects that never change."""

from typing import Any, Self


class ImmutableMixin:
    """Makes `copy.copy` and `copy.deepcopy` return the object itself, as they do for a string.

    They would otherwise use `__reduce__`, which omits a model's samples and pipeline steps.
    """

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
