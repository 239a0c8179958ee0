"""Link each text to the few that are likeliest to say the same, without comparing every pair."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from s2v.progress import tracked
from s2v.search.letter_grams import Grams, sketches_of
from s2v.search.quantize import Codes

_VALUES_PER_BAND = 3
_SKETCH_VALUE_BITS = 16
_MIN_AGREEING_SHARE = 0.3
"""Of a whole sketch. One band may agree by chance."""

_FOLLOWERS_COMPARED = 6
"""In each sorted order, a code is compared with this many of those after it."""
_MAX_LINKS_BY_MEANING = 16
"""From one text. Without a limit, a flood of near copies would take several times the memory."""
_NO_LINK = -1
_BYTE_BITS = 8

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
        text_count = len(grams)
        all_links = list(links_by_letters(grams))
        all_links.append(_links_by_meaning(codes, has_vector, max_differing_bits))
        starts, ends = np.hstack(all_links)
        # As one number each, the links in both directions sort by the text that they start from.
        both_ways = np.concatenate([starts * text_count + ends, ends * text_count + starts])
        both_ways.sort()
        distinct = both_ways[np.diff(both_ways, prepend=-1) != 0]
        self._neighbours: NDArray[np.intp] = distinct % text_count
        starts = distinct // text_count
        self._row_starts: NDArray[np.intp] = starts.searchsorted(np.arange(text_count + 1))

    def neighbour_counts(self) -> NDArray[np.intp]:
        return np.diff(self._row_starts)

    def neighbours_of(self, number: int) -> NDArray[np.intp]:
        return self._neighbours[self._row_starts[number] : self._row_starts[number + 1]]


def links_by_letters(grams: Sequence[Grams], *, to_previous: bool = False) -> Iterator[Links]:
    """Link the texts whose MinHash sketches agree in a whole band.

    Each is linked to the first such text, or with `to_previous` to the last one before it.
    """
    numbers = np.flatnonzero([len(each) for each in grams])
    if not len(numbers):
        return
    sketches = sketches_of([grams[number] for number in numbers.tolist()])
    band_count = sketches.shape[1] // _VALUES_PER_BAND
    place_values = 1 << (_SKETCH_VALUE_BITS * np.arange(_VALUES_PER_BAND))
    for band in np.split(sketches, band_count, axis=1):
        band_keys = band.astype(np.int64) @ place_values
        order = np.argsort(band_keys, kind="stable")
        sorted_keys = band_keys[order]
        later = 1 + np.flatnonzero(sorted_keys[1:] == sorted_keys[:-1])
        earlier = later - 1 if to_previous else sorted_keys.searchsorted(sorted_keys[later])
        pairs = order[[later, earlier]]
        agreeing_values = np.count_nonzero(sketches[pairs[0]] == sketches[pairs[1]], axis=1)
        yield numbers[pairs[:, agreeing_values >= _MIN_AGREEING_SHARE * sketches.shape[1]]]


def _links_by_meaning(
    codes: Codes, has_vector: NDArray[np.bool_], max_differing_bits: float
) -> Links:
    """Link texts whose codes are near, by Charikar's method of sorting them in many orders.

    Each order is by another 16 of the bits. Near codes stand close together in some of them.
    """
    numbers = np.flatnonzero(has_vector)
    codes = codes[numbers]
    # With a column for each code, the bits are counted along whole rows, which is far faster.
    words = np.ascontiguousarray(codes.view(np.uint64).T)
    linked_rows = np.full((len(codes), _MAX_LINKS_BY_MEANING), _NO_LINK, np.int32)
    for byte in tracked(range(codes.shape[1]), "Comparing"):
        keys = (codes[:, byte - 1].astype(np.uint16) << _BYTE_BITS) | codes[:, byte]
        order = np.argsort(keys, kind="stable")
        starts, ends = order[_links_to_followers(words.take(order, axis=1), max_differing_bits)]
        # A link that is found again lands in the same slot, so it pushes no other out.
        linked_rows[starts, ends % _MAX_LINKS_BY_MEANING] = ends
    starts, slots = np.nonzero(linked_rows != _NO_LINK)
    return np.array([numbers[starts], numbers[linked_rows[starts, slots]]])


def _links_to_followers(words: NDArray[np.uint64], max_differing_bits: float) -> Links:
    """Link each column of bits to the nearest of the next few, if that is near enough."""
    differing_bits = np.full((_FOLLOWERS_COMPARED, words.shape[1]), np.inf, np.float32)
    for gap, to_follower in enumerate(differing_bits, start=1):
        differences = words[:, :-gap] ^ words[:, gap:]
        to_follower[:-gap] = np.bitwise_count(differences).sum(axis=0, dtype=np.uint16)
    linked = np.flatnonzero(differing_bits.min(axis=0) <= max_differing_bits)
    gaps = differing_bits[:, linked].argmin(axis=0) + 1
    return np.array([linked, linked + gaps])
