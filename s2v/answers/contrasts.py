"""The word lists of contrasts.toml, as stems. That file says what each list is for."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from s2v.text.tokens import english_stem

Stems = frozenset[str]

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


class Opposites(NamedTuple):
    """The words for something, and those for its opposite."""

    first: Stems
    second: Stems


def _stems(entry: str) -> Stems:
    """Return the stems of an entry. In a phrase such as "turn_on", each word is stemmed."""
    stems = set()
    for phrase in entry.split():
        stems.add("_".join(english_stem(word) for word in phrase.split("_")))
    return frozenset(stems)


def _pairs(name: str) -> list[Opposites]:
    return [Opposites(_stems(first), _stems(second)) for first, second in _LISTS[name]]


def _members(family: str) -> list[Stems]:
    return [_stems(member) for member in family.split(",")]


def _number_words() -> dict[str, str]:
    digits_of_stem = {}
    for digits, words in _LISTS["number_words"].items():
        for stem in _stems(words):
            digits_of_stem[stem] = digits
    return digits_of_stem


FILLER = _stems(_LISTS["filler"])
NEGATIONS = _stems(_LISTS["negations"])
FAILURES = _stems(_LISTS["failures"])
NUMBER_WORDS = _number_words()
"""The digits that each stands for."""

_REVERSALS = _pairs("reversals")
OPPOSITES = _REVERSALS + _pairs("opposites")
FAMILIES = [_members(family) for family in _LISTS["families"]]

UNDOING = _stems(_LISTS["undoing"])
"""Words such as "cancel", which undo whatever they go with."""
UNDOING_OR_REVERSING = UNDOING.union(*[pair.second for pair in _REVERSALS])
"""Those, and words such as "leave" and "disable", which undo one particular thing."""


def _synonyms() -> dict[str, Stems]:
    synonym_sets = [_stems(entry) for entry in _LISTS["synonyms"]]
    for pair in OPPOSITES:
        synonym_sets += [pair.first, pair.second]
    for family in FAMILIES:
        synonym_sets += family
    synonyms_of: dict[str, Stems] = {}
    for stems in synonym_sets:
        for stem in stems:
            synonyms_of[stem] = stems.union(synonyms_of.get(stem, ()))
    return synonyms_of


SYNONYMS = _synonyms()
"""The words that mean the same as each: its synonyms, its side of a pair, its family's member."""
