"""Group posts that say the same thing, without comparing every pair.

Two posts are alike if their letters are, through any disguise, or if the model says so. Each
post is linked to a few likely neighbours. A group then spreads over those links from its most
repeated post, and takes in only what is like that post, so that it can't drift off the subject.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from s2v.isolation import isolated
from s2v.models.sentence2vec import Sentence2Vec
from s2v.review.fingerprints import Grams, grams_of, overlap, sketch
from s2v.search.quantize import BinaryQuantizer, Codes, code_size
from s2v.text.disguises import LINK, skeleton, visible

MIN_SCORE = 0.7
_BAND, _NEIGHBOURS, _BATCH = 3, 10, 1024
_ENOUGH_GRAMS = 10
"""In a shorter text, a few changed letters are a change of meaning."""

Links = NDArray[np.intp]


@dataclass(frozen=True)
class Group:
    members: list[tuple[int, float]]
    """Each post's position and its score against the first, best first."""


def codes_of(model: Sentence2Vec, texts: Sequence[str]) -> list[bytes]:
    quantizer, codes = BinaryQuantizer(model.dimensions), dict.fromkeys(texts, b"")
    distinct = list(codes)
    for start in range(0, len(distinct), _BATCH):
        batch = distinct[start : start + _BATCH]
        codes.update(zip(batch, quantizer.encode(model.encode(batch)), strict=True))
    return [codes[text] for text in texts]


def find_groups(
    texts: Sequence[str], codes: Sequence[bytes | None], dimensions: int, min_score: float
) -> list[Group]:
    """Return the groups of two or more, largest first. `codes` are the texts' vectors' codes."""
    repeats: dict[str, list[int]] = defaultdict(list)
    skeletons = list(map(isolated(skeleton, ""), texts))
    for position, text in enumerate(texts):
        if letters := skeletons[position] or " ".join(m[0] for m in LINK.finditer(visible(text))):
            repeats[letters].append(position)
    if not repeats:
        return []
    posts = list(repeats.values())
    grams = [grams_of(skeletons[first]) for first, *_ in posts]
    grams = [each if len(each) >= _ENOUGH_GRAMS else each[:0] for each in grams]
    size = code_size(dimensions)
    joined = b"".join(codes[first] or bytes(size) for first, *_ in posts)
    bits = np.frombuffer(joined, np.uint8).reshape(len(posts), size)
    has_vector = np.asarray(bits.any(axis=1))

    def scores(leader: int, others: Sequence[int]) -> NDArray[np.float64]:
        differing = np.bitwise_count(bits[others] ^ bits[leader]).sum(axis=1)
        meaning = np.cos(np.pi * differing / dimensions) * has_vector[others] * has_vector[leader]
        return np.asarray(np.maximum(meaning, overlap(grams[leader], [grams[o] for o in others])))

    reach = dimensions * np.arccos(min_score) / np.pi
    pairs = np.hstack([*_by_letters(grams), _by_meaning(bits, has_vector, reach)])
    graph = sparse.coo_array((np.ones(pairs.shape[1], bool), pairs), (len(posts),) * 2).tocsr()
    graph = (graph + graph.T).tocsr()
    counts, free = np.array([len(each) for each in posts]), np.ones(len(posts), bool)
    groups = []
    for leader in np.lexsort([-np.diff(graph.indptr), -counts]).tolist():
        if not free[leader]:
            continue
        found, frontier, tried = {leader: 1.0}, [leader], {leader}
        while frontier:
            linked = (graph.indices[graph.indptr[n] : graph.indptr[n + 1]] for n in frontier)
            others = sorted({n for each in linked for n in each[free[each]].tolist()} - tried)
            tried.update(others)
            scored = zip(others, scores(leader, others).tolist(), strict=True) if others else []
            alike = {other: score for other, score in scored if score >= min_score}
            found |= alike
            frontier = list(alike)
        members = [(position, score) for n, score in found.items() for position in posts[n]]
        if len(members) > 1:
            free[list(found)] = False
            groups.append(Group(sorted(members, key=lambda member: -member[1])))
    return sorted(groups, key=lambda group: (-len(group.members), group.members[0][0]))


def _by_letters(grams: Sequence[Grams]) -> Iterator[Links]:
    """Link the posts whose sketches agree in a whole band, each to the first such post."""
    rows = np.flatnonzero([len(each) for each in grams])
    if len(rows):
        sketches = np.array([sketch(grams[row]) for row in rows.tolist()])
        for band in np.split(sketches, sketches.shape[1] // _BAND, axis=1):
            keys = band.astype(np.int64) @ (1 << 16 * np.arange(_BAND))
            _, firsts, buckets = np.unique(keys, return_index=True, return_inverse=True)
            others = firsts[buckets]
            agreeing = (sketches == sketches[others]).mean(axis=1)
            likely = (agreeing >= 0.3) & (others != np.arange(len(rows)))
            yield np.array([rows[likely], rows[others[likely]]])


def _by_meaning(bits: Codes, has_vector: NDArray[np.bool_], reach: float) -> Links:
    rows = np.flatnonzero(has_vector)
    index = faiss.IndexBinaryHNSW(8 * bits.shape[1], 16)
    index.hnsw.efSearch = 32
    # On several threads the graph, and so the groups, would differ from run to run.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        index.add(bits[rows])
        distances, found = index.search(bits[rows], _NEIGHBOURS)
    finally:
        faiss.omp_set_num_threads(threads)
    near = (found >= 0) & (distances <= reach) & (found != np.arange(len(rows))[:, None])
    return np.array([rows[np.nonzero(near)[0]], rows[found[near]]])
