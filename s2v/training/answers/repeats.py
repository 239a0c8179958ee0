"""Train the network that tells a repeated question from one that only looks like it."""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from s2v.answers.decision import LEAST_SCORE
from s2v.answers.near_misses import near_miss
from s2v.answers.question_terms import terms_of
from s2v.answers.repeats import Comparison, features_of
from s2v.models.perceptron import Perceptron
from s2v.models.sentence2vec import Sentence2Vec
from s2v.search.score_scale import scale_for, signed_power
from s2v.training.data_sets import DataSet, Kind
from s2v.training.examples import matches_in
from s2v.training.small_models import Schedule, fit_perceptron

SCHEDULE = Schedule(widths=(48, 1), epochs=12, weight_decay=0.3, dropout=0.2)

_REPEATS = ("close", "loose")
_NEAR_MISSES = ("swapped", "related")
_MOST_GROUPS = 1500


class Example(NamedTuple):
    """A comparison that no exact check settles."""

    comparison: Comparison
    is_repeat: bool


class _Pair(NamedTuple):
    """Two texts to compare."""

    asked: str
    known: str
    is_repeat: bool
    answer: str = ""
    is_notice: bool = False


def examples_in(data_set: DataSet, model: Sentence2Vec) -> Iterator[Example]:
    """Yield a set's comparisons that are near enough for the bot to weigh."""
    pairs = _pairs_in(data_set, model)
    terms = cache(terms_of)
    scale = scale_for(model)
    texts = list({text: None for pair in pairs for text in (pair.asked, pair.known)})
    vectors = dict(zip(texts, model.encode(texts), strict=True))
    for pair in pairs:
        cosine = vectors[pair.asked] @ vectors[pair.known]
        score = float(signed_power(cosine, scale.power_for(pair.asked)))
        asked, known = terms(pair.asked), terms(pair.known)
        if score < LEAST_SCORE or not asked.content or not known.content:
            continue
        if not near_miss(asked, known, is_notice=pair.is_notice):
            comparison = Comparison(asked, known, terms(pair.answer), score, pair.is_notice)
            yield Example(comparison, pair.is_repeat)


def _pairs_in(data_set: DataSet, model: Sentence2Vec) -> list[_Pair]:
    rows = data_set.records
    match data_set.declared.kind:
        case Kind.REPEATS:
            pairs = []
            for asked, known, is_repeat in _column_pairs():
                answer = "notice" if known == "notice" else "answer"
                own = [
                    _Pair(row[asked], row[known], is_repeat, row[answer], known == "notice")
                    for row in rows
                ]
                pairs += _with_nearest_other(own, model) if is_repeat else own
            return pairs
        case Kind.REWORDINGS:
            repeats = [_Pair(row["casual"], row["formal"], True, row["answer"]) for row in rows]
            near_misses = [
                _Pair(
                    row["near_miss"],
                    row["formal" if number % 2 else "casual"],
                    False,
                    row["answer"],
                )
                for number, row in enumerate(rows)
            ]
            return repeats + near_misses
        case Kind.GROUPS:
            rng = random.Random(0)
            [groups] = matches_in(data_set)
            drawn = [
                _Pair(*group.draw_pair(rng), is_repeat=True) for group in groups[:_MOST_GROUPS]
            ]
            return _with_nearest_other(drawn, model)
    return []


def _with_nearest_other(repeats: Sequence[_Pair], model: Sentence2Vec) -> list[_Pair]:
    """Set each question against the nearest known one of another row too."""
    cosines = (
        model.encode(pair.asked for pair in repeats)
        @ model.encode(pair.known for pair in repeats).T
    )
    np.fill_diagonal(cosines, -1)
    others = [
        repeats[other]._replace(asked=pair.asked, is_repeat=False)
        for pair, other in zip(repeats, cosines.argmax(axis=1), strict=True)
    ]
    return [*repeats, *others]


def fit_repeats(examples: Sequence[Example], schedule: Schedule = SCHEDULE) -> Perceptron:
    features = np.array([features_of(each.comparison) for each in examples], np.float32)
    targets = np.array([each.is_repeat for each in examples], np.float32)
    return fit_perceptron(features, targets, _binary_loss, schedule)


def _column_pairs() -> Iterator[tuple[str, str, bool]]:
    """Yield the column that is asked, the one that is known, and whether they ask the same."""
    for column in (*_REPEATS, *_NEAR_MISSES):
        yield column, "known", column in _REPEATS
        yield column, "notice", column in _REPEATS
    yield "known", "notice", True
    yield "known", "loose", True
    for column in _NEAR_MISSES:
        yield column, "loose", False


def _binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits[:, 0], targets)
