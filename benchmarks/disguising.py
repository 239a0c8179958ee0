"""Seeded disguises for a spam text, as raiders apply them."""

import re
import string
import unicodedata

_LINK = re.compile(r"((?:https?://|www\.)\S+)")
_TWINS = dict(zip("aceopxyijsABCEHKMOPTX", "асеорхуіјѕΑΒСΕΗΚΜΟΡΤΧ", strict=True))
_LEET = dict(zip("aeios", "43105", strict=True))
_FILLERS = {
    False: ["hey", "guys", "please", "now", "really", "today", "just", "wow", "bro", "seriously"],
    True: ["진짜", "지금", "여러분", "빨리", "오늘만", "꼭", "대박", "ㄹㅇ", "완전", "님들"],
}


def _letterwise(change):
    """A link has to stay a link."""

    def disguise(text, rng):
        rate, parts = rng.uniform(0.2, 1), _LINK.split(text)
        parts[::2] = [
            "".join(change(c, rng) if c.isalnum() and rng.random() < rate else c for c in part)
            for part in parts[::2]
        ]
        return "".join(parts)

    return disguise


def _jamo(letter, _):
    if not "가" <= letter <= "힣":
        return letter
    sounds = [unicodedata.name(c).split()[-1] for c in unicodedata.normalize("NFD", letter)]
    return "".join(unicodedata.lookup(f"HANGUL LETTER {sound}") for sound in sounds)


def _noise(rng, least, most):
    return "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(least, most)))


def _reworded(text, rng):
    """Drop, add, replace or swap about one word in six."""
    words, fillers = text.split(), _FILLERS[bool(re.search("[가-힣]", text))]
    for _ in range(max(1, round(len(words) / 6))):
        at, filler = rng.randrange(len(words)), rng.choice(fillers)
        edits = [[filler, *words[at : at + 2]], words[at : at + 2][::-1]]
        if len(words) > 3 and not _LINK.search(words[at]):
            edits += [words[at + 1 : at + 2], [filler, *words[at + 1 : at + 2]]]
        words[at : at + 2] = rng.choice(edits)
    return " ".join(words)


DISGUISES = {
    "rewording": _reworded,
    "links": lambda text, rng: _LINK.sub(f"https://{_noise(rng, 4, 9)}.example/x", text),
    "suffix": lambda text, rng: f"{text} {_noise(rng, 4, 12)}",
    "jamo": _letterwise(_jamo),
    "look-alikes": _letterwise(lambda c, rng: rng.choice([_TWINS, _LEET]).get(c, c)),
    "full-width": _letterwise(lambda c, _: chr(ord(c) + 0xFEE0) if c.isascii() else c),
    "spacing": _letterwise(lambda c, rng: c + rng.choice(" .-_*·/")),
    "invisible": _letterwise(lambda c, rng: c + rng.choice("\u200b\u200c\u200d\u2060\u00ad\u3164")),
}


def disguised(text, rng):
    """Apply one to three disguises, chosen anew for each copy."""
    chosen = rng.sample(list(DISGUISES), rng.randint(1, 3))
    for name, disguise in DISGUISES.items():
        text = disguise(text, rng) if name in chosen else text
    return text
