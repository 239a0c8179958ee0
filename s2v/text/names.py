"""Find the names that a tokenizer loses: those with a symbol, such as C#, and those of one letter.

Vectors don't use this. To them, C, C# and C++ are all but the same word.
"""

import regex

from s2v.text.folding import MAX_CHARACTERS
from s2v.text.tokens import korean_share

_SYMBOLS = {"++": "plusplus", "+": "plus", "#": "sharp", "♯": "sharp", "-": "minus"}
_OTHER_SPELLINGS = {
    "c++": regex.compile(r"(?<![a-z\d])(?:cpp|c plus plus)(?![a-z])|[씨c] ?(?:쁠쁠|플플)"),
    "c#": regex.compile(r"(?<![a-z\d])c[ -]?sharp(?![a-z])|[씨c] ?[샵샾]"),
    "f#": regex.compile(r"(?<![a-z\d])f[ -]?sharp(?![a-z])"),
    "c 언어": regex.compile(r"\b씨 ?언어"),
    ".net": regex.compile(r"(?<![a-z\d])dot ?net(?![a-z])|닷넷"),
}
_WITH_SYMBOL = regex.compile(
    r"""
    (?<![a-z\d+/\\-])
    (?: (?P<word>[a-z][a-z\d]*) (?P<symbol>\+\+) (?![a-z+])
      | (?P<word>[a-z]) (?P<symbol>[\#♯])
      | (?P<word>[a-z]) (?P<symbol>[+-]) (?![a-z\d+>-])
      # Between two words, as in shift+클릭, a plus sign joins them. A particle is no word.
      | (?P<word>[a-z][a-z\d]+) (?P<symbol>\+) (?= $ | [^\w+] | [은는이가을를도만에의로와과랑] )
      | (?<!\.) \. (?P<word>net) (?![a-z])
    )
    """,
    regex.VERBOSE,
)
# Not a part of a word, a contraction, "e.g." or "w/".
_LONE_LETTER = regex.compile(
    r"(?<![\p{Latin}\d'’_/]|\b[a-z]\.)[a-z](?![\p{Latin}\d'’_/]|\.[a-z]\b|-[a-z])"
)
_ENGLISH_WORDS = frozenset("aiknouy")
"""The letters that are words in English chat."""
_CAPITAL_MID_SENTENCE = regex.compile(r"(?<=[a-z] )(?!I)[A-Z]\b(?! [A-Z])")


def spell_symbols(folded: str) -> str:
    """Return the text with its names in letters: "c#" and "씨샵" both become "csharp"."""
    return _WITH_SYMBOL.sub(lambda name: f" {_in_letters(name)} ", _respelled(folded))


def symbol_names(folded: str) -> dict[str, str]:
    """Return each name with a symbol, in letters, and the word that it is without the symbol."""
    return {_in_letters(name): name["word"] for name in _WITH_SYMBOL.finditer(_respelled(folded))}


def letter_names(folded: str, typed: str = "") -> set[str]:
    """Return the letters that name something. The capitals in `typed` tell "plan A" from "a"."""
    letters = set(_LONE_LETTER.findall(spell_symbols(folded)))
    if korean_share(folded):
        return letters
    capitals = _CAPITAL_MID_SENTENCE.findall(typed[:MAX_CHARACTERS])
    return letters - _ENGLISH_WORDS.difference(map(str.lower, capitals))


def _respelled(folded: str) -> str:
    for name, spellings in _OTHER_SPELLINGS.items():
        folded = spellings.sub(name, folded)
    return folded


def _in_letters(name: regex.Match[str]) -> str:
    if symbol := name["symbol"]:
        return name["word"] + _SYMBOLS[symbol]
    return "dot" + name["word"]
