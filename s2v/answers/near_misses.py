"""Tell two questions apart that look alike and need different answers.

A sentence vector barely moves for another number, a negation or the opposite verb.
"""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import regex

from s2v.answers.asking import own_words
from s2v.models.blend.weights import BUNDLED, Weights
from s2v.models.vocabulary import Vocabulary
from s2v.text.folding import fold
from s2v.text.names import letter_names, spell_symbols, symbol_names
from s2v.text.tokens import english_stem, tagged

_LISTS = tomllib.loads(Path(__file__).with_name("contrasts.toml").read_text("utf-8"))


def _stems(words: str) -> frozenset[str]:
    return frozenset("_".join(map(english_stem, word.split("_"))) for word in words.split())


_EMPTY, _NEGATIONS, _FAILURES, _UNDOING = (
    _stems(_LISTS[name]) for name in ("empty", "negations", "failures", "undoing")
)
_OPPOSITES = [(_stems(one), _stems(other)) for one, other in _LISTS["opposites"]]
_FAMILIES = [[_stems(member) for member in family.split(",")] for family in _LISTS["families"]]
_SYNONYMS = [_stems(words) for words in _LISTS["synonyms"]]
_VERBS = {"끌": "끄", "키": "켜", "살": "사", "쓸": "쓰", "파": "팔", "갈": "가", "여": "열"}
_FRAME = 2
"""Two questions that differ in no more words than this are one sentence with a word swapped."""
_SYNONYM, _COMMON = 0.5, 20_000
"""The cosine of two words that may mean the same, and the rank past which a noun may be a name."""
_PARTICLES = ("on", "off", "in", "out", "up")
_CONTENT_TAGS = ("NNG", "NNP", "VV", "VA", "XR", "SL", "UN")
_WORD_TAGS = (*_CONTENT_TAGS, "N", "V", "MM", "MAG")
"""A content word that wasn't also a word would be found missing from its own question."""
_UNDOING_PREFIXES = ("un", "de", "dis", "in", "im", "non", "언")

_SHORT_NOT = regex.compile(r"\b(?:can|won)'t\b|n't\b")
_NUMBER = regex.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)*")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3})")
_CODE = regex.compile(
    r"\b[A-Z]{2,}(?:_[A-Z0-9]+)+\b|\b[A-Z][a-zA-Z]+(?:Error|Exception)\b|\bE[A-Z]{4,}\b"
)
_ERROR_NUMBER = regex.compile(r"0x|\d+\.\d+\.\d|\d{3,}$")
_ERROR_WORD = regex.compile(r"error|code|오류|에러|코드")
_CAPITALISED = regex.compile(r"(?<=[a-z,] )[A-Z][\w-]+")
_COUNTS = {
    word: str(count)
    for count, words in enumerate(_LISTS["counts"], start=1)
    for word in _stems(words)
}
_SOUGHT = {
    "time": r"\bwhen(?:'?s| is| does| do| will| did| are| can)\b|\bwhat time\b|언제|몇 ?시(?!간)",
    "place": r"\bwhere\b|어디|어딨",
    "person": r"^who\b|누구|누가",
    "amount": r"\bhow (?:much|many|long)\b|얼마",
}
_SOUGHT_PATTERNS = {name: regex.compile(pattern) for name, pattern in _SOUGHT.items()}
_NAMED_ERROR = regex.compile(r"\b([A-Z][A-Z\d]+) ?(?:에러|오류|error)")


@dataclass(frozen=True)
class Terms:
    """What a question turns on."""

    words: frozenset[str]
    content: tuple[str, ...]
    """Its words in order, without the empty ones."""
    nouns: frozenset[str]
    names: frozenset[str]
    short_names: frozenset[str]
    """Those that are one letter or have a symbol: R, and C# as "csharp"."""
    bare_names: frozenset[str]
    """The names with a symbol, without it: the "notepad" of Notepad++."""
    negated: frozenset[str]
    numbers: frozenset[str]
    codes: frozenset[str]
    sought: frozenset[str]
    targets: frozenset[str]
    """What something is to be turned into, or moved to."""
    korean: bool
    flat: str


