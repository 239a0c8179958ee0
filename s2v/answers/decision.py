"""Decide whether to offer an earlier answer. A wrong one is worse than none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from s2v.answers.asking import act_of
from s2v.answers.near_misses import near_miss
from s2v.answers.question_terms import Terms, terms_of
from s2v.models.vectors import Floats
from s2v.records.conversation import ASKING, Act
from s2v.search.score_scale import signed_power

CANDIDATES = 30
"""How many of the nearest known questions the decision needs."""
LEAST_SCORE = 0.3
"""A known question that scores less has no bearing on the decision."""

_MIN_CONFIDENCE = 0.62
_RELEVANT_SCORE = 0.55
"""From this score, another question counts for the best answer or against it."""
_SUPPORT_WEIGHTS = (1.0, 0.6)
"""What the second and third questions with the same answer add, for their lead over any rival."""
_MIN_ALTERNATIVE_SCORE = 0.75
"""From this score, a different answer is offered after the best."""
_EQUALLY_APT_MARGIN = 0.1
"""Answers that score this close to the best are ordered by their merit."""
_ROUNDING_MARGIN = 0.001
"""Questions about C# and C++ may have one vector, and scores that differ only by rounding."""
_SAME_QUESTION_SCORE = 0.88
_SAME_ANSWER_SCORE = 0.55

_ACTS_THAT_MAY_ASK = (*ASKING, Act.INSTRUCTS)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A known question that is near the one asked, with one of its answers."""

    answer_id: int
    question: str
    score: float
    question_vector: Floats
    answer_vector: Floats | None = None
    merit: tuple[float, ...] = ()
    """Of answers that are equally apt, the one with the most comes first."""
    cosine_power: float = 1
    """What makes a score of a cosine between these vectors."""

    @cached_property
    def terms(self) -> Terms:
        return terms_of(self.question)


class _Rank(NamedTuple):
    """What offered answers are ordered by, the weightiest first."""

    agrees_with_best: bool
    is_as_apt_as_best: bool
    merit: tuple[float, ...]
    score: float


def may_ask(text: str) -> bool:
    """Whether a message in a channel is worth looking up at all."""
    return act_of(text) in _ACTS_THAT_MAY_ASK and bool(terms_of(text).content)


def decide(text: str, candidates: Sequence[Candidate], *, is_post: bool = False) -> list[Candidate]:
    """Return the answers to offer, best first, or none. A forum post asks, whatever its form.

    The nearest question must be near, and well ahead of the nearest with a different answer.
    Other questions with the same answer make up for some distance.
    """
    asked = terms_of(text)
    act = Act.ASKS if is_post else act_of(text)
    if not asked.content or act not in _ACTS_THAT_MAY_ASK:
        return []

    nearest = sorted(candidates, key=lambda candidate: -candidate.score)[:CANDIDATES]
    apt = [candidate for candidate in nearest if _is_apt(candidate, asked)]
    if not apt:
        return []
    best = apt[0]
    agreeing_ids = _agreeing_answer_ids(best, apt)
    allies = [candidate for candidate in nearest if candidate.answer_id in agreeing_ids]
    dissenters = [candidate for candidate in nearest if candidate.answer_id not in agreeing_ids]

    # "Restart it" is usually advice. It asks only where staff listed such a line as a question.
    if act == Act.INSTRUCTS and all(act_of(ally.question) != Act.INSTRUCTS for ally in allies):
        return []
    rival_scores = [dissenter.score for dissenter in dissenters if _is_rival(dissenter, apt)]
    if _confidence(best, allies, max(rival_scores, default=0)) < _MIN_CONFIDENCE:
        return []
    return _offers(apt, agreeing_ids)


def _is_apt(candidate: Candidate, asked: Terms) -> bool:
    """Whether a known question is about something, and is no near miss of the one asked."""
    return bool(candidate.terms.content) and not near_miss(asked, candidate.terms)


def _agreeing_answer_ids(best: Candidate, apt: Sequence[Candidate]) -> set[int]:
    """Return the best answer and those that amount to it. A question asked weekly has many."""
    answer_ids = {best.answer_id}
    for candidate in apt:
        if candidate.score >= _RELEVANT_SCORE and _agree(best, candidate):
            answer_ids.add(candidate.answer_id)
    return answer_ids


def _agree(one: Candidate, other: Candidate) -> bool:
    """Whether two answers say the same, or are to the same question."""
    if one.answer_vector is not None and other.answer_vector is not None:
        answer_score = signed_power(one.answer_vector @ other.answer_vector, one.cosine_power)
        if answer_score >= _SAME_ANSWER_SCORE:
            return True
    question_score = signed_power(one.question_vector @ other.question_vector, one.cosine_power)
    return bool(question_score >= _SAME_QUESTION_SCORE) and not near_miss(one.terms, other.terms)


def _is_rival(dissenter: Candidate, apt: Sequence[Candidate]) -> bool:
    """Whether a different answer casts doubt on the best. A near miss does only if it is nearer."""
    best = apt[0]
    return dissenter in apt or dissenter.score > best.score + _ROUNDING_MARGIN


def _confidence(best: Candidate, allies: Sequence[Candidate], rival_score: float) -> float:
    """Return the best score, lowered for the nearest rival and raised for the next allies."""
    penalty = max(rival_score - _RELEVANT_SCORE, 0)
    # Several answers to one asking are no more evidence than one, so each question counts once.
    ally_scores = {ally.question: ally.score for ally in allies if ally.question != best.question}
    baseline = max(rival_score, LEAST_SCORE)
    support = 0.0
    for weight, score in zip(_SUPPORT_WEIGHTS, ally_scores.values(), strict=False):
        support += weight * max(score - baseline, 0)
    return best.score - penalty + support


def _offers(apt: Sequence[Candidate], agreeing_ids: Collection[int]) -> list[Candidate]:
    """Return each answer that is worth offering, by its nearest question, best first."""
    best = apt[0]
    by_answer_id = {}
    # Farthest first, so that an answer's nearest question replaces its others.
    for candidate in reversed(apt):
        if candidate.answer_id in agreeing_ids or candidate.score >= _MIN_ALTERNATIVE_SCORE:
            by_answer_id[candidate.answer_id] = candidate

    def rank(candidate: Candidate) -> _Rank:
        return _Rank(
            agrees_with_best=candidate.answer_id in agreeing_ids,
            is_as_apt_as_best=candidate.score > best.score - _EQUALLY_APT_MARGIN,
            merit=candidate.merit,
            score=candidate.score,
        )

    return sorted(by_answer_id.values(), key=rank, reverse=True)
