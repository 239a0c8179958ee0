"""Recognise the phrases with which an advert draws readers away, such as "dm me".

Texts and phrases are compared as skeletons, so that no disguise hides a phrase.
"""

import tomllib
from collections.abc import Iterable
from pathlib import Path

import regex

from s2v.text.disguises import skeleton


def _any_of(phrases: Iterable[str]) -> regex.Pattern[str]:
    return regex.compile("|".join(skeleton(phrase) for phrase in phrases))


_PHRASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_CALL_TO_ACT = _any_of(_PHRASES["lures"])
_PROMOTION = _any_of(_PHRASES["promotions"])


def has_call_to_act(letters: str) -> bool:
    """Whether a skeleton tells its readers to click, join or get in touch."""
    return bool(_CALL_TO_ACT.search(letters))


def has_promotion(letters: str) -> bool:
    """Whether a skeleton has words of self-promotion, which small talk may have too."""
    return bool(_PROMOTION.search(letters))