def terms_of(text: str) -> Terms:
    own = own_words(text)[:1000]
    with_symbols = symbol_names(own)
    letters = letter_names(own, text)
    short_names = letters.union(map(english_stem, with_symbols))
    own = spell_symbols(own)
    parts = list(_parts(own))
    words = [word for word, tag in parts if tag.startswith(_WORD_TAGS)]
    korean = any(tag != "SL" and word.isalpha() for word, tag in parts)
    content = [word for word, tag in parts if word in letters or _is_content(word, tag)]
    phrases = {
        f"{word}_{particle}"
        for at, word in enumerate(words)
        for particle in words[at + 1 : at + 5]
        if particle in _PARTICLES
    }
    names = {english_stem(name.casefold()) for name in _CAPITALISED.findall(text)}
    names |= {w for w, tag in parts if tag == "NNP" or (korean and tag == "SL")}
    names |= short_names
    numbers = {
        *_NUMBER.findall(_THOUSANDS.sub("", own)),
        *(_COUNTS[w] for w in words if w in _COUNTS),
    }
    # A code counts even inside a pasted log.
    codes = {
        code.casefold() for code in _CODE.findall(text[:4000]) + _NAMED_ERROR.findall(text[:4000])
    }
    codes |= {n for n in _NUMBER.findall(fold(text)) if n.startswith("0x") and len(n) <= 10}
    codes |= {n for n in numbers if _ERROR_NUMBER.match(n) and _ERROR_WORD.search(own)}
    return Terms(
        words=frozenset({*words, *phrases, *(w for w in _UNDOING if len(w) == 2 and w in own)}),
        content=tuple(dict.fromkeys(content)),
        nouns=frozenset(word for word, tag in parts if tag.startswith(("NN", "SL", "UN"))),
        names=frozenset(names & {*content}),
        short_names=frozenset(short_names),
        bare_names=frozenset(map(english_stem, with_symbols.values())),
        negated=frozenset(_negated(parts)),
        numbers=frozenset(numbers),
        codes=frozenset(codes),
        sought=frozenset(name for name, pattern in _SOUGHT_PATTERNS.items() if pattern.search(own)),
        targets=frozenset(_targets(parts, content)),
        korean=korean,
        flat=own.replace(" ", ""),
    )


def _is_content(word: str, tag: str) -> bool:
    if not tag.startswith(_CONTENT_TAGS) or word in _EMPTY or word in _NEGATIONS:
        return False
    return not _is_letter(word)


def _parts(own: str) -> Iterator[tuple[str, str]]:
    """Yield stems with their tags, and mend what mecab gets wrong about contrasts."""
    prefix = ""
    for word, tag in tagged(_SHORT_NOT.sub(" not", own).replace("'", "")):
        if tag == "XPN":
            prefix = word
        elif (word == "아니" and "아니면" in own) or (word == "않" and word not in own):
            continue
        else:
            word = _VERBS.get(word, word) if tag == "VV" else word
            yield english_stem(word) if tag == "SL" else prefix + word, tag
            prefix = ""


def _targets(parts: Sequence[tuple[str, str]], content: Sequence[str]) -> Iterator[str]:
    words = [word for word, _ in parts if word not in ("a", "an", "the", "my")]
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in ("to", "into") and after in content and (before in content or before.isdigit()):
            yield after
        elif word in ("로", "으로") and before in content:
            yield before


def _negated(parts: Sequence[tuple[str, str]]) -> Iterable[str]:
    """Yield the words that a negation applies to."""
    words = [(w, tag) for w, tag in parts if tag.startswith(("NNG", "NNP", "V", "XR", "SL", "MAG"))]
    for at, (word, tag) in enumerate(words):
        before = [w for w, _ in words[:at] if w not in _EMPTY][-1:]
        after = [w for w, t in words[at + 1 : at + 5] if t != "MAG"]
        if word in _NEGATIONS:
            yield from [w for w in after if w not in _EMPTY or w == "work"][:1] or before
        elif word in ("안", "못") and tag == "MAG":
            yield from before if after[:1] in (["되"], ["하"]) else after[:1]
        elif word in ("않", "못하", "말", "없이", "없", "아니") and tag[0] in "VM":
            yield from before


def near_miss(asked: Terms, known: Terms) -> str | None:
    """Return why the answer to one is no answer to the other, if there is a reason."""
    if any(
        a.codes - b.codes - b.numbers - {c for c in a.codes if c in b.flat}
        for a, b in _ways(asked, known)
    ):
        return "code"
    if asked.numbers - known.numbers and known.numbers - asked.numbers:
        return "number"
    if any(_is_opposite(a, b) for a, b in _ways(asked, known)):
        return "opposite"
    if asked.sought and known.sought and not asked.sought & known.sought:
        return "sought"
    if any(_has_other_short_name(a, b) for a, b in _ways(asked, known)):
        return "product"
    for family in _FAMILIES:
        a, b = ({n for n, member in enumerate(family) if member & t.words} for t in (asked, known))
        if a - b and b - a:
            return "product"
    if any(_is_negation(a, b) for a, b in _ways(asked, known)):
        return "negation"
    return "product" if asked.korean == known.korean and _is_swap(asked, known) else None


