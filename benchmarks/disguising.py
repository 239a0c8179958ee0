"""Seeded disguises for a spam text, as raiders apply them."""

import re
import string
import unicodedata

_LINK = re.compile(r"((?:https?://|www\.)\S+)")
_LOOK_ALIKES = dict(zip("aceopxyijsABCEHKMOPTX", "асеорхуіјѕΑΒСΕΗΚΜΟΡΤΧ", strict=True))
_LEET = dict(zip("aeios", "43105", strict=True))
_ENGLISH_FILLERS = [
    "hey",
    "guys",
    "please",
    "now",
    "really",
    "today",
    "just",
    "wow",
    "bro",
    "seriously",
]
_KOREAN_FILLERS = ["진짜", "지금", "여러분", "빨리", "오늘만", "꼭", "대박", "ㄹㅇ", "완전", "님들"]
_FULL_WIDTH_OFFSET = 0xFEE0


def _letterwise(change):
    """Return a disguise that changes a random share of the letters, but leaves links working."""

    def disguise(text, rng):
        rate = rng.uniform(0.2, 1)

        def maybe_changed(character):
            if character.isalnum() and rng.random() < rate:
                return change(character, rng)
            return character

        # The split puts links at the odd positions.
        parts = _LINK.split(text)
        parts[::2] = ["".join(map(maybe_changed, part)) for part in parts[::2]]
        return "".join(parts)

    return disguise


def _jamo(letter, _):
    """Spell a Korean syllable as loose jamo."""
    if not "가" <= letter <= "힣":
        return letter
    sounds = [unicodedata.name(c).split()[-1] for c in unicodedata.normalize("NFD", letter)]
    return "".join(unicodedata.lookup(f"HANGUL LETTER {sound}") for sound in sounds)


def _noise(rng, least, most):
    return "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(least, most)))


def _reworded(text, rng):
    """Drop, add, replace or swap about one word in six."""
    words = text.split()
    fillers = _KOREAN_FILLERS if re.search("[가-힣]", text) else _ENGLISH_FILLERS
    for _ in range(max(1, round(len(words) / 6))):
        at = rng.randrange(len(words))
        filler = rng.choice(fillers)
        pair = words[at : at + 2]
        added = [filler, *pair]
        swapped = pair[::-1]
        edits = [added, swapped]
        if len(words) > 3 and not _LINK.search(words[at]):
            dropped = pair[1:]
            replaced = [filler, *dropped]
            edits += [dropped, replaced]
        words[at : at + 2] = rng.choice(edits)
    return " ".join(words)


DISGUISES = {
    "rewording": _reworded,
    "links": lambda text, rng: _LINK.sub(f"https://{_noise(rng, 4, 9)}.example/x", text),
    "suffix": lambda text, rng: f"{text} {_noise(rng, 4, 12)}",
    "jamo": _letterwise(_jamo),
    "look-alikes": _letterwise(lambda c, rng: rng.choice([_LOOK_ALIKES, _LEET]).get(c, c)),
    "full-width": _letterwise(lambda c, _: chr(ord(c) + _FULL_WIDTH_OFFSET) if c.isascii() else c),
    "spacing": _letterwise(lambda c, rng: c + rng.choice(" .-_*·/")),
    "invisible": _letterwise(lambda c, rng: c + rng.choice("\u200b\u200c\u200d\u2060\u00ad\u3164")),
}


def disguised(text, rng):
    """Apply one to three disguises, chosen anew for each copy."""
    chosen = rng.sample(list(DISGUISES), rng.randint(1, 3))
    for name, disguise in DISGUISES.items():
        if name in chosen:
            text = disguise(text, rng)
    return text
