"""From an index's shortlist to exact matches, reading as little of the store as will do."""

from typing import NamedTuple

import numpy as np

from s2v.records.search import Match
from s2v.search import stored_vectors
from s2v.search.quantize import Query
from s2v.search.vector_index import Shortlist
from s2v.store.tables.messages import Messages

_FIRST_READ, _MOST_READ = 48, 1000
_DOUBT = 1.7
"""A text is read if its estimate is within this many standard errors of making the list."""


class _Best(NamedTuple):
    row: int
    score: float
    copies: int


async def best_matches(
    store: Messages, query: Query, shortlist: Shortlist, min_score: float, count: int
) -> list[Match]:
    """Return the best matches, each message once, and each set of repeats as its best text."""
    columns = (shortlist.text_ids, shortlist.message_ids, shortlist.copies)
    text_ids, message_ids, copies = (column[:_MOST_READ].tolist() for column in columns)
    hopes = shortlist.estimates[:_MOST_READ] + _DOUBT * query.error
    scored: list[tuple[float, int, bytes]] = []
    best: list[_Best] = []
    start, stop = 0, min(max(_FIRST_READ, 2 * count), len(text_ids))
    while start < stop:
        stored = await store.vectors(text_ids[start:stop])
        rows = [row for row in range(start, stop) if text_ids[row] in stored]
        scores, repeats = stored_vectors.scores(
            query.vector, [stored[text_ids[row]] for row in rows]
        )
        scored += [each for each in zip(scores, rows, repeats, strict=True) if each[0] >= min_score]
        best = _merged(scored, message_ids, copies, count)
        to_beat = best[-1].score if len(best) == count else min_score
        start, stop = stop, min(int(np.count_nonzero(hopes >= to_beat)), 3 * stop)
    seqs = [int(shortlist.seqs[each.row]) for each in best]
    messages = await store.by_seq(seqs)
    return [
        Match(messages[seq], each.score, each.copies)
        for seq, each in zip(seqs, best, strict=True)
        if seq in messages
    ]


def _merged(
    scored: list[tuple[float, int, bytes]], message_ids: list[int], copies: list[int], count: int
) -> list[_Best]:
    total: dict[bytes, int] = {}
    for _, row, repeat in scored:
        total[repeat] = total.get(repeat, 0) + copies[row]
    # By message, since a forum post's title and body share an id.
    best: dict[int, _Best] = {}
    for score, row, repeat in sorted(scored, key=lambda each: (-each[0], message_ids[each[1]])):
        if repeat in total and len(best) < count:
            best.setdefault(message_ids[row], _Best(row, score, total.pop(repeat)))
    return list(best.values())
