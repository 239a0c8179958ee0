"""Find the nicknames in IRC logs, to keep them out of the bundled vocabulary."""

from collections import Counter

import regex

from s2v.text.tokens import Sentence, analyze
from s2v.training.word_vectors import Sources

_ADDRESSEE = regex.compile(r"^(?P<name>[^\s:,]+) ?[:,]")
_MAX_ADDRESSED_SHARE = 0.05
"""A real word is used as an addressee at most this often."""
_PERIODS = 200
"""The logs are cut into this many periods of equal length."""
_MIN_PERIODS = 20
"""A real word appears in at least this many of them."""


def possible_nicknames(chat: list[Sentence], others: Sources) -> set[str]:
    """Return the stems that only IRC logs use, and use as they would a person's name.

    A name is either addressed ("name: try this") or confined to the hours that its owner was
    there. The price of being strict is the loss of some rare real words.
    """
    used_elsewhere = {stem for source in others for each in source for stem in each.stems}
    uses = Counter(stem for sentence in chat for stem in sentence.stems)
    times_addressed = _count_addressees(chat)
    periods = _count_periods(chat)
    nicknames = set()
    for stem in uses.keys() - used_elsewhere:
        is_addressed = times_addressed[stem] > _MAX_ADDRESSED_SHARE * uses[stem]
        is_short_lived = periods[stem] < _MIN_PERIODS
        if is_addressed or is_short_lived:
            nicknames.add(stem)
    return nicknames


def _count_addressees(chat: list[Sentence]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for sentence in chat:
        addressee = _ADDRESSEE.match(sentence.text)
        if addressee:
            counts.update(analyze(addressee["name"]).stems.keys())
    return counts


def _count_periods(chat: list[Sentence]) -> Counter[str]:
    """Count for each stem the periods that it appears in."""
    appearances: set[tuple[str, int]] = set()
    for number, sentence in enumerate(chat):
        period = number * _PERIODS // len(chat)
        appearances.update((stem, period) for stem in sentence.stems)
    return Counter(stem for stem, _ in appearances)
