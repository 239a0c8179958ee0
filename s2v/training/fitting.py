"""Fit the word vectors, the rarity of spellings, and the transformer's calibration."""

import random
from collections.abc import Collection

import numpy as np
from gensim.models import Word2Vec

from s2v.encoders import spelling
from s2v.encoders.meaning import Calibration, as_written
from s2v.encoders.transformer import Transformer
from s2v.encoders.whitening import Whitening
from s2v.encoders.words import WordsEncoder, WordVectors
from s2v.text.tokens import Sentence
from s2v.training.corpus import Sources
from s2v.vectors import unit

_SMALL_SOURCE = 20_000
_SIF = 0.02


def fit_words(sources: Sources, left_out: Collection[str], epochs: int) -> WordsEncoder:
    # Small sources are repeated, or film reviews would decide what every word means.
    lines = [
        [stem for stem in sentence.stems if stem not in left_out]
        for sentences in sources.values()
        for sentence in sentences * (4 if len(sentences) <= _SMALL_SOURCE else 1)
    ]
    random.Random(0).shuffle(lines)
    trained = Word2Vec(
        lines, vector_size=96, sg=1, window=8, min_count=9, sample=1e-4, negative=8, epochs=epochs
    ).wv
    rows: dict[str, int] = dict(trained.key_to_index)

    frequency = np.zeros(len(rows))
    for sentences in _by_language(sources, _SMALL_SOURCE):
        uses = [rows[stem] for sentence in sentences for stem in sentence.stems if stem in rows]
        frequency = np.maximum(frequency, np.bincount(uses, minlength=len(rows)) / len(sentences))
    peaks = np.abs(trained.vectors).max(axis=1, keepdims=True)
    vectors = np.rint(trained.vectors / peaks * 127).astype(np.int8)
    scales = _SIF / (_SIF + frequency) / np.linalg.norm(vectors, axis=1)
    words = WordVectors(rows, vectors, scales.astype(np.float32))

    means = words.average(_sample(sources, 3000))
    return WordsEncoder(words, Whitening.fit(means[means.any(axis=1)], damping=0.05))


def fit_spelling(sources: Sources) -> spelling.SpellingEncoder:
    frequency = np.full(spelling.RARITY_BUCKETS, np.exp(-spelling.MAX_RARITY))
    for sentences in _by_language(sources, _SMALL_SOURCE):
        buckets = np.concatenate([family.buckets for family in spelling.features(sentences)])
        counts = np.bincount(buckets, minlength=spelling.RARITY_BUCKETS)
        frequency = np.maximum(frequency, counts / (len(sentences) + 1))
    rarity = np.maximum(-np.log(frequency) * spelling.RARITY_STEPS, 1)
    return spelling.SpellingEncoder(np.rint(rarity).astype(np.uint8))


def fit_calibration(sources: Sources, transformer: Transformer) -> Calibration:
    korean, other = (
        unit(transformer.encode([as_written(sentence) for sentence in sentences]))
        for sentences in _by_language(sources, 2500)
    )
    # The collapse is the densest spot: move to the mean of the nearest tenth until it settles.
    collapse = korean.mean(axis=0)
    for _ in range(20):
        collapse = unit(korean[np.argsort(-korean @ collapse)[: len(korean) // 10]].mean(axis=0))
    # The transformer already spreads English well, and strong whitening costs accuracy there.
    return Calibration(Whitening.fit(korean, 0.05), Whitening.fit(other, 10), collapse)


def _sample(sources: Sources, most_of_each: int) -> list[Sentence]:
    choose = random.Random(0).sample
    return [s for rows in sources.values() for s in choose(rows, min(len(rows), most_of_each))]


def _by_language(sources: Sources, most_of_each: int) -> list[list[Sentence]]:
    """Split a sample into Korean and the rest, so that neither makes the other's words rare."""
    sample = _sample(sources, most_of_each)
    groups = [[s for s in sample if s.korean > 0.5], [s for s in sample if s.korean <= 0.5]]
    return [group for group in groups if group]
