"""A query as it was typed, and as it may have been meant."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats
from s2v.search.columns import Mask, Rows
from s2v.search.fusion import Boosts, Fusion, fusion_for
from s2v.search.keywords import rereading
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.lexicon import Lexicon
from s2v.search.keywords.phrases import Phrases
from s2v.search.keywords.query import KeywordQuery
from s2v.search.keywords.slang import with_slang_swapped
from s2v.search.keywords.words import Part, parts_of, with_last_word_unfinished
from s2v.search.ranking import repeat_hash
from s2v.search.score_scale import ScaledQuery, scale_for

_REREADING_FACTOR = 0.95
"""A match of what was typed goes ahead of an equal match of a guess."""


class Wording(NamedTuple):
    """One way to read a query, before it is encoded."""

    text: str
    keywords: KeywordQuery
    phrases: Phrases
    is_reread: bool


class TypedQuery:
    """What someone is searching for."""

    def __init__(self, text: str, *, is_message: bool = False, is_unfinished: bool = False) -> None:
        """A message is taken as it stands. An unfinished text may end in half a word."""
        self.text = text
        self._is_unfinished = is_unfinished
        self._phrases = Phrases() if is_message else Phrases.quoted_in(text)
        self._is_literal = is_message or bool(self._phrases)

    @cached_property
    def _parts(self) -> list[Part]:
        """Worked out on first use, which for the bot is off the event loop."""
        parts = parts_of(self.text)
        if not parts:
            raise InputError("The text to search for has no letters or digits to match.")
        return with_last_word_unfinished(parts) if self._is_unfinished else parts

    @property
    def may_need_texts(self) -> bool:
        """Whether `rows_to_consult` could return any."""
        return not self._is_literal and rereading.may_have_initials(self.text)

    def rows_to_consult(self, lexicon: Lexicon) -> Rows:
        """Return the rows whose texts `wordings` needs."""
        return rereading.rows_with_initials([] if self._is_literal else self._parts, lexicon)

    def wordings(
        self, lexicon: Lexicon, slang: Mapping[str, str], consulted: Sequence[str]
    ) -> list[Wording]:
        """Return the query as typed, and then each other way to read it."""
        keywords = lexicon.query(self._parts, self._phrases.terms)
        found = [Wording(self.text, keywords, self._phrases, is_reread=False)]
        if self._phrases:
            return found
        others = with_slang_swapped(self.text, slang)
        if not self._is_literal:
            guesses = rereading.guesses(self.text, self._parts, lexicon, consulted)
            others += guesses
            if guesses:
                others += with_slang_swapped(guesses[0], slang)
        for text in dict.fromkeys(others):
            if parts := parts_of(text):
                found.append(Wording(text, lexicon.query(parts), Phrases(), is_reread=True))
        return found


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read a query, with all that scores a text against it."""

    wording: Wording
    query: ScaledQuery
    """Its vector is zero if the model can make nothing of the text, as of a bare link."""
    fusion: Fusion
    number: int
    """Among the query's readings. What was typed is 0."""

    @property
    def repeat(self) -> bytes:
        """What the query shares with its own repeats among the texts."""
        return repeat_hash(self.wording.text)

    def boosts(self, index: KeywordIndex, rows: Rows) -> tuple[Boosts, Mask]:
        """Return what the words do for some rising rows, and which of those can match."""
        _, keywords, phrases, is_reread = self.wording
        evidence = keywords.evidence(index, rows)
        boosts = self.fusion.boosts(evidence, is_short=keywords.is_short, has_phrase=bool(phrases))
        boosts = boosts._replace(cosine_power=self.query.power)
        if is_reread:
            boosts = boosts._replace(factors=boosts.factors * _REREADING_FACTOR)
        return boosts, evidence.has_phrase_terms


def readings_of(
    wordings: Sequence[Wording], vectors: Iterable[Floats], model: Sentence2Vec
) -> list[Reading]:
    """Join each wording to its vector, and to the way that the model's cosines are scored."""
    return [
        Reading(
            wording=wording,
            query=scale_for(model).query(wording.text, vector),
            fusion=fusion_for(model),
            number=number,
        )
        for number, (wording, vector) in enumerate(zip(wordings, vectors, strict=True))
    ]
