"""Read a query in a server's own slang, and out of it."""

import re
from collections.abc import Mapping

from s2v.text import terms
from s2v.text.folding import fold

_MOST_READINGS = 3


def with_slang_swapped(query: str, slang: Mapping[str, str]) -> list[str]:
    """Return the query with its slang spelled out, and with its words turned into slang."""
    if not slang:
        return []
    folded = fold(query)
    spelled_out = _swap(folded, slang)
    unspaced = spelled_out.replace(" ", "")
    shortened = [
        _swap(spelled_out, {meaning: word})
        for word, meaning in slang.items()
        if meaning.replace(" ", "") in unspaced
    ]
    others = dict.fromkeys([spelled_out, *shortened])
    return [other for other in others if other != folded][:_MOST_READINGS]


def _swap(folded: str, replacements: Mapping[str, str]) -> str:
    """Replace words however they are spaced. A Korean one may have more attached after it."""
    unspaced_query = folded.replace(" ", "")
    by_unspaced = {old.replace(" ", ""): new for old, new in replacements.items()}
    present = sorted((old for old in by_unspaced if old in unspaced_query), key=len, reverse=True)
    if not present:
        return folded
    pattern = "|".join(" ?".join(map(re.escape, old)) + _end_of(old) for old in present)
    return re.sub(
        rf"(?<!\w)(?:{pattern})", lambda old: by_unspaced[old[0].replace(" ", "")], folded
    )


def _end_of(word: str) -> str:
    """Return a pattern for what may follow a word. One syllable starts too many other words."""
    if len(word) == 1 and not word.isascii():
        return rf"(?=(?:{terms.PARTICLES})?(?!\w))"
    return r"(?![a-z\d])" if word[-1].isascii() else ""
