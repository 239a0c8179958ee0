"""Order scored texts, and let one of each set of repeats stand for them all."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from s2v.text.folding import fold


class Scored(NamedTuple):
    """A candidate: one distinct text, and how near it is to the query."""

    score: float
    owner: int
    """Its message's id, or its position in a file. The lower wins a tie."""
    row: int
    """Where to find the text again."""
    repeat: Hashable
    """Equal for texts that are repeats of each other."""
    copies: int


def repeat_key(text: str) -> str:
    """Return a key that texts share if they differ only in spacing and how they trail off."""
    joined = fold(text).replace(" ", "")
    return joined.rstrip(".,!?~^;ㅋㅎㅠㅜ") or joined


def best_of_repeats(candidates: Iterable[Scored], count: int | None = None) -> list[Scored]:
    """Return the best of each set of repeats with all their copies counted, best first.

    A message appears once, even if several of its parts match.
    """
    ranked = sorted(candidates, key=lambda each: (-each.score, each.owner))
    copies = Counter[Hashable]()
    for candidate in ranked:
        copies[candidate.repeat] += candidate.copies
    best: dict[int, Scored] = {}
    for candidate in ranked:
        if len(best) == count:
            break
        if candidate.repeat in copies:
            with_copies = candidate._replace(copies=copies.pop(candidate.repeat))
            best.setdefault(candidate.owner, with_copies)
    return list(best.values())
