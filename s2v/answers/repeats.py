"""Judge whether a new question repeats a known one, from their score and their unmatched words."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from s2v.answers import word_matching
from s2v.answers.conversation.cues import ANSWER_MODELS
from s2v.answers.question_terms import Terms
from s2v.models.perceptron import Perceptron
from s2v.models.vectors import EPSILON, Floats

REPEATS_FILE = "repeats.npz"
_LEAST_MATCH = 0.65


class Comparison(NamedTuple):
    """A new question beside a known one. Both have content words."""

    asked: Terms
    known: Terms
    answer: Terms
    score: float
    """On the common scale."""
    is_notice: bool = False
    """What is known is no question, but a statement that may answer one."""


def log_odds(comparisons: Sequence[Comparison]) -> list[float]:
    """Return for each comparison the log odds that the known answer serves the new question."""
    if not comparisons:
        return []
    features = np.array([features_of(each) for each in comparisons], np.float32)
    return list(_network().logits(features)[:, 0].tolist())


def features_of(comparison: Comparison) -> list[float]:
    asked, known, answer, score, is_notice = comparison
    asked_matches = word_matching.matches(asked, known)
    with_answer = np.maximum(asked_matches, word_matching.matches(asked, answer))
    asked_gaps = _gaps(asked, asked_matches)
    known_gaps = _gaps(known, word_matching.matches(known, asked))
    return [
        score,
        is_notice,
        *asked_gaps,
        *known_gaps,
        *_gaps(asked, with_answer),
        min(asked_gaps.largest_noun, known_gaps.largest_noun),
        min(asked_gaps.largest, known_gaps.largest),
        min(asked_gaps.unmatched, known_gaps.unmatched),
        max(asked_gaps.unmatched, known_gaps.unmatched),
        max(asked_gaps.worst_match, known_gaps.worst_match),
        math.log1p(len(asked.words - known.words)),
        math.log1p(len(known.words - asked.words)),
        _shared_spelling(asked.unspaced, known.unspaced),
        math.log(len(asked.content)),
        math.log(len(known.content)),
        len(asked.words & known.words) / len(asked.words | known.words),
        bool(asked.numbers - known.numbers - answer.numbers),
        bool(known.numbers - asked.numbers),
        bool(asked.numbers & known.numbers),
        bool(asked.error_codes & (known.error_codes | known.numbers)),
        bool(asked.sought & known.sought),
        bool(asked.sought - known.sought),
        bool(known.sought - asked.sought),
        bool(asked.negated) != bool(known.negated),
        asked.is_korean,
    ]


class _Gaps(NamedTuple):
    """What a question says and the other doesn't: each word's weight, times how unmatched it is."""

    share: float
    total: float
    largest: float
    largest_noun: float
    largest_name: float
    worst_match: float
    unmatched: float
    """The log of how many words are."""
    matched: float
    """The weight of what is matched."""


def _gaps(terms: Terms, matches: Floats) -> _Gaps:
    words = terms.content[: word_matching.MOST_WORDS]
    weights = word_matching.weights(terms)
    gaps = weights * (1 - matches)
    return _Gaps(
        share=gaps.sum() / (weights.sum() + EPSILON),
        total=math.log1p(gaps.sum()),
        largest=gaps.max(),
        largest_noun=gaps[[word in terms.nouns for word in words]].max(initial=0),
        largest_name=gaps[[word in terms.names for word in words]].max(initial=0),
        worst_match=matches.min(),
        unmatched=math.log1p((matches < _LEAST_MATCH).sum()),
        matched=math.log1p(weights @ matches),
    )


def _shared_spelling(one: str, other: str) -> float:
    """Return the share of their pairs of letters that two texts have in common.

    The more alike they are spelled, the less a high score says.
    """
    pairs, other_pairs = set(pairwise(one)), set(pairwise(other))
    return len(pairs & other_pairs) / max(len(pairs | other_pairs), 1)


@cache
def _network() -> Perceptron:
    return Perceptron.load(ANSWER_MODELS / REPEATS_FILE)
