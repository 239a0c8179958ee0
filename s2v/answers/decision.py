"""Decide whether to offer an earlier answer. A wrong one is worse than none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from s2v.answers.asking import act_of
from s2v.answers.conversation.cues import cues_of
from s2v.answers.near_misses import near_miss
from s2v.answers.question_terms import terms_of
from s2v.answers.repeats import Comparison, log_odds
from s2v.isolation import isolated
from s2v.models.vectors import Floats
from s2v.records.conversation import ASKING, ASKING_ROLES, Act, Role
from s2v.search.score_scale import signed_power

CANDIDATES = 30
"""How many of the nearest known questions the decision needs."""
LEAST_SCORE = 0.3
"""A known question that scores less has no bearing on the decision."""

# A candidate's aptness is its score, plus this much of the log odds that it is a repeat.
_ODDS_FOR_WEIGHT = 0.1
_ODDS_AGAINST_WEIGHT = 0.15
_SAME_WORDS_ODDS = 3.0
_MIN_CONFIDENCE = 0.66
_MIN_CONFIDENCE_FOR_STATEMENT = 0.55
"""A question and the statement that answers it score less than two questions do."""
_RELEVANT_SCORE = 0.55
"""From this score, another question counts for the best answer or against it."""
_SUPPORT_WEIGHTS = (2.0, 1.3)
"""What the second and third questions with the same answer add, for their lead over any rival."""
_LEAST_SUPPORT = 0.26
"""Only what they add beyond this counts."""
_MIN_ALTERNATIVE_APTNESS = 0.85
"""From this, a different answer is offered after the best."""
_EQUALLY_APT_MARGIN = 0.15
"""Answers that come this close to the best are ordered by their merit."""
_ROUNDING_MARGIN = 0.001
"""Questions about C# and C++ may have one vector, and scores that differ only by rounding."""
_LEAST_WORDS_FOR_GUESS = 2
"""The answer to "I get an error" rests on its context, unless someone has vouched for it."""
_SAME_QUESTION_SCORE = 0.88
_SAME_ANSWER_SCORE = 0.55

_LEAST_ASKING = 0.3
_ASIDE_ODDS = 2
_QUESTION_LIKE_ROLES = [*ASKING_ROLES, Role.DETAILS]
"""Without its context, a request for details reads like any other question."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A known question that is near the one asked, with one of its answers."""

    answer_id: int | tuple[int, int]
    """An item of a notice is named by the notice's id and its own number."""
    question: str
    score: float
    question_vector: Floats
    answer_vector: Floats | None = None
    merit: tuple[float, ...] = ()
    """Of answers that are equally apt, the one with the most comes first."""
    cosine_power: float = 1
    """What makes a score of a cosine between these vectors."""
    answer: str = ""
    wordings: tuple[str, str] | None = None
    """The parts of the new question and of this one that gave the score, if not all of each."""
    is_confirmed: bool = True
    is_statement: bool = False
    """`question` is a notice's own words, and no question."""


class Asking(NamedTuple):
    """How a message asks."""

    asks: bool
    instructs: bool
    """Alone it is advice, as "restart it" is. Staff may still have listed it as a question."""
    is_aside: bool
    """It is about the moment or the company, so that an old answer is unlikely to serve."""


class _Rank(NamedTuple):
    """What offered answers are ordered by, the weightiest first."""

    agrees_with_best: bool
    is_as_apt_as_best: bool
    merit: tuple[float, ...]
    aptness: float


def asking_in(text: str) -> Asking:
    act = act_of(text)
    [cues] = cues_of([text], [act])
    asks = cues[_QUESTION_LIKE_ROLES].sum() >= _LEAST_ASKING
    return Asking(
        asks=bool(asks),
        instructs=not asks and (act == Act.INSTRUCTS or act in ASKING),
        is_aside=bool(cues[Role.ASIDE] > _ASIDE_ODDS * cues[Role.QUESTION]),
    )


def may_ask(text: str) -> bool:
    """Whether a message in a channel is worth looking up at all."""
    asking = asking_in(text)
    return (asking.asks or asking.instructs) and bool(terms_of(text).content)


def decide(text: str, candidates: Sequence[Candidate], *, is_post: bool = False) -> list[Candidate]:
    """Return the answers to offer, best first, or none. A forum post asks, whatever its form.

    The aptest question must be apt, and well ahead of any with a different answer.
    Other questions with the same answer make up for some doubt.
    """
    asking = Asking(asks=True, instructs=False, is_aside=False) if is_post else asking_in(text)
    if not asking.asks and not asking.instructs:
        return []
    if not asking.asks:
        candidates = [each for each in candidates if each.is_confirmed and not each.is_statement]
    elif asking.is_aside:
        candidates = [each for each in candidates if each.is_confirmed or each.is_statement]
    return _Decision(text, candidates).offers(must_be_listed=not asking.asks)


