"""Order scored texts, and let one of each set of repeats stand for them all."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from s2v.text.folding import fold, fold_links

REPEAT_BYTES = 8


class Scored(NamedTuple):
    """A candidate: one distinct text, and how well it matches the query."""

    score: float
    owners: tuple[int, ...]
    """The ids of the messages that it is from, or its position in a file. The lower wins a tie."""
    row: int
    """Where to find the text again."""
    repeat: bytes
    """Equal for texts that are repeats of each other."""
    copies: int
    reading: int = 0
    """Which reading of the query it matches."""


def repeat_key(text: str) -> str:
    """Return a key that texts share if they differ only in spacing and how they trail off."""
    joined = fold(text).replace(" ", "")
    words = joined.rstrip(".,!?~^;ㅋㅎㅠㅜ") or joined
    return " ".join([words, *fold_links(text)])


def repeat_hash(text: str) -> bytes:
    return hash_text(repeat_key(text), REPEAT_BYTES)


def hash_text(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()


def best_of_repeats(candidates: Iterable[Scored], count: int | None = None) -> list[Scored]:
    """Return the best of each set of repeats with all their copies counted, best first.

    A message appears once, whether by one of its parts, by an item, or within a burst.
    """
    ranked = sorted(candidates, key=lambda each: (-each.score, each.owners))
    copies: dict[bytes, dict[int, int]] = defaultdict(dict)
    for candidate in ranked:
        copies[candidate.repeat][candidate.row] = candidate.copies
    best: list[Scored] = []
    shown_owners: set[int] = set()
    for candidate in ranked:
        if len(best) == count:
            break
        copies_by_row = copies.pop(candidate.repeat, None)
        if copies_by_row and shown_owners.isdisjoint(candidate.owners):
            shown_owners.update(candidate.owners)
            best.append(candidate._replace(copies=sum(copies_by_row.values())))
    return best
