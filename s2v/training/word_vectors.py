"""Fit the bundled word vectors: Word2Vec, joined by what the transformer makes of each word."""

import random
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from gensim.models import Word2Vec
from numpy.typing import NDArray

from s2v.models.blend.meaning import as_written
from s2v.models.blend.whitening import Whitening
from s2v.models.blend.words import WordsEncoder
from s2v.models.transformer.int8 import Int8Transformer
from s2v.models.vectors import Floats, row_numbers, unit
from s2v.text.tokens import analyze, korean_share
from s2v.training.corpus import SMALL_SOURCE_SENTENCES, Sources, by_language, sample
from s2v.training.sif import sif_weights

_SMALL_SOURCE_REPEATS = 4
"""Without the repeats, the large source of film reviews would decide what every word means."""
_WHITENING_SENTENCES_PER_SOURCE = 3000

_ENRICHED_DIMENSIONS = 128
# In choosing the main axes, a word counts by its frequency, within these bounds.
_FREQUENCY_CAP = 1e-3
_FREQUENCY_FLOOR = 2e-5


class WordTable(NamedTuple):
    """Word vectors in floating point, and each word's row among them."""

    rows: dict[str, int]
    vectors: Floats


class _Language(NamedTuple):
    """One language's words, and how their transformer vectors are whitened and weighted."""

    has_word: NDArray[np.bool_]
    damping: float
    weight: float


def train_word2vec(sources: Sources, left_out: Collection[str], epochs: int) -> WordTable:
    """Train skip-gram vectors on the stems of all the sources, except the stems in `left_out`."""
    lines = []
    for sentences in sources.values():
        is_small = len(sentences) <= SMALL_SOURCE_SENTENCES
        repeats = _SMALL_SOURCE_REPEATS if is_small else 1
        for sentence in sentences * repeats:
            lines.append([stem for stem in sentence.stems if stem not in left_out])
    random.Random(0).shuffle(lines)
    model = Word2Vec(
        lines,
        vector_size=96,
        sg=1,
        window=8,
        min_count=9,
        sample=1e-4,
        negative=8,
        epochs=epochs,
    )
    return WordTable(dict(model.wv.key_to_index), model.wv.vectors)


def enrich(
    trained: WordTable, sources: Sources, left_out: Collection[str], transformer: Int8Transformer
) -> WordTable:
    """Set each word's transformer vector beside its own, and keep the main axes of the two.

    That gives everyday senses to words seen only in film reviews or Ubuntu support, and vectors
    to English words too rare for Word2Vec.
    """
    forms = _usual_forms(sources)
    english = [stem for stem in forms if stem.isascii() and stem.isalpha()]
    added = [stem for stem in english if stem not in trained.rows and stem not in left_out]
    rows = row_numbers([*trained.rows, *added])

    by_word2vec = np.zeros((len(rows), trained.vectors.shape[1]), np.float32)
    by_word2vec[: len(trained.rows)] = unit(trained.vectors)
    written = [as_written(analyze(forms.get(stem, stem))) for stem in rows]
    by_transformer = unit(transformer.encode(written))

    is_korean = np.array([korean_share(stem) > 0 for stem in rows])
    korean = _Language(is_korean, damping=0.5, weight=1.0)
    other = _Language(~is_korean, damping=5, weight=1.3)
    for language in (korean, other):
        is_trained = language.has_word & by_word2vec.any(axis=1)
        learned = by_word2vec[is_trained]
        by_word2vec[is_trained] = unit(learned - learned.mean(axis=0))
        raw = by_transformer[language.has_word]
        whitened = Whitening.fit(raw, language.damping).apply(raw)
        by_transformer[language.has_word] = language.weight * whitened

    joined = np.hstack([by_word2vec, by_transformer])
    axes = _main_axes(joined, _frequencies(rows, sources))
    return WordTable(rows, unit(joined @ axes))


def with_sif_weights(table: WordTable, sources: Sources) -> WordTable:
    """Make a word's vector shorter the more sentences have it."""
    weights = sif_weights(_frequencies(table.rows, sources))
    return WordTable(table.rows, unit(table.vectors) * weights[:, None])


def fit_words(table: WordTable, sources: Sources) -> WordsEncoder:
    """Make the words part of a blend from weighted vectors."""
    sentences = sample(sources, _WHITENING_SENTENCES_PER_SOURCE)
    return WordsEncoder.fit(table.rows, table.vectors, sentences)


def _main_axes(vectors: Floats, frequencies: Floats) -> Floats:
    """Return, as columns, the principal axes of the vectors weighted by frequency."""
    importance = np.minimum(frequencies, _FREQUENCY_CAP) + _FREQUENCY_FLOOR
    weighted = vectors * np.sqrt(importance)[:, None]
    _, narrowest_first = np.linalg.eigh(weighted.T @ weighted)
    return np.asarray(narrowest_first[:, -_ENRICHED_DIMENSIONS:])


def _frequencies(rows: Mapping[str, int], sources: Sources) -> Floats:
    """Return the share of sentences with each stem, in the language that uses it most."""
    frequency = np.zeros(len(rows))
    for sentences in by_language(sources, SMALL_SOURCE_SENTENCES):
        used_rows = []
        for sentence in sentences:
            used_rows += [rows[stem] for stem in sentence.stems if stem in rows]
        counts = np.bincount(used_rows, minlength=len(rows))
        frequency = np.maximum(frequency, counts / len(sentences))
    return frequency.astype(np.float32)


def _usual_forms(sources: Sources) -> dict[str, str]:
    """Return the commonest way to type each stem as a word: 어울리는 for 어울리."""
    word_counts: Counter[str] = Counter()
    for sentences in sources.values():
        for sentence in sentences:
            word_counts.update(word.strip(".,!?\"'") for word in sentence.text.split())
    forms: dict[str, str] = {}
    for word, count in word_counts.most_common():
        if count > 1 and word.isalpha():
            stems = list(analyze(word).stems)
            if len(stems) == 1:
                forms.setdefault(stems[0], word)
    return forms