class _Decision:
    """Weighs the known questions that are nearest to a new one."""

    def __init__(self, text: str, candidates: Sequence[Candidate]) -> None:
        self._text = text
        self._terms = cache(terms_of)
        by_score = sorted(candidates, key=lambda candidate: -candidate.score)
        questions = list(dict.fromkeys(each.question for each in by_score))[:CANDIDATES]
        self._nearest = [each for each in by_score if each.question in questions]
        is_apt = isolated(self._is_apt, False)
        apt = [each for each in self._nearest if is_apt(each)]
        self._aptness = {
            each: each.score + odds * (_ODDS_FOR_WEIGHT if odds > 0 else _ODDS_AGAINST_WEIGHT)
            for each, odds in zip(apt, self._odds_of(apt), strict=True)
        }
        self._apt = sorted(apt, key=lambda each: -self._aptness[each])

    def offers(self, *, must_be_listed: bool) -> list[Candidate]:
        if not self._apt:
            return []
        best = self._apt[0]
        agreeing_ids = {each.answer_id for each in self._apt if self._agree(best, each)}
        allies = [each for each in self._nearest if each.answer_id in agreeing_ids]
        if must_be_listed and all(asking_in(ally.question).asks for ally in allies):
            return []
        dissenters = [each for each in self._nearest if each.answer_id not in agreeing_ids]
        least = _MIN_CONFIDENCE_FOR_STATEMENT if best.is_statement else _MIN_CONFIDENCE
        if self._confidence(best, allies, dissenters) < least:
            return []
        return self._ranked(agreeing_ids)

    def _is_apt(self, candidate: Candidate) -> bool:
        """Whether both questions are about something, and the known one is no near miss."""
        asked, known = self._terms(self._text), self._terms(candidate.question)
        if near_miss(asked, known, is_notice=candidate.is_statement):
            return False
        is_guess = not candidate.is_confirmed and not candidate.is_statement
        least_words = _LEAST_WORDS_FOR_GUESS if is_guess else 1
        return all(
            len(set(self._terms(wording).content)) >= least_words
            for wording in self._wordings(candidate)
        )

    def _wordings(self, candidate: Candidate) -> tuple[str, str]:
        return candidate.wordings or (self._text, candidate.question)

    def _odds_of(self, candidates: Sequence[Candidate]) -> list[float]:
        comparisons = []
        for each in candidates:
            asked, known = map(self._terms, self._wordings(each))
            answer = self._terms(each.answer)
            comparisons.append(Comparison(asked, known, answer, each.score, each.is_statement))
        return [
            max(odds, _SAME_WORDS_ODDS) if each.asked.words == each.known.words else odds
            for each, odds in zip(comparisons, log_odds(comparisons), strict=True)
        ]

    def _agree(self, best: Candidate, other: Candidate) -> bool:
        """Whether two answers say the same, or are to the same question."""
        if other.answer_id == best.answer_id:
            return True
        if other.score < _RELEVANT_SCORE:
            return False
        if best.answer_vector is not None and other.answer_vector is not None:
            answer_score = signed_power(best.answer_vector @ other.answer_vector, best.cosine_power)
            if answer_score >= _SAME_ANSWER_SCORE:
                return True
        score = signed_power(best.question_vector @ other.question_vector, best.cosine_power)
        if score < _SAME_QUESTION_SCORE:
            return False
        return not near_miss(self._terms(best.question), self._terms(other.question))

    def _confidence(
        self, best: Candidate, allies: Sequence[Candidate], dissenters: Sequence[Candidate]
    ) -> float:
        """Return the best aptness, lowered for the nearest rival and raised for the next allies."""
        # A near miss casts doubt only if it is nearer.
        rival_scores = [
            min(each.score, self._aptness.get(each, each.score))
            for each in dissenters
            if each in self._aptness or each.score > best.score + _ROUNDING_MARGIN
        ]
        rival_score = max(rival_scores, default=0)
        penalty = max(rival_score - _RELEVANT_SCORE, 0)

        # Several answers to one asking are no more evidence than one, so each question counts once.
        ally_scores: dict[str, float] = {}
        for ally in allies:
            if ally.question != best.question:
                ally_scores.setdefault(ally.question, ally.score)
        baseline = max(rival_score, LEAST_SCORE)
        support = 0.0
        for weight, score in zip(_SUPPORT_WEIGHTS, ally_scores.values(), strict=False):
            support += weight * max(score - baseline, 0)
        return self._aptness[best] - penalty + max(support - _LEAST_SUPPORT, 0)

    def _ranked(self, agreeing_ids: Collection[object]) -> list[Candidate]:
        """Return each answer that is worth offering, by its aptest question, best first."""
        best_aptness = self._aptness[self._apt[0]]
        by_answer_id = {
            each.answer_id: each
            for each in reversed(self._apt)
            if each.answer_id in agreeing_ids or self._aptness[each] >= _MIN_ALTERNATIVE_APTNESS
        }

        def rank(candidate: Candidate) -> _Rank:
            return _Rank(
                agrees_with_best=candidate.answer_id in agreeing_ids,
                is_as_apt_as_best=self._aptness[candidate] > best_aptness - _EQUALLY_APT_MARGIN,
                merit=candidate.merit,
                aptness=self._aptness[candidate],
            )

        return sorted(by_answer_id.values(), key=rank, reverse=True)
