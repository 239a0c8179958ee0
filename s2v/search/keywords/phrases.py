"""The phrases that a query puts in quotes, which a match must hold exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from s2v.search.keywords.words import Form
from s2v.text import terms
from s2v.text.folding import fold_with_links
from s2v.text.passages import LONG_MESSAGE_CHARACTERS

QUOTED = regex.compile(r"""(?<![a-zA-Z\d=(])["“”„＂](?P<phrase>[^"“”„＂]+)["“”＂]""")
_NOT_IN_A_WORD = r"(?:(?<![\p{Latin}\d])|(?![\p{Latin}\d]))"
"""Korean attaches particles and drops spaces, so only other words have edges."""


@dataclass(frozen=True)
class Phrases:
    """Exact phrases. Letter case, markup and the punctuation between words don't count."""

    folded: Sequence[str] = ()

    @classmethod
    def quoted_in(cls, query: str) -> "Phrases":
        """Return a query's phrases. The quotes in a pasted text ask for nothing."""
        if is_pasted(query):
            return cls()
        phrases = (fold_with_links(quoted["phrase"]) for quoted in QUOTED.finditer(query))
        return cls([phrase for phrase in phrases if phrase])

    def __bool__(self) -> bool:
        return bool(self.folded)

    @property
    def terms(self) -> Form:
        """Terms that every text with the phrases has."""
        found = []
        for phrase in self.folded:
            for token in terms.TOKEN.finditer(terms.with_symbols_spelled(phrase)):
                # A lone syllable may be part of a longer word, and jamo of a longer run.
                if token.lastgroup == "name" or (token.lastgroup != "jamo" and len(token[0]) > 1):
                    found += terms.typed_terms(token[0])
        return tuple(dict.fromkeys(found))

    def are_in(self, text: str) -> bool:
        folded = fold_with_links(text)
        return all(pattern.search(folded) for pattern in self._patterns)

    def spans_in(self, text: str) -> list[tuple[int, int]]:
        """Return where the phrases stand in a text as it was typed."""
        return [found.span() for pattern in self._patterns for found in pattern.finditer(text)]

    @cached_property
    def _patterns(self) -> list[regex.Pattern[str]]:
        return [
            regex.compile(_NOT_IN_A_WORD + _pattern_of(phrase) + _NOT_IN_A_WORD, regex.IGNORECASE)
            for phrase in self.folded
        ]


def _pattern_of(phrase: str) -> str:
    words = [word.rstrip(",.!?") or word for word in phrase.split()]
    return r"\W+".join(regex.escape(word).replace("'", "['’]") for word in words)


def is_pasted(query: str) -> bool:
    """Whether a query is a text to find the like of, so that nothing in it is an instruction."""
    return "\n" in query.strip() or len(query) > LONG_MESSAGE_CHARACTERS
