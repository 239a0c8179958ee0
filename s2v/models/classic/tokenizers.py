"""The ways of splitting a text into words that a classic model may have been trained with."""

import re
from collections.abc import Callable

from s2v.text.folding import fold
from s2v.text.tokens import morphemes, stems_of

_NOT_HANGUL = re.compile("[^가-힣]+")


def _nltk_tokens(text: str) -> list[str]:
    # Imported here: with what it brings, nltk takes 90 MB that the built-in models don't need.
    from nltk.tokenize import PunktSentenceTokenizer, word_tokenize

    tokens = []
    # An untrained sentence splitter needs no download.
    for sentence in PunktSentenceTokenizer().tokenize(text):
        tokens += word_tokenize(sentence, preserve_line=True)
    return tokens


def _hangul_tokens(text: str) -> list[str]:
    return _nltk_tokens(_NOT_HANGUL.sub(" ", fold(text)))


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {
    "nltk": _nltk_tokens,
    "morphemes": morphemes,
    "hangul": _hangul_tokens,
    "stems": stems_of,
}
"""By the name that a model's folder records."""
