"""From labels to counts: the histogram of acoustic co-occurrence, or HAC."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ..checks import checked, several, whole
from ..errors import InputError


def count_pairs(
    labels: Sequence[np.ndarray], sizes: Sequence[int], lags: Sequence[int]
) -> sparse.csr_array:
    """Count how often each label is followed by each other one, at each lag, in each stream.

    Args:
        labels: For each utterance, an array of frames x streams.
        sizes: How many labels each stream has.
        lags: The distances, in frames, at which pairs are counted.

    Returns:
        Utterances x pairs. The pairs run by stream, then lag, then first label, then second.

    >>> count_pairs([np.array([[0], [1], [0], [1], [1]])], sizes=[2], lags=[1]).toarray()
    array([[0., 2., 1., 1.]], dtype=float32)
    """
    size = np.array(checked("sizes", sizes, several(whole(1))))
    lags = checked("lags", lags, several(whole(1)))
    widths = len(lags) * size**2
    # Where the columns of each stream begin, for each lag.
    offsets = np.cumsum(widths) - widths + np.arange(len(lags))[:, None] * size**2
    pairs, times = [], []
    for frames in map(np.asarray, labels):
        is_shaped = frames.dtype.kind in "iu" and frames.shape[1:] == size.shape
        if not is_shaped or ((frames < 0) | (frames >= size)).any():
            raise InputError(f"Labels must be frames x streams, of whole numbers under {sizes}.")
        at_lags = zip(offsets, lags, strict=True)
        columns = [offset + frames[:-lag] * size + frames[lag:] for offset, lag in at_lags]
        distinct, n_times = np.unique(np.concatenate(columns), return_counts=True)
        pairs.append(distinct.astype(np.int32))
        times.append(n_times.astype(np.float32))
    starts = np.cumsum([0, *map(len, pairs)])
    matrix = np.concatenate(times), np.concatenate(pairs), starts
    return as_counts(sparse.csr_array(matrix, shape=(len(pairs), widths.sum())))


def as_counts(matrix: Any) -> sparse.csr_array:
    """Check a matrix of counts, and return it as float32 CSR with no cell given twice."""
    try:
        is_ready = isinstance(matrix, sparse.csr_array) and matrix.dtype == np.float32
        counts = matrix if is_ready else sparse.csr_array(matrix, dtype=np.float32)
    except (ValueError, TypeError) as error:
        raise InputError(f"Counts must be a numeric matrix: {error}") from None
    if counts.ndim != 2:
        raise InputError("Counts must be a matrix, with one row for each utterance.")
    if counts.nnz and not (counts.data.min() >= 0 and np.isfinite(counts.data.max())):
        raise InputError("Counts must be finite and not negative.")
    if not counts.has_canonical_format:
        counts = counts.copy()
        counts.sum_duplicates()
    counts.indices, counts.indptr = sparse.safely_cast_index_arrays(counts, np.int32)
    return counts
