"""From an index's shortlist to exact matches, reading as little of the store as will do."""

from typing import NamedTuple

import numpy as np

from s2v import encoding
from s2v.codes import Query
from s2v.index import Shortlist
from s2v.records import Match
from s2v.store.messages import Messages

_FIRST_READ, _MOST_READ = 64, 1000
_DOUBT = 2.0
"""A text is read if its estimate is within this many standard errors of making the list."""


class _Best(NamedTuple):
    row: int
    score: float
    copies: int


async def best_matches(
    store: Messages, query: Query, shortlist: Shortlist, min_score: float, count: int
) -> list[Match]:
    """Return the best matches, each message once, and each set of repeats as its best text."""
    text_ids = shortlist.text_ids[:_MOST_READ].tolist()
    hopes = shortlist.estimates[:_MOST_READ] + _DOUBT * query.error
    scored: list[tuple[float, int, int]] = []
    best: list[_Best] = []
    start, stop = 0, min(max(_FIRST_READ, 2 * count), len(text_ids))
    while start < stop:
        stored = await store.vectors(text_ids[start:stop])
        rows = [row for row in range(start, stop) if text_ids[row] in stored]
        scores, repeats = encoding.scores(query.vector, [stored[text_ids[row]] for row in rows])
        scored += [each for each in zip(scores, rows, repeats, strict=True) if each[0] >= min_score]
        best = _merged(scored, shortlist)[:count]
        to_beat = best[-1].score if len(best) == count else min_score
        start, stop = stop, min(int(np.count_nonzero(hopes >= to_beat)), 3 * stop)
    seqs = [int(shortlist.seqs[each.row]) for each in best]
    messages = await store.by_seq(seqs)
    return [
        Match(messages[seq], each.score, each.copies)
        for seq, each in zip(seqs, best, strict=True)
        if seq in messages
    ]


def _merged(scored: list[tuple[float, int, int]], shortlist: Shortlist) -> list[_Best]:
    message_ids, copies = (column[:_MOST_READ].tolist() for column in shortlist[-2:])
    by_repeat: dict[int, _Best] = {}
    for score, row, repeat in sorted(scored, key=lambda each: (-each[0], message_ids[each[1]])):
        first = by_repeat.get(repeat, (row, score, 0))
        by_repeat[repeat] = _Best(first[0], first[1], first[2] + copies[row])
    # A forum post's title and body share an id.
    by_message: dict[int, _Best] = {}
    for each in by_repeat.values():
        by_message.setdefault(message_ids[each.row], each)
    return list(by_message.values())
