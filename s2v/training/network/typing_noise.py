"""Retype tidy Korean as people type in chat, so that a network learns to read through it."""

import random
import re
import unicodedata

_JOINED_SHARE = 0.15
"""This share of texts loses some of its spaces, or all."""
_SLIPPED_SHARE = 0.12
_PLAYFUL_SHARE = 0.05

_SPACE_IN_KOREAN = re.compile("(?<=[가-힣]) (?=[가-힣])")
# Vowels that sound alike or whose keys are neighbours, and consonants typed without Shift.
_SLIPS = str.maketrans("ᅢᅦᅫᅬᅤᅨᅡᅥᅩᅮᅳᅵᆻᄁᄄᄈᄊᄍᆭᆶ", "ᅦᅢᅬᅫᅨᅦᅥᅡᅮᅩᅮᅡᆺᄀᄃᄇᄉᄌᆫᆯ")
_FINAL_CONSONANT = re.compile("[\u11a8-\u11c2]")
_LAST_OPEN_VOWEL = re.compile(r"(?<=[\u1161-\u1175])\W*$")
_PLAYFUL_FINALS = "ᆼᆼᆷᆿᇂᆺ"
"""As in 고마워용 and 진짴."""


def retype(text: str, rng: random.Random) -> str:
    """Return the text, now and then with spaces dropped, a key missed or a playful ending."""
    if rng.random() < _JOINED_SHARE:
        dropped_share = rng.choice([0.3, 0.6, 1])
        text = _SPACE_IN_KOREAN.sub(lambda _: "" if rng.random() < dropped_share else " ", text)
    if rng.random() < _SLIPPED_SHARE:
        text = unicodedata.normalize("NFC", _slip(unicodedata.normalize("NFD", text), rng))
    if rng.random() < _PLAYFUL_SHARE:
        letters = unicodedata.normalize("NFD", text)
        letters = _LAST_OPEN_VOWEL.sub(rng.choice(_PLAYFUL_FINALS), letters, count=1)
        text = unicodedata.normalize("NFC", letters)
    return text


def _slip(letters: str, rng: random.Random) -> str:
    """Mistype one letter of a decomposed text, or miss a final consonant."""
    slips = []
    for place, letter in enumerate(letters):
        if ord(letter) in _SLIPS:
            slips.append((place, letter.translate(_SLIPS)))
        elif _FINAL_CONSONANT.match(letter):
            slips.append((place, ""))
    if not slips:
        return letters
    place, typed = rng.choice(slips)
    return letters[:place] + typed + letters[place + 1 :]
