"""Start the bundled word vectors: Word2Vec, joined by what the networks make of each word."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from gensim.models import Word2Vec

from s2v.models.vectors import Floats, row_numbers, unit
from s2v.text.tokens import Sentence, analyze, korean_share
from s2v.training.samples import by_language
from s2v.training.sif import sif_weights

Sources = Sequence[Sequence[Sentence]]
"""Each data set's sentences."""

_SMALL_SOURCE_SENTENCES = 20_000
_SMALL_SOURCE_REPEATS = 4
"""Without the repeats, the large source of film reviews would decide what every word means."""

_ENRICHED_DIMENSIONS = 128
_NETWORK_WEIGHT = 1.3
"""The length of a word's network vector, beside a Word2Vec vector of length 1."""
# In choosing the main axes, a word counts by its frequency, within these bounds.
_FREQUENCY_CAP = 1e-3
_FREQUENCY_FLOOR = 2e-5


class WordTable(NamedTuple):
    """Word vectors in floating point, and each word's row among them. The commonest come first."""

    rows: dict[str, int]
    vectors: Floats


def train_word2vec(
    sources: Sources, left_out: Collection[str], epochs: int, seed: int
) -> WordTable:
    """Train skip-gram vectors on the stems of all the sources, except the stems in `left_out`."""
    lines = []
    for sentences in sources:
        is_small = len(sentences) <= _SMALL_SOURCE_SENTENCES
        stem_lists = [[stem for stem in each.stems if stem not in left_out] for each in sentences]
        lines += stem_lists * (_SMALL_SOURCE_REPEATS if is_small else 1)
    random.Random(seed).shuffle(lines)
    model = Word2Vec(
        lines,
        vector_size=96,
        sg=1,
        window=8,
        min_count=8,
        sample=1e-4,
        negative=8,
        epochs=epochs,
        seed=seed,
        workers=1,  # with more, no two runs would agree
    )
    return WordTable(dict(model.wv.key_to_index), model.wv.vectors)


def usual_forms(sources: Sources, dictionary: Iterable[str]) -> dict[str, str]:
    """Return the commonest way to type each stem as a word: 어울리는 for 어울리.

    The dictionary's words count too, whether or not the sources use them.
    """
    word_counts: Counter[str] = Counter()
    for sentences in sources:
        for sentence in sentences:
            word_counts.update(word.strip(".,!?\"'") for word in sentence.text.split())
    repeated = [word for word, count in word_counts.most_common() if count > 1]
    forms: dict[str, str] = {}
    for word in filter(str.isalpha, [*repeated, *dictionary]):
        stems = list(analyze(word).stems)
        if len(stems) == 1:
            forms.setdefault(stems[0], word)
    return forms


def enrich(
    trained: WordTable,
    forms: Mapping[str, str],
    left_out: Collection[str],
    sample: list[Sentence],
    encode: Callable[[list[str]], Floats],
) -> WordTable:
    """Set each word's network vector beside its own, and keep the main axes of the two.

    That gives everyday senses to words seen only in film reviews or Ubuntu support, and vectors
    to English words too rare for Word2Vec. A vector is shorter the more sentences have its word.
    """
    english = [stem for stem in forms if stem.isascii()]
    added = [stem for stem in english if stem not in trained.rows and stem not in left_out]
    rows = row_numbers([*trained.rows, *added])

    by_word2vec = np.zeros((len(rows), trained.vectors.shape[1]), np.float32)
    by_word2vec[: len(trained.rows)] = unit(trained.vectors)
    by_network = encode([forms.get(stem, stem) for stem in rows])
    is_korean = np.array([korean_share(stem) > 0 for stem in rows])
    for is_in_language in (is_korean, ~is_korean):
        is_trained = is_in_language & by_word2vec.any(axis=1)
        by_word2vec[is_trained] = _centred(by_word2vec[is_trained])
        by_network[is_in_language] = _centred(by_network[is_in_language])

    joined = np.hstack([by_word2vec, _NETWORK_WEIGHT * by_network])
    frequencies = _frequencies(rows, sample)
    directions = unit(joined @ _main_axes(joined, frequencies))
    return WordTable(rows, np.asarray(directions * sif_weights(frequencies)[:, None], np.float32))


def _centred(vectors: Floats) -> Floats:
    return unit(vectors - vectors.mean(axis=0))


def _main_axes(vectors: Floats, frequencies: Floats) -> Floats:
    """Return, as columns, the principal axes of the vectors weighted by frequency."""
    importance = np.minimum(frequencies, _FREQUENCY_CAP) + _FREQUENCY_FLOOR
    weighted = vectors * np.sqrt(importance)[:, None]
    _, narrowest_first = np.linalg.eigh(weighted.T @ weighted)
    return np.asarray(narrowest_first[:, -_ENRICHED_DIMENSIONS:])


def _frequencies(rows: Mapping[str, int], sample: list[Sentence]) -> Floats:
    """Return the share of sentences with each stem, in the language that uses it most."""
    frequency = np.zeros(len(rows))
    for sentences in by_language(sample):
        used_rows = []
        for sentence in sentences:
            used_rows += [rows[stem] for stem in sentence.stems if stem in rows]
        counts = np.bincount(used_rows, minlength=len(rows))
        frequency = np.maximum(frequency, counts / len(sentences))
    return frequency.astype(np.float32)
