"""Bounds the sizes that a model file declares, such as `num_feature`, in proportion to the file's length."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from treeviz.exceptions import TreevizError

_ITEMS_PER_BYTE = 20
_MIN_ITEM_LIMIT = 2**16
# An output has at least one leaf value, so it takes at least one byte of a valid file.
OUTPUT_COST = _ITEMS_PER_BYTE

# None for an in-memory model, whose sizes are not limited.
_remaining_items: ContextVar[int | None] = ContextVar("remaining_items", default=None)


@contextmanager
def limit_declared_sizes(byte_count: int) -> Iterator[None]:
    """Set the total that `reserve_items` accepts while a file of `byte_count` bytes is parsed."""
    token = _remaining_items.set(max(_MIN_ITEM_LIMIT, _ITEMS_PER_BYTE * byte_count))
    try:
        yield
    finally:
        _remaining_items.reset(token)


def reserve_items(count: int, description: str, cost: int = 1) -> int:
    """Deduct declared items from the file's limit, or raise TreevizError. Call it before allocating them.

    Parameters
    ----------
    count : int
        The number of items, which is also returned.
    description : str
        A plural noun for them, for the error message.
    cost : int, default=1
        The amount that each item deducts.
    """
    if (remaining := _remaining_items.get()) is None:
        return count
    if count * cost > remaining:
        raise TreevizError(
            f"The model file declares {count:,} {description}, and the limit for a file of its size is "
            f"{remaining // cost:,}. If the file is valid, load it with its library and pass the model object."
        )
    _remaining_items.set(remaining - max(count, 0) * cost)
    return count
