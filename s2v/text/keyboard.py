"""What a member may have meant to type: on the other keyboard layout, or without a slip.

The Korean layout is the standard one, Dubeolsik.
"""

import re
import string
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from s2v.text.terms import INITIALS
from s2v.text.tokens import is_syllable

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = "".join(_KEY_ROWS) + "QWERTOP"
_LETTERS = "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡㅃㅉㄸㄲㅆㅒㅖ"
_LETTER_OF_KEY = dict(zip(_KEYS, _LETTERS, strict=True))
_KEY_OF_LETTER = dict(zip(_LETTERS, _KEYS, strict=True))

# The keys of each part of a syllable, in Unicode's order.
_INITIAL_KEYS = [_KEY_OF_LETTER[initial] for initial in INITIALS]
_VOWEL_KEYS = "k o i O j p u P h hk ho hl y n nj np nl b m ml l".split()  # noqa: SIM905
_FINAL_KEYS = ",r,R,rt,s,sw,sg,e,f,fr,fa,fq,ft,fx,fv,fg,a,q,qt,t,T,d,w,c,z,x,v,g".split(",")  # noqa: SIM905
_DOUBLE_LETTERS = dict(
    zip(
        "ㅘㅙㅚㅝㅞㅟㅢㄳㄵㄶㄺㄻㄼㄽㄾㄿㅀㅄ",
        [keys for keys in _VOWEL_KEYS + _FINAL_KEYS if len(keys) == 2],
        strict=True,
    )
)
_SOUND_ALIKES = [("ho", "hl", "np"), ("o", "p"), ("P", "p"), ("ml", "l")]
"""ㅙ ㅚ ㅞ, ㅐ ㅔ, ㅖ ㅔ and ㅢ ㅣ, which are misspelled rather than mistyped."""


def _any_of(keys: list[str]) -> str:
    return "|".join(sorted(keys, key=len, reverse=True))


_SYLLABLE_KEYS = re.compile(
    f"(?P<initial>{_any_of(_INITIAL_KEYS)})"
    f"(?P<vowel>{_any_of(_VOWEL_KEYS)})"
    f"(?P<final>{_any_of(_FINAL_KEYS)})"
    f"(?!{_any_of(_VOWEL_KEYS)})"  # a consonant before a vowel opens the next syllable
)


class _Key(NamedTuple):
    row: int
    column: float


_POSITIONS = {
    key: _Key(row, column + row / 2)
    for row, keys in enumerate(_KEY_ROWS)
    for column, key in enumerate(keys)
}


def to_korean(keys: str) -> str:
    """Return what these keys type on the Korean layout: "rkdghk" is "강화"."""
    if keys.isupper():  # Caps Lock, which the Korean layout ignores
        keys = keys.lower()
    keys = "".join(key if key in _LETTER_OF_KEY else key.lower() for key in keys)
    composed = _SYLLABLE_KEYS.sub(_syllable, keys)
    return "".join(_LETTER_OF_KEY.get(key, key) for key in composed)


def to_english(korean: str) -> str:
    """Return the keys that type a Korean text: "ㅍㅔㅜ" is "vpn"."""
    return "".join(map(_keys_of, korean))


def korean_slips(word: str) -> list[str]:
    """Return the words that differ from a Korean one by a slip in one syllable."""
    return [
        word[:position] + meant + word[position + 1 :]
        for position, syllable in enumerate(word)
        if is_syllable(syllable)
        for meant in _near_syllables(syllable)
    ]


def english_slips(word: str) -> list[str]:
    """Return the words that are one letter away from an English one, and start as it does."""
    rest = _edits(word[1:], lambda key: string.ascii_lowercase, string.ascii_lowercase)
    return [word[:1] + each for each in rest]


@cache
def _near_syllables(syllable: str) -> list[str]:
    keys = _keys_of(syllable)
    variants = _edits(keys, _near_keys, _KEYS)
    for alikes in _SOUND_ALIKES:
        variants += [keys.replace(typed, meant) for typed in alikes for meant in alikes]
    matches = filter(None, map(_SYLLABLE_KEYS.fullmatch, variants))
    return sorted(set(map(_syllable, matches)) - {syllable})


def _edits(keys: str, in_place_of: Callable[[str], str], missed_keys: str) -> list[str]:
    """Undo each slip: a key that was missed, added, hit for another, or swapped with the next."""
    edits = [keys + missed for missed in missed_keys]
    for position, key in enumerate(keys):
        before = keys[:position]
        after = keys[position + 1 :]
        edits += [before + missed + key + after for missed in missed_keys]
        edits.append(before + after)
        edits += [before + meant + after for meant in in_place_of(key)]
        edits.append(before + after[:1] + key + after[1:])
    return sorted(set(edits) - {keys})


def _near_keys(key: str) -> str:
    """Return the keys around one, and the same with Shift."""
    here = _POSITIONS[key.lower()]
    near = [
        other
        for other, there in _POSITIONS.items()
        if abs(there.row - here.row) <= 1 and abs(there.column - here.column) <= 1
    ]
    return "".join(near) + key.upper()


def _syllable(keys: re.Match[str]) -> str:
    number = _INITIAL_KEYS.index(keys["initial"])
    number = number * len(_VOWEL_KEYS) + _VOWEL_KEYS.index(keys["vowel"])
    number = number * len(_FINAL_KEYS) + _FINAL_KEYS.index(keys["final"])
    return chr(ord("가") + number)


def _keys_of(character: str) -> str:
    if not is_syllable(character):
        return _KEY_OF_LETTER.get(character) or _DOUBLE_LETTERS.get(character, character)
    number, final = divmod(ord(character) - ord("가"), len(_FINAL_KEYS))
    initial, vowel = divmod(number, len(_VOWEL_KEYS))
    return _INITIAL_KEYS[initial] + _VOWEL_KEYS[vowel] + _FINAL_KEYS[final]
