"""Decide whether to offer an earlier answer. A wrong one is worse than none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from s2v.answers.asking import act_of
from s2v.answers.near_misses import Terms, near_miss, terms_of
from s2v.models.vectors import Floats
from s2v.records.conversation import ASKING, Act

CANDIDATES, LEAST_SCORE = 30, 0.3
"""How many of the nearest known questions the decision needs, and how near."""
_SURE, _ALSO = 0.62, 0.75
_RIVAL_FROM = 0.55
_SUPPORT = (1.0, 0.6)
"""What the second and third questions with the same answer add, for their lead over any rival."""
_MAY_ASK = (*ASKING, Act.INSTRUCTS)
_TIE = 0.001
"""Questions about C# and C++ may have one vector, and scores that differ only by rounding."""
_SAME_QUESTION, _SAME_ANSWER = 0.88, 0.55


@dataclass(frozen=True, eq=False)
class Candidate:
    answer_id: int
    question: str
    score: float
    question_vector: Floats
    answer_vector: Floats | None = None
    merit: tuple[float, ...] = ()
    """Of answers that are equally apt, the one with the most comes first."""

    @cached_property
    def terms(self) -> Terms:
        return terms_of(self.question)


def may_ask(text: str) -> bool:
    """Whether a message in a channel is worth looking up at all."""
    return act_of(text) in _MAY_ASK and bool(terms_of(text).content)


def decide(text: str, candidates: Sequence[Candidate], *, is_post: bool = False) -> list[Candidate]:
    """Return the answers to offer, best first, or none. A forum post asks, whatever its form.

    The nearest question must be near, and well ahead of the nearest with a different answer.
    Other questions with the same answer make up for some distance.
    """
    asked, act = terms_of(text), Act.ASKS if is_post else act_of(text)
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)[:CANDIDATES]
    if not asked.content or act not in _MAY_ASK:
        return []
    apt = [c for c in ranked if c.terms.content and not near_miss(asked, c.terms)]
    if not apt:
        return []
    best = apt[0]
    agreeing = {c.answer_id for c in apt if c.score >= _RIVAL_FROM and _agree(best, c)}
    agreeing.add(best.answer_id)
    allies = [c for c in ranked if c.answer_id in agreeing]
    # "Restart it" is usually advice. It asks only where staff listed such a line as a question.
    if act == Act.INSTRUCTS and all(act_of(c.question) != Act.INSTRUCTS for c in allies):
        return []
    rival = max(
        (c.score for c in ranked if c.answer_id not in agreeing and _vies(c, apt)), default=0
    )
    # Several answers to one asking are no more evidence than one.
    others = {c.question: c.score for c in allies if c.question != best.question}.values()
    support = zip(_SUPPORT, others, strict=False)
    confidence = best.score - max(rival - _RIVAL_FROM, 0)
    confidence += sum(weight * max(s - max(rival, LEAST_SCORE), 0) for weight, s in support)
    if confidence < _SURE:
        return []

    def rank(c: Candidate) -> tuple[object, ...]:
        return c.answer_id in agreeing, c.score > best.score - 0.1, c.merit, c.score

    worthy = (c for c in reversed(apt) if c.answer_id in agreeing or c.score >= _ALSO)
    return sorted({c.answer_id: c for c in worthy}.values(), key=rank, reverse=True)


def _vies(candidate: Candidate, apt: Sequence[Candidate]) -> bool:
    """A near miss of the question is no rival, unless it is the nearer."""
    return candidate in apt or candidate.score > apt[0].score + _TIE


def _agree(a: Candidate, b: Candidate) -> bool:
    """Whether two answers are to one question, or say the same: a weekly question has many."""
    first, second = a.answer_vector, b.answer_vector
    if first is not None and second is not None and first @ second >= _SAME_ANSWER:
        return True
    is_close = a.question_vector @ b.question_vector >= _SAME_QUESTION
    return bool(is_close) and not near_miss(a.terms, b.terms)
