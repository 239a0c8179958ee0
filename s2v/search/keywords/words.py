"""Split a query into the words that a text may hold, each with the terms that show that it does."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from s2v.text import terms
from s2v.text.folding import fold_links, fold_words
from s2v.text.shorthand import spell_out
from s2v.text.tokens import Located, english_stem, is_dictionary_noun, is_syllable, located

SHORT_QUERY_PARTS = 4
_SHORT_QUERY_WORDS = 16
_LONGEST_FORM_TERMS = 48
_LONGEST_SPLIT_SYLLABLES = 8
_SHORTEST_CODE = 3
_SYLLABLES = re.compile("[가-힣]{2,20}")
_NOUN_WITH_PARTICLE = re.compile(f"(?P<noun>[가-힣]{{2,}}?)(?:{terms.PARTICLES})")
_ENGLISH_WORD = re.compile("[a-z]+")

Form = tuple[int, ...]
"""Terms that, all together, show that a text holds a word."""


@dataclass
class Word:
    """A stem, name, number or link in a query."""

    text: str
    forms: list[Form]
    """A text holds the word if it has any one of these. The first is the usual one."""
    is_code: bool = False
    """It is a number, code, version or address, for which nothing near will do."""
    is_optional: bool = False
    """It is only the spelling of other words, which makes a match better if a text has it too."""


@dataclass
class Part:
    """What was typed between two spaces."""

    typed: str
    """Folded."""
    core: str
    """Without the particles and endings that follow its last stem."""
    words: list[Word]


def parts_of(query: str) -> list[Part]:
    """Return a query's parts that have any word, with its links last."""
    typed_parts = fold_words(query).split()
    spellings = [terms.with_symbols_spelled(spell_out(typed)) for typed in typed_parts]
    links = fold_links(query)
    text = " ".join(spellings + links)
    pieces = iter(located(text)) if not text.isascii() else iter(())
    piece = next(pieces, None)

    parts: list[Part] = []
    start = 0
    for typed, spelling in zip(typed_parts + links, spellings + links, strict=True):
        stop = start + len(spelling)
        own_pieces = []
        while piece and piece.start < stop:
            own_pieces.append(piece._replace(start=piece.start - start, stop=piece.stop - start))
            piece = next(pieces, None)
        # As a sentence, mecab reads 알람 as a verb with an ending. As a keyword, it is the noun.
        stems = [stem for each in own_pieces for stem in each.stems]
        if stems and max(map(len, stems)) == 1 and is_dictionary_noun(spelling):
            own_pieces = [Located(0, len(spelling), [spelling], is_suffix=False)]
        if words := _words_in(spelling, own_pieces):
            core = _core(typed, own_pieces) if spelling == typed else typed
            parts.append(Part(typed, core, words))
        start = stop + len(" ")

    if is_short(parts):
        _add_other_spacings(parts)
        for part in parts:
            part.words += _spelling_of(part)
    return parts


def is_short(parts: Sequence[Part]) -> bool:
    """Whether a query is taken for keywords. A longer one, spaced or not, is a sentence."""
    needed = [word for part in parts for word in part.words if not word.is_optional]
    return len(parts) <= SHORT_QUERY_PARTS and len(needed) <= _SHORT_QUERY_WORDS


def with_last_word_unfinished(parts: Sequence[Part]) -> list[Part]:
    """Let the last part be found by its start. Its last Korean syllable may be half typed."""
    *finished, last = parts
    start = last.typed.rstrip(terms.INITIALS)
    starts: list[Form] = []
    if start.isalpha() and start.isascii() and len(start) >= terms.PREFIX_LETTERS:
        starts.append((terms.prefix_term(start),))
    elif start and _is_korean(start):
        starts.append(tuple(terms.typed_terms(start)))
        if len(start) > 2:
            starts.append(tuple(terms.typed_terms(start[:-1])))
    words = [replace(word, forms=list(word.forms)) for word in last.words]
    for word in words:
        _add_forms(word, starts)
    return [*finished, replace(last, words=words)]


def _words_in(spelling: str, pieces: Sequence[Located]) -> list[Word]:
    stems: list[str] = []
    for piece in pieces:
        stems += filter(_is_korean, piece.stems)
        if piece.is_suffix and piece.start and _is_korean(spelling[piece.start - 1]):
            stems.append(spelling[piece.start - 1 : piece.stop])
    words = [_korean_word(stem) for stem in stems]
    tokens = list(terms.TOKEN.finditer(spelling))
    for token in tokens:
        if token.lastgroup == "name":
            words.append(_name(token[0]))
        elif token.lastgroup == "unspaced":
            pairs = ["".join(pair) for pair in pairwise(token[0])] or [token[0]]
            words += [Word(pair, [(terms.hashed(pair),)]) for pair in pairs]
    # A word that mecab takes for grammar alone is one that it doesn't know.
    return words or [_korean_word(token[0]) for token in tokens]


