"""Turn an index's shortlist into exact scores, reading as few stored vectors as will do."""

import numpy as np

from s2v.search import stored_vectors
from s2v.search.quantize import Query
from s2v.search.ranking import Scored, best_of_repeats
from s2v.search.vector_index import Shortlist
from s2v.store.tables.messages import Messages

_FIRST_READ = 48
_MOST_READ = 1000
_GROWTH = 3
_STANDARD_ERRORS = 1.7
"""A text is read if its estimate is within this many of making the list."""


async def rescore(
    messages: Messages, query: Query, shortlist: Shortlist, min_score: float, count: int
) -> list[Scored]:
    """Score the likeliest texts, until no other could be among the best `count`."""
    text_ids = shortlist.text_ids[:_MOST_READ].tolist()
    message_ids = shortlist.message_ids[:_MOST_READ].tolist()
    seqs = shortlist.seqs[:_MOST_READ].tolist()
    copies = shortlist.copies[:_MOST_READ].tolist()
    upper_bounds = shortlist.estimates[:_MOST_READ] + _STANDARD_ERRORS * query.error

    candidates: list[Scored] = []
    start = 0
    stop = min(max(_FIRST_READ, 2 * count), len(text_ids))
    while start < stop:
        vectors = await messages.vectors(text_ids[start:stop])
        rows = [row for row in range(start, stop) if text_ids[row] in vectors]
        scores, repeats = stored_vectors.scores(query.vector, [vectors[text_ids[r]] for r in rows])
        candidates += [
            Scored(score, message_ids[row], seqs[row], repeat, copies[row])
            for row, score, repeat in zip(rows, scores, repeats, strict=True)
            if score >= min_score
        ]
        best = best_of_repeats(candidates, count)
        to_beat = best[-1].score if len(best) == count else min_score
        still_possible = int(np.count_nonzero(upper_bounds >= to_beat))
        start = stop
        stop = min(still_possible, _GROWTH * stop)
    return candidates