def _ways(a: Terms, b: Terms) -> list[tuple[Terms, Terms]]:
    return [(a, b), (b, a)]


def _is_opposite(a: Terms, b: Terms) -> bool:
    only_a, only_b = a.words - b.words, b.words - a.words
    if any(
        one & only_a and other & only_b and not (one & b.words or other & a.words)
        for one, other in _OPPOSITES
    ):
        return True
    undoes = _UNDOING.union(*(other for _, other in _OPPOSITES[:9]))
    if a.words & _UNDOING and not b.words & undoes and not b.negated:
        return True
    if any(
        p + w in b.flat and p + w not in a.flat for w in a.content if len(w) > 1 for p in "비미불"
    ):
        return True
    if any("de" + word[2:] in only_b for word in only_a if word.startswith("en")):
        return True
    stems = (word for word in only_a if len(word) > 1 + word.isascii())
    if any(english_stem(prefix + w) in only_b for w in stems for prefix in _UNDOING_PREFIXES):
        return True
    return bool(a.targets & b.words - b.targets and b.targets & a.words - a.targets)


def _has_other_short_name(a: Terms, b: Terms) -> bool:
    """Whether one has C# where the other has C++, or Notepad++ where the other has Notepad."""
    # Disney+ may be written "disney plus".
    missing = [
        name for name in a.short_names - b.short_names if len(name) == 1 or name not in b.flat
    ]
    if not missing:
        return False
    has_bare_name = any(len(name) > 1 and name in b.flat for name in a.bare_names - b.bare_names)
    return has_bare_name or bool(b.short_names - a.short_names)


def _is_negation(a: Terms, b: Terms) -> bool:
    """Where both are negative, chat is too loose about which word is negated."""
    # mecab may read the negated verb as another word when it stands alone: 나요, 안 나요.
    typed = [word for word in "안못" if word in a.words and word in a.flat]
    is_added = any(a.flat.replace(word, "", 1) == b.flat for word in typed)
    return is_added or (bool(a.negated & b.words) and not b.negated and not b.words & _FAILURES)


def _is_swap(a: Terms, b: Terms) -> bool:
    """Whether each names a thing in the place of one of the other's."""
    only_a, only_b = ([w for w in x.content if not _has(y, w)] for x, y in _ways(a, b))
    is_minimal = len(only_a) <= 2 >= len(only_b) and len(a.words - b.words) <= _FRAME >= len(
        b.words - a.words
    )
    only_a, only_b = (
        [w for w in these if w in terms.short_names or not _has_synonym(w, those)]
        for terms, these, those in [(a, only_a, only_b), (b, only_b, only_a)]
    )
    if not only_a or not only_b:
        return False
    return is_minimal or (_names(a, only_a) and _names(b, only_b))


def _has(terms: Terms, word: str) -> bool:
    """mecab splits an unknown name differently from one sentence to the next."""
    return word in terms.words or (len(word) > 1 + 2 * word.isascii() and word in terms.flat)


def _names(terms: Terms, words: Sequence[str]) -> bool:
    known = _vocabulary().rows
    return any(
        w in terms.names or (w in terms.nouns and known.get(w, _COMMON) >= _COMMON) for w in words
    )


def _has_synonym(word: str, others: Sequence[str]) -> bool:
    if any(
        word in same and same.intersection(others)
        for same in chain(_SYNONYMS, *_OPPOSITES, *_FAMILIES)
    ):
        return True
    vocabulary = _vocabulary()
    # The vector of a letter says little about what the letter names.
    known = [other for other in others if other in vocabulary.rows and not _is_letter(other)]
    if word not in vocabulary.rows or not known:
        return False
    return bool(np.max(vocabulary.directions(known) @ vocabulary.directions([word])[0]) >= _SYNONYM)


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii()


@cache
def _vocabulary() -> Vocabulary:
    """The bundled word vectors, commonest first, whatever model the bot runs on."""
    words = Weights.load(BUNDLED)[0].words.words
    return Vocabulary(words.rows, words.vectors)