def _korean_word(text: str) -> Word:
    return Word(text, [tuple(terms.syllable_terms(text)[:_LONGEST_FORM_TERMS])])


def _name(text: str) -> Word:
    runs = terms.runs_in(text) or [text]
    apart = tuple(terms.word_terms(runs))
    is_address = "." in text
    is_code = is_address or any(run.isdecimal() for run in runs)
    is_code = is_code and len(text) >= _SHORTEST_CODE
    if len(runs) == 1:
        return Word(text, [apart], is_code)
    together = tuple(terms.word_terms(terms.joined(*pair) for pair in pairwise(runs)))
    forms = [together]
    first, *rest = runs
    if terms.THOUSANDS.fullmatch(text):
        forms.append(tuple(terms.word_terms(["".join(runs)])))
    elif not is_address and sum(run.isdecimal() for run in runs) <= 1:
        # "rtx4090" may be written "rtx 4090", but "2.4" is not in any text with a 2 and a 4.
        forms.append(apart)
    elif first.isalpha() and len(rest) > 1 and all(map(str.isdecimal, rest)):
        # A version may stand apart from its product's name, and without its "v".
        forms.append(together[1:] if first == "v" else apart[:1] + together[1:])
    return Word(text, forms, is_code)


def _core(typed: str, pieces: Sequence[Located]) -> str:
    stops = [piece.stop for piece in pieces if piece.stems or piece.is_suffix]
    return typed[: stops[-1]] if stops and min(typed) >= "가" else typed


def _add_other_spacings(parts: Sequence[Part]) -> None:
    """Let a short query's words be found as they were typed, and however a text spaces them."""
    for part in parts:
        as_typed = tuple(terms.typed_terms(terms.with_symbols_spelled(part.typed)))
        without_particle = _without_particle(part)
        for word in part.words:
            _add_forms(word, [*_split_forms(word.text), as_typed, without_particle])

    words = [word for part in parts for word in part.words]
    for first, second in pairwise(words):
        if _is_korean(first.text) and _is_korean(second.text):
            # A word of one syllable has no term of its own inside a compound.
            across = tuple(terms.syllable_terms(first.text + second.text))
            for word in (first, second):
                if len(word.text) == 1:
                    _add_forms(word, [across])
        elif _ENGLISH_WORD.fullmatch(first.text + second.text):
            as_one = tuple(terms.word_terms([first.text + second.text]))
            _add_forms(first, [as_one])
            _add_forms(second, [as_one])


def _spelling_of(part: Part) -> list[Word]:
    """Return a part just as it was typed, if its stems leave any of that out: helpful, not help."""
    typed = part.typed.rstrip(".,!?~")
    if _ENGLISH_WORD.fullmatch(typed) and english_stem(typed) != typed:
        return [Word(typed, [(terms.verbatim_term(typed),)], is_optional=True)]
    if _SYLLABLES.fullmatch(typed) and all(word.text != typed for word in part.words):
        return [Word(typed, [tuple(terms.syllable_terms(typed))], is_optional=True)]
    return []


def _without_particle(part: Part) -> Form:
    """Return the terms of a noun that mecab doesn't know, and so can't part from its particle."""
    noun = _NOUN_WITH_PARTICLE.fullmatch(part.typed)
    # 아파요 is a verb, and no 아파 as in 아파트.
    if not noun or part.typed.endswith(("요", "야", "임")) or is_dictionary_noun(part.typed):
        return ()
    return tuple(terms.syllable_terms(noun["noun"]))


def _split_forms(text: str) -> list[Form]:
    """Return a Korean word's terms as they are with a space at each place in it."""
    if not _is_korean(text) or not 2 < len(text) <= _LONGEST_SPLIT_SYLLABLES:
        return []
    return [
        tuple(terms.syllable_terms(text[:cut]) + terms.syllable_terms(text[cut:]))
        for cut in range(1, len(text))
    ]


def _add_forms(word: Word, forms: Iterable[Form]) -> None:
    """Add the forms that could show the word where none of its others does."""
    for form in forms:
        if form and not any(set(known).issubset(form) for known in word.forms):
            word.forms.append(form[:_LONGEST_FORM_TERMS])


def _is_korean(text: str) -> bool:
    return is_syllable(text[0])
