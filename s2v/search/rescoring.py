"""Turn an index's shortlist into exact scores, reading as few stored vectors as will do."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from s2v.models.vectors import Floats
from s2v.search import stored_vectors
from s2v.search.keywords.phrases import Phrases
from s2v.search.ranking import Scored, best_of_repeats, repeat_hash
from s2v.search.readings import Reading
from s2v.search.score_scale import ScaledQuery
from s2v.search.server_index import TEXTS_FOR_A_PHRASE, Shortlist
from s2v.store.tables import Tables

_FIRST_READ = 32
_MOST_READ = 1000
_GROWTH = 3


class _Compared(NamedTuple):
    """A row of the shortlist that is still stored."""

    row: int
    cosine: float
    repeat: bytes


async def rescore(
    tables: Tables,
    vector: Floats,
    reading: Reading | None,
    shortlist: Shortlist,
    min_score: float,
    count: int,
) -> list[Scored]:
    """Score the likeliest texts, until no other could be among the best `count`."""
    has_phrase = reading is not None and bool(reading.wording.phrases)
    upper_bounds = shortlist.upper_bounds[: TEXTS_FOR_A_PHRASE if has_phrase else _MOST_READ]
    candidates: list[Scored] = []
    start = 0
    stop = min(max(_FIRST_READ, 2 * count), len(upper_bounds))
    while start < stop:
        rows = list(range(start, stop))
        if reading and has_phrase:
            keys = shortlist.keys[rows].tolist()
            holding = await _holding(tables, keys, reading.wording.phrases)
            rows = [row for row, key in zip(rows, keys, strict=True) if key in holding]
        candidates += await _score(tables, vector, reading, shortlist, rows, min_score)

        best = best_of_repeats(candidates, count)
        to_beat = best[-1].score if len(best) == count else min_score
        still_possible = int(np.count_nonzero(upper_bounds >= to_beat))
        start = stop
        stop = min(still_possible, _GROWTH * stop, stop + _MOST_READ)
    return candidates


async def texts_of(tables: Tables, keys: Collection[int]) -> dict[int, str]:
    """Return the texts of the index's rows, by key."""
    messages = await tables.messages.by_seq(key for key in keys if key > 0)
    segments = await tables.segments.by_key([key for key in keys if key < 0])
    texts = {key: message.text for key, message in messages.items()}
    return texts | {key: segment.text for key, segment in segments.items()}


async def _holding(tables: Tables, keys: Collection[int], phrases: Phrases) -> set[int]:
    texts = await texts_of(tables, keys)
    return await asyncio.to_thread(lambda: {key for key in texts if phrases.are_in(texts[key])})


async def _score(
    tables: Tables,
    vector: Floats,
    reading: Reading | None,
    shortlist: Shortlist,
    rows: list[int],
    min_score: float,
) -> list[Scored]:
    """Return those of the shortlist's rows that are still stored and score high enough."""
    query = reading.query if reading else ScaledQuery(vector)
    fresh = [row for row in rows if not shortlist.is_stale[row]]
    stale = [row for row in rows if shortlist.is_stale[row]]
    compared = await _compare_vectors(tables, query, shortlist, fresh)
    compared += await _without_vectors(tables, shortlist, stale)
    rows = [each.row for each in compared]
    repeats = [each.repeat for each in compared]
    cosines = np.array([each.cosine for each in compared], np.float32)
    if reading and (stale or not vector.any()):
        cosines[[repeat == reading.repeat for repeat in repeats]] = 1
    scores = shortlist.boosts.take(np.array(rows, np.intp)).scores(cosines).tolist()

    keys = shortlist.keys[rows].tolist()
    owners = [(message_id,) for message_id in shortlist.message_ids[rows].tolist()]
    copies = shortlist.copies[rows].tolist()
    number = reading.number if reading else 0
    passing = [
        Scored(min(score, 1), owner, key, repeat, copy_count, number)
        for score, owner, key, repeat, copy_count in zip(
            scores, owners, keys, repeats, copies, strict=True
        )
        if score >= min_score
    ]
    segments = await tables.segments.by_key([each.row for each in passing if each.row < 0])
    return [
        each._replace(owners=tuple(piece.id for piece in segments[each.row].pieces))
        if each.row in segments
        else each
        for each in passing
    ]


async def _compare_vectors(
    tables: Tables, query: ScaledQuery, shortlist: Shortlist, rows: list[int]
) -> list[_Compared]:
    text_ids = shortlist.text_ids[rows].tolist()
    stored = await tables.messages.vectors(text_ids)
    rows = [row for row, text_id in zip(rows, text_ids, strict=True) if text_id in stored]
    vectors = [stored[text_id] for text_id in text_ids if text_id in stored]
    cosines = query.cosines(stored_vectors.unpack(vectors, len(query.vector)))
    return list(map(_Compared, rows, cosines.tolist(), map(stored_vectors.repeat_of, vectors)))


async def _without_vectors(
    tables: Tables, shortlist: Shortlist, rows: list[int]
) -> list[_Compared]:
    """Give a cosine of 0 to texts whose vectors are another model's."""
    if not rows:
        return []
    row_of_key = dict(zip(shortlist.keys[rows].tolist(), rows, strict=True))
    texts = await texts_of(tables, row_of_key)

    def hash_repeats() -> list[_Compared]:
        return [_Compared(row_of_key[key], 0, repeat_hash(text)) for key, text in texts.items()]

    return await asyncio.to_thread(hash_repeats)
