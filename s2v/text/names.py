"""Find the names that a tokenizer loses: those with a symbol, such as C#, and those of one letter.

C, C# and C++ get almost the same vector, so code that must tell them apart looks here.
"""

import regex

from s2v.text.folding import MAX_CHARACTERS
from s2v.text.tokens import korean_share

_SYMBOL_WORDS = {"++": "plusplus", "+": "plus", "#": "sharp", "♯": "sharp", "-": "minus"}
_OTHER_SPELLINGS = {
    "c++": regex.compile(r"(?<![a-z\d])(?:cpp|c plus plus)(?![a-z])|[씨c] ?(?:쁠쁠|플플)"),
    "c#": regex.compile(r"(?<![a-z\d])c[ -]?sharp(?![a-z])|[씨c] ?[샵샾]"),
    "f#": regex.compile(r"(?<![a-z\d])f[ -]?sharp(?![a-z])"),
    "c 언어": regex.compile(r"\b씨 ?언어"),
    ".net": regex.compile(r"(?<![a-z\d])dot ?net(?![a-z])|닷넷"),
}
_NAME_WITH_SYMBOL = regex.compile(
    r"""
    (?<![a-z\d+/\\-])
    (?: (?P<word>[a-z][a-z\d]*) (?P<symbol>\+\+) (?![a-z+])    # c++, notepad++
      | (?P<word>[a-z]) (?P<symbol>[\#♯])    # c#
      | (?P<word>[a-z]) (?P<symbol>[+-]) (?![a-z\d+>-])    # the grades a+ and b-
      # disney+, alone or before a particle. In shift+클릭 the sign only joins two words.
      | (?P<word>[a-z][a-z\d]+) (?P<symbol>\+) (?= $ | [^\w+] | [은는이가을를도만에의로와과랑] )
      | (?<!\.) \. (?P<word>net) (?![a-z])
    )
    """,
    regex.VERBOSE,
)
# A letter that is not part of a word, a contraction, "e.g." or "w/".
_LONE_LETTER = regex.compile(
    r"(?<![\p{Latin}\d'’_/]|\b[a-z]\.)[a-z](?![\p{Latin}\d'’_/]|\.[a-z]\b|-[a-z])"
)
_ONE_LETTER_WORDS = frozenset("aiknouy")
"""The letters that are words in English chat."""
_CAPITAL_MID_SENTENCE = regex.compile(r"(?<=[a-z] )(?!I)[A-Z]\b(?! [A-Z])")


def spell_symbols(folded: str) -> str:
    """Return the text with its names in letters: "c#" and "씨샵" both become "csharp"."""
    text = _with_usual_spellings(folded)
    return _NAME_WITH_SYMBOL.sub(lambda name: f" {_in_letters(name)} ", text)


def symbol_names(folded: str) -> dict[str, str]:
    """Map each name with a symbol, in letters, to its bare word: {"csharp": "c"}."""
    names = _NAME_WITH_SYMBOL.finditer(_with_usual_spellings(folded))
    return {_in_letters(name): name["word"] for name in names}


def letter_names(folded: str, typed: str = "") -> set[str]:
    """Return the letters that name something. The capitals in `typed` tell "plan A" from "a"."""
    letters = set(_LONE_LETTER.findall(spell_symbols(folded)))
    if korean_share(folded):
        return letters
    capitals = _CAPITAL_MID_SENTENCE.findall(typed[:MAX_CHARACTERS])
    capitalised = {capital.lower() for capital in capitals}
    ordinary_words = _ONE_LETTER_WORDS - capitalised
    return letters - ordinary_words


def _with_usual_spellings(folded: str) -> str:
    for name, spellings in _OTHER_SPELLINGS.items():
        folded = spellings.sub(name, folded)
    return folded


def _in_letters(name: regex.Match[str]) -> str:
    symbol = name["symbol"]
    if symbol:
        return name["word"] + _SYMBOL_WORDS[symbol]
    return "dot" + name["word"]
