"""Find what else a query may mean: another keyboard layout, initial consonants, or a typo.

A query is always searched as typed too. A guess is made only if the readable messages bear it out.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from s2v.search.columns import Rows
from s2v.search.keywords.lexicon import Lexicon, telling_words
from s2v.search.keywords.public_shares import is_in_public_text
from s2v.search.keywords.words import SHORT_QUERY_PARTS, Part, Word, is_short, parts_of
from s2v.text import keyboard, terms
from s2v.text.folding import fold
from s2v.text.shorthand import spell_out
from s2v.text.tokens import is_dictionary_word, is_uninflected, leading_nouns

_LONGEST_RELAID_CHARACTERS = 120
_ROWS_FOR_INITIALS = 300
_WORDS_FOR_INITIALS = 3
_SHORTEST_ENGLISH_TYPO = 4
_SHORTEST_ENGLISH_TYPO_ALONE = 5
_LONGEST_TYPO = 20

_SYLLABLES = re.compile("[가-힣]+")
_INITIALS = re.compile(f"[{terms.INITIALS}]{{2,8}}")
_LAUGHTER = re.compile("[ㅋㅎ]+")
_ENGLISH_WORD = re.compile("[a-z]+")
_KOREAN_KEYS = re.compile("[가-힣ㄱ-ㅣ]+")
_STRAY_LETTER = re.compile("[ㄱ-ㅣ]")
_MOOD_AT_THE_END = re.compile("(?:[ㅋㅎ]+|[ㅠㅜ]{2,}|ㅡㅡ)$")
_WHOLE_SYLLABLES = re.compile(r"[가-힣\d\W]+(?:[ㅋㅎㅠㅜ]{2,}\W*)?")


def guesses(
    query: str, parts: Sequence[Part], lexicon: Lexicon, texts_with_initials: Sequence[str]
) -> list[str]:
    """Return what a query may be a slip for. The texts are those of `rows_with_initials`."""
    found = _with_initials_spelled_out(parts, texts_with_initials) if texts_with_initials else []
    if len(query) <= _LONGEST_RELAID_CHARACTERS and (
        relaid := _on_the_other_layout(query, lexicon)
    ):
        found.append(relaid)
    if not found and is_short(parts) and (mended := _without_typos(parts, lexicon)):
        found.append(mended)
    return found


def may_have_initials(query: str) -> bool:
    return any(_INITIALS.fullmatch(typed) for typed in fold(query).split())


def rows_with_initials(parts: Sequence[Part], lexicon: Lexicon) -> Rows:
    """Return some rows that may have the words that a query gives only the initials of."""
    abbreviated = _abbreviated(parts)
    if not abbreviated:
        return np.zeros(0, np.intp)
    ranges = [each for part in abbreviated for each in terms.initials_ranges(part.typed)]
    others = [part for part in parts if part not in abbreviated]
    rows = _rows_holding(others, lexicon)
    if not len(rows):
        rows = lexicon.with_any(ranges[:1])
    return rows[lexicon.index.presence(ranges, rows).all(axis=0)][-_ROWS_FOR_INITIALS:]


def _on_the_other_layout(query: str, lexicon: Lexicon) -> str | None:
    """Retype what is in no message, if some message has it on the other keyboard layout."""
    typed_parts = query.split()
    has_few = len(typed_parts) <= SHORT_QUERY_PARTS
    others = {typed: other for typed in typed_parts if (other := _relaid(typed, has_few))}
    borne_out = {
        typed: other
        for typed, other in others.items()
        if _is_found(other, lexicon) and not _is_found(typed, lexicon)
    }
    if not borne_out:
        return None
    whole = keyboard.to_korean(query)
    if query.isascii() and _WHOLE_SYLLABLES.fullmatch(whole):
        return whole
    return " ".join(borne_out.get(typed, typed) for typed in typed_parts)


def _relaid(typed: str, is_in_short_query: bool) -> str | None:
    """Return a text as the other layout types it, if that is the likelier of the two."""
    if typed.isascii():
        korean = keyboard.to_korean(typed)
        if korean == typed or not _WHOLE_SYLLABLES.fullmatch(korean):
            return None
        return None if _is_plain_english(typed.lower()) else korean
    letters = "".join(_KOREAN_KEYS.findall(typed))
    english = keyboard.to_english(typed).lower()
    if len(letters) < 2 or not _STRAY_LETTER.search(_MOOD_AT_THE_END.sub("", letters)):
        # In a sentence, whole syllables are meant. Alone, "녀애" may be "sudo".
        is_likely = is_in_short_query and len(letters) > 1
        return english if is_likely and not is_dictionary_word(letters) else None
    return english


def _is_plain_english(word: str) -> bool:
    return is_in_public_text(terms.word_terms([word])[0])


def _is_found(text: str, lexicon: Lexicon) -> bool:
    return len(_rows_holding(parts_of(text), lexicon)) > 0


def _rows_holding(parts: Sequence[Part], lexicon: Lexicon) -> Rows:
    """Return the readable rows with all the telling words of some parts. No parts, no rows."""
    return lexicon.holders(telling_words(parts)) if parts else np.zeros(0, np.intp)


def _abbreviated(parts: Sequence[Part]) -> list[Part]:
    """Return the parts that are initial consonants, and not chat's own words such as ㄱㅅ."""
    if not is_short(parts):
        return []
    return [
        part
        for part in parts
        if _INITIALS.fullmatch(part.typed)
        and not _LAUGHTER.fullmatch(part.typed)
        and (len(parts) == 1 or spell_out(part.typed) == part.typed)
    ]


