"""Fit the bundled word vectors: Word2Vec, joined by what the transformer makes of each word."""

import random
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from gensim.models import Word2Vec

from s2v.models.blend.meaning import as_written
from s2v.models.blend.whitening import Whitening
from s2v.models.blend.words import WordsEncoder
from s2v.models.transformer.int8 import Transformer
from s2v.models.vectors import Floats, unit
from s2v.text.tokens import analyze, korean_share
from s2v.training.corpus import SMALL_SOURCE, Sources, by_language, sample

_SIF = 0.03
_ENRICHED_DIMENSIONS = 128


class Table(NamedTuple):
    rows: dict[str, int]
    vectors: Floats


def train_word2vec(sources: Sources, left_out: Collection[str], epochs: int) -> Table:
    # Small sources are repeated, or film reviews would decide what every word means.
    lines = [
        [stem for stem in sentence.stems if stem not in left_out]
        for sentences in sources.values()
        for sentence in sentences * (4 if len(sentences) <= SMALL_SOURCE else 1)
    ]
    random.Random(0).shuffle(lines)
    trained = Word2Vec(
        lines, vector_size=96, sg=1, window=8, min_count=9, sample=1e-4, negative=8, epochs=epochs
    ).wv
    return Table(dict(trained.key_to_index), trained.vectors)


def enrich(
    trained: Table, sources: Sources, left_out: Collection[str], transformer: Transformer
) -> Table:
    """Set each word's transformer vector beside its own, and keep the main axes of the two.

    That gives everyday senses to words seen only in film reviews or Ubuntu support, and vectors
    to English words too rare for Word2Vec.
    """
    forms = _usual_forms(sources)
    rare = [s for s in forms if s.isascii() and s.isalpha() and s not in left_out]
    rows = {stem: row for row, stem in enumerate(dict.fromkeys([*trained.rows, *rare]))}
    own = np.zeros((len(rows), trained.vectors.shape[1]), np.float32)
    own[: len(trained.rows)] = unit(trained.vectors)
    read = unit(transformer.encode([as_written(analyze(forms.get(s, s))) for s in rows]))
    korean = np.array([korean_share(stem) > 0 for stem in rows])
    for language, damping, weight in [(korean, 0.5, 1.0), (~korean, 5, 1.3)]:
        known = language & own.any(axis=1)
        own[known] = unit(own[known] - own[known].mean(axis=0))
        read[language] = weight * Whitening.fit(read[language], damping).apply(read[language])
    both = np.hstack([own, read])
    weighted = both * np.sqrt(np.minimum(_frequencies(rows, sources), 1e-3) + 2e-5)[:, None]
    axes = np.linalg.eigh(weighted.T @ weighted)[1][:, -_ENRICHED_DIMENSIONS:]
    return Table(rows, unit(both @ axes))


def with_sif_weights(table: Table, sources: Sources) -> Table:
    """Make a word's vector shorter the more sentences have it."""
    weights = _SIF / (_SIF + _frequencies(table.rows, sources))
    return Table(table.rows, unit(table.vectors) * weights[:, None])


def fit_words(table: Table, sources: Sources) -> WordsEncoder:
    return WordsEncoder.fit(table.rows, table.vectors, sample(sources, 3000))


def _frequencies(rows: Mapping[str, int], sources: Sources) -> Floats:
    """Return the share of sentences with each stem, in the language that uses it most."""
    frequency = np.zeros(len(rows))
    for sentences in by_language(sources, SMALL_SOURCE):
        uses = [rows[stem] for sentence in sentences for stem in sentence.stems if stem in rows]
        frequency = np.maximum(frequency, np.bincount(uses, minlength=len(rows)) / len(sentences))
    return frequency.astype(np.float32)


def _usual_forms(sources: Sources) -> dict[str, str]:
    """Return the commonest way to type each stem as a word: 어울리는 for 어울리."""
    typed = Counter(
        word.strip(".,!?\"'") for rows in sources.values() for s in rows for word in s.text.split()
    )
    forms: dict[str, str] = {}
    for word, count in typed.most_common():
        if count > 1 and word.isalpha() and len(stems := analyze(word).stems) == 1:
            forms.setdefault(next(iter(stems)), word)
    return forms
