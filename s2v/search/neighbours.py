"""Link each text to the few that are likeliest to say the same, without comparing every pair."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from s2v.search.letter_grams import Grams, sketch
from s2v.search.quantize import Codes

_VALUES_PER_BAND = 3
_SKETCH_VALUE_BITS = 16
_MIN_AGREEING_SHARE = 0.3
"""Of a whole sketch. One band may agree by chance."""

_NEIGHBOURS_PER_TEXT = 10
_HNSW_LINKS_PER_NODE = 16
_HNSW_SEARCH_WIDTH = 32

Links = NDArray[np.intp]
"""Two rows of text numbers. Each column is a link from one text to another."""


class NeighbourGraph:
    """Texts, by number, with links between those that are alike in letters or in meaning."""

    def __init__(
        self,
        grams: Sequence[Grams],
        codes: Codes,
        has_vector: NDArray[np.bool_],
        max_differing_bits: float,
    ) -> None:
        all_links = list(_links_by_letters(grams))
        all_links.append(_links_by_meaning(codes, has_vector, max_differing_bits))
        links = np.hstack(all_links)
        present = np.ones(links.shape[1], bool)
        one_way = sparse.coo_array((present, links), shape=(len(grams), len(grams))).tocsr()
        both_ways = (one_way + one_way.T).tocsr()
        self._row_starts: NDArray[np.intp] = both_ways.indptr
        self._neighbours: NDArray[np.intp] = both_ways.indices

    def neighbour_counts(self) -> NDArray[np.intp]:
        return np.diff(self._row_starts)

    def neighbours_of(self, number: int) -> NDArray[np.intp]:
        return self._neighbours[self._row_starts[number] : self._row_starts[number + 1]]


def _links_by_letters(grams: Sequence[Grams]) -> Iterator[Links]:
    """Link the texts whose MinHash sketches agree in a whole band, each to the first such text."""
    numbers = np.flatnonzero([len(each) for each in grams])
    if not len(numbers):
        return
    sketches = np.array([sketch(grams[number]) for number in numbers.tolist()])
    own_rows = np.arange(len(numbers))
    band_count = sketches.shape[1] // _VALUES_PER_BAND
    place_values = 1 << (_SKETCH_VALUE_BITS * np.arange(_VALUES_PER_BAND))
    for band in np.split(sketches, band_count, axis=1):
        band_keys = band.astype(np.int64) @ place_values
        _, first_in_bucket, buckets = np.unique(band_keys, return_index=True, return_inverse=True)
        first_rows = first_in_bucket[buckets]
        agreeing_share = (sketches == sketches[first_rows]).mean(axis=1)
        is_linked = (agreeing_share >= _MIN_AGREEING_SHARE) & (first_rows != own_rows)
        yield np.array([numbers[is_linked], numbers[first_rows[is_linked]]])


def _links_by_meaning(
    codes: Codes, has_vector: NDArray[np.bool_], max_differing_bits: float
) -> Links:
    """Link each text to those with the nearest codes, if they are near enough."""
    numbers = np.flatnonzero(has_vector)
    index = faiss.IndexBinaryHNSW(8 * codes.shape[1], _HNSW_LINKS_PER_NODE)
    index.hnsw.efSearch = _HNSW_SEARCH_WIDTH
    # On several threads the graph, and so the groups, would differ from run to run.
    with _one_faiss_thread():
        index.add(codes[numbers])
        differing_bits, nearest_rows = index.search(codes[numbers], _NEIGHBOURS_PER_TEXT)

    own_rows = np.arange(len(numbers))[:, None]
    is_found = nearest_rows >= 0  # faiss pads a short list with -1
    is_linked = is_found & (nearest_rows != own_rows) & (differing_bits <= max_differing_bits)
    from_rows, _ = np.nonzero(is_linked)
    return np.array([numbers[from_rows], numbers[nearest_rows[is_linked]]])


@contextmanager
def _one_faiss_thread() -> Iterator[None]:
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)