def _with_initials_spelled_out(parts: Sequence[Part], texts: Sequence[str]) -> list[str]:
    """Put the nouns that these texts use most in place of their initials."""
    folded = [fold(text) for text in texts]
    nouns = {part.typed: _commonest_nouns(part.typed, folded) for part in _abbreviated(parts)}
    if not all(nouns.values()):
        return []
    readings = []
    for rank in range(max(map(len, nouns.values()))):
        choices = [nouns.get(part.typed, [part.typed]) for part in parts]
        readings.append(" ".join(words[min(rank, len(words) - 1)] for words in choices))
    return readings


def _commonest_nouns(initials: str, folded_texts: Sequence[str]) -> list[str]:
    syllables = ""
    for initial in initials:
        first = ord("가") + terms.INITIALS.index(initial) * terms.SYLLABLES_PER_INITIAL
        syllables += f"[{chr(first)}-{chr(first + terms.SYLLABLES_PER_INITIAL - 1)}]"
    word_with_initials = re.compile(f"(?<![가-힣])(?P<start>{syllables})[가-힣]*")
    words = [word for text in folded_texts for word in word_with_initials.finditer(text)]
    nouns = [word["start"] for word in words if leading_nouns(word[0]).startswith(word["start"])]
    if len(initials) > 2:
        # mecab may not know a name, but a longer run of initials seldom fits by chance.
        starts = [word["start"] for word in words]
        nouns = [*nouns, *filter(is_uninflected, starts)] or starts
    counts = Counter(nouns)
    return sorted(counts, key=lambda noun: (-counts[noun], noun))[:_WORDS_FOR_INITIALS]


def _without_typos(parts: Sequence[Part], lexicon: Lexicon) -> str | None:
    """Mend a short query that no message has all the words of."""
    if len(_rows_holding(parts, lexicon)):
        return None
    mended = [part.typed for part in parts]
    for position, part in enumerate(parts):
        others = [*parts[:position], *parts[position + 1 :]]
        context = _rows_holding(others, lexicon)
        if len(context) and (meant := _meant_among(part, context, lexicon)):
            mended = [part.typed for part in parts]
            mended[position] = meant + part.typed.removeprefix(part.core)
            return " ".join(mended)
        if meant := _meant_alone(part, lexicon):
            mended[position] = meant + part.typed.removeprefix(part.core)
    return " ".join(mended) if mended != [part.typed for part in parts] else None


def _meant_among(part: Part, rows: Rows, lexicon: Lexicon) -> str | None:
    """Return a near word that stands in the same messages as the rest of the query."""
    return _commonest(_near_words(part.core), lambda words: rows, lexicon)


def _meant_alone(part: Part, lexicon: Lexicon) -> str | None:
    """Return a near word for one that neither a dictionary nor any message has."""
    is_too_short = part.core.isascii() and len(part.core) < _SHORTEST_ENGLISH_TYPO_ALONE
    if is_too_short or is_dictionary_word(part.core) or len(_rows_holding([part], lexicon)):
        return None
    return _commonest(
        _near_words(part.core),
        lambda words: lexicon.with_any([word.forms[0][-1] for word in words]),
        lexicon,
    )


def _commonest(
    words: Sequence[Word], rows_to_try: Callable[[Sequence[Word]], Rows], lexicon: Lexicon
) -> str | None:
    """Return the word that most rows hold. Of equals, the shortest has no stray ending."""
    # This only spares work: whether a term is anywhere at all decides nothing by itself.
    known = lexicon.index.known({term for word in words for term in word.forms[0]})
    words = [word for word in words if known.issuperset(word.forms[0])]
    if not words:
        return None
    counts = [int(held.sum()) for held in lexicon.held(words, rows_to_try(words))]
    best, count = max(
        zip(words, counts, strict=True), key=lambda each: (each[1], -len(each[0].text))
    )
    return best.text if count else None


def _near_words(typed: str) -> list[Word]:
    """Return what a typo may stand for. Numbers, codes and plain English are never typos."""
    if not 1 < len(typed) <= _LONGEST_TYPO:
        return []
    if _SYLLABLES.fullmatch(typed):
        slips = keyboard.korean_slips(typed)
        return [Word(slip, [tuple(terms.syllable_terms(slip))]) for slip in slips]
    if not _ENGLISH_WORD.fullmatch(typed) or len(typed) < _SHORTEST_ENGLISH_TYPO:
        return []
    if _is_plain_english(typed):
        return []
    slips = keyboard.english_slips(typed)
    slips += [f"{typed[:cut]} {typed[cut:]}" for cut in range(3, len(typed) - 2)]
    stems = iter(terms.word_terms(word for slip in slips for word in slip.split()))
    return [Word(slip, [tuple(next(stems) for _ in slip.split())]) for slip in slips]
