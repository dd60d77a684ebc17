"""A fast argsort that also identifies equal values."""

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray


def argsort_features(values: FloatArray) -> tuple[IntArray, Array | None]:
    """Sort the samples by each feature, and label the ties.

    The low bits of each value are replaced by its sample index, and the packed integers are sorted, which is three
    times as fast as `numpy.argsort`. Runs of values that differ only in those bits are then corrected.

    Parameters
    ----------
    values : ndarray of shape (n_features, n_samples)
        Feature values without NaN. They are overwritten.

    Returns
    -------
    orderings : ndarray of shape (n_features, n_samples)
        The sample indices that sort each feature.
    tie_labels : ndarray of shape (n_features, n_samples) or None
        By sample index, a nonzero label that equal values share. A unique value has 0 or a label of its own. None
        if there are no ties.
    """
    n_features, n_samples = values.shape
    n_index_bits = n_samples.bit_length()
    values += 0.0  # Converts -0.0 to 0.0.

    # Map the floats to integers in the same order. The bit patterns of negative floats descend, so invert them.
    exact_keys = values.view(np.int64)
    buffer = exact_keys >> 63
    buffer &= np.iinfo(np.int64).max
    exact_keys ^= buffer

    packed_keys = np.bitwise_and(exact_keys, -1 << n_index_bits, out=buffer)
    packed_keys |= np.arange(n_samples)
    packed_keys.sort(axis=1)
    # A key collides with the previous one if their high bits are equal.
    is_collision: Array = np.zeros(values.shape, bool)
    np.less((packed_keys[:, 1:] ^ packed_keys[:, :-1]).view(np.uint64), 1 << n_index_bits, out=is_collision[:, 1:])
    orderings = np.bitwise_and(packed_keys, (1 << n_index_bits) - 1, out=buffer)
    if not is_collision.any():
        return orderings, None

    # The values in a run of collisions may be equal or out of order. `run_positions` indexes the flattened
    # orderings, and `flat_indices` the flattened values.
    is_collision = is_collision.ravel()
    run_positions: IntArray | slice = slice(None)
    feature_offsets: IntArray | int = 0
    if n_features == 1 and 2 * np.count_nonzero(is_collision) > len(is_collision):
        # Selecting the runs would take longer than processing all positions.
        flat_indices = orderings[0]
        continues_run = is_collision
    else:
        run_positions = np.flatnonzero(is_collision | np.roll(is_collision, -1))
        if n_features > 1:
            feature_offsets = run_positions // n_samples * n_samples
        flat_indices = orderings.take(run_positions) + feature_offsets
        continues_run = is_collision.take(run_positions)

    run_keys = exact_keys.take(flat_indices)
    if (continues_run[1:] & (run_keys[1:] < run_keys[:-1])).any():
        exact_order = np.lexsort((run_keys, np.cumsum(~continues_run)))
        flat_indices, run_keys = flat_indices[exact_order], run_keys[exact_order]
        orderings.ravel()[run_positions] = flat_indices - feature_offsets

    # Narrow the runs to exactly equal values.
    continues_run[1:] &= run_keys[1:] == run_keys[:-1]
    if not continues_run.any():
        return orderings, None
    run_labels = np.cumsum(~continues_run, dtype=np.uint32)
    tie_labels = np.zeros(values.shape, np.min_scalar_type(run_labels[-1]))
    tie_labels.ravel()[flat_indices] = run_labels.astype(tie_labels.dtype, copy=False)
    return orderings, tie_labels
