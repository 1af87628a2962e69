"""Codebooks: one k-means inventory of sounds for each stream, which turns frames into labels."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..experiments.options import FrontEnd

FRAMES_PER_CENTRE = 200  # the size of the sample that k-means sees
_FRAMES_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Codebooks:
    front_end: FrontEnd
    scales: np.ndarray  # streams x coefficients: what frames are divided by
    centres: np.ndarray  # the streams' centres, one stream after another

    @classmethod
    def fit(cls, frames: np.ndarray, front_end: FrontEnd) -> Self:
        """Fit to frames x streams x coefficients."""
        from sklearn.cluster import KMeans  # slow to import

        sizes, seed = front_end.codebook_sizes, front_end.codebook_seed
        if len(frames) < max(sizes):
            raise InputError(
                f"The training audio has {len(frames)} frames, too few for a codebook of "
                f"{max(sizes)}. Add recordings, or lower codebook_sizes."
            )
        shuffled = np.random.default_rng(seed).permutation(len(frames))
        sample = frames[shuffled[: FRAMES_PER_CENTRE * max(sizes)]]
        scales = sample.std(axis=0) if front_end.standardise else np.ones_like(sample[0])
        scales[scales == 0] = 1

        def cluster(stream: int) -> np.ndarray:
            points = sample[: FRAMES_PER_CENTRE * sizes[stream], stream] / scales[stream]
            with threadpool_limits(1, "openmp"):
                means = KMeans(sizes[stream], n_init=1, max_iter=50, random_state=seed)
                return means.fit(points).cluster_centers_

        # One thread for each stream: threads within k-means would change its rounding.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor() as pool:
            return cls(front_end, scales, np.vstack(list(pool.map(cluster, range(len(sizes))))))

    def label(self, frames: np.ndarray) -> np.ndarray:
        """Return the nearest centre, frames x streams."""
        ends = np.cumsum(self.front_end.codebook_sizes)

        def nearest(stream: int, centres: np.ndarray) -> np.ndarray:
            labels, half_norms = np.empty(len(frames), np.int16), (centres**2).sum(axis=1) / 2
            for start in range(0, len(frames), _FRAMES_AT_ONCE):
                part = slice(start, start + _FRAMES_AT_ONCE)
                closeness = frames[part, stream] / self.scales[stream] @ centres.T
                closeness -= half_norms
                labels[part] = closeness.argmax(axis=1)
            return labels

        with threadpool_limits(1, "blas"), ThreadPoolExecutor() as pool:
            by_stream = np.split(self.centres.astype(float), ends[:-1])
            return np.column_stack(list(pool.map(nearest, range(len(ends)), by_stream)))

    def state(self) -> dict[str, Any]:
        return {"front_end": asdict(self.front_end), "scales": self.scales, "centres": self.centres}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(FrontEnd(**state["front_end"]), state["scales"], state["centres"])
