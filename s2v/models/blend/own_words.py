"""Add the words that `s2v train` learned to a blend's own.

A word that the blend knows keeps its vector, which was learned from far more text. So a text with
no new word is encoded exactly as before.
"""

import numpy as np

from s2v.models.blend.words import WordsEncoder, WordVectors
from s2v.models.vectors import Floats, row_numbers, unit


def new_words(known: WordVectors, own: WordVectors) -> list[str]:
    """Return the own words that `known` lacks, commonest first."""
    return [word for word in own.rows if word not in known.rows]


def with_new_words(encoder: WordsEncoder, own: WordVectors) -> WordsEncoder:
    """Return an encoder that also has a vector for each of the own words that it lacked."""
    known = encoder.words
    words = new_words(known, own)
    # A vector's length is its word's weight. An own word's is 1 if it is rare, and less if not.
    usual_length = np.median(np.linalg.norm(known.vectors, axis=1) * known.scales)
    vectors = own.vectors_of(words) @ _rotation(own, known) * usual_length
    added = WordVectors.quantize(row_numbers(words), vectors.astype(np.float32))
    joined = WordVectors(
        rows=row_numbers([*known.rows, *words]),
        vectors=np.vstack([known.vectors, added.vectors]),
        scales=np.concatenate([known.scales, added.scales]),
    )
    return WordsEncoder(joined, encoder.whitening)


def _rotation(source: WordVectors, target: WordVectors) -> Floats:
    """Return the rotation that best lines up the words that both tables have.

    This is orthogonal Procrustes. It keeps the angles between the source's words, so they stay
    useful in a language of which the target knows nothing.
    """
    shared = [word for word in source.rows if word in target.rows]
    covariance = unit(source.vectors_of(shared)).T @ target.vectors_of(shared)
    left, _, right = np.linalg.svd(covariance, full_matrices=False)
    return np.asarray(left @ right, np.float32)
