"""Recognise the phrases with which an advert draws readers away, such as "dm me".

Texts and phrases are compared as skeletons, so that no disguise hides a phrase.
"""

import re
import tomllib
from pathlib import Path

from s2v.text.disguises import skeleton

_PHRASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_SKELETONS = [skeleton(phrase) for phrase in _PHRASES["lures"] + _PHRASES["promotions"]]
_LURE = re.compile("|".join(map(re.escape, _SKELETONS)))


def has_lure(letters: str) -> bool:
    """Whether a skeleton promotes something, or tells its readers to click, join or write."""
    return bool(_LURE.search(letters))
