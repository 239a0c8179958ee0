"""Find the stored message that a long one repeats, days later."""

import asyncio
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from s2v.isolation import isolated
from s2v.records.case import REPOST_AFTER, REPOST_WITHIN, Level, Sighting, Standing
from s2v.records.ids import id_at
from s2v.records.message import Message
from s2v.review import benign_repeats
from s2v.review.observations import Observation, Suspicion
from s2v.search.letter_grams import Grams, grams_of, overlap, sketch
from s2v.store.tables.messages import Messages
from s2v.text.disguises import skeleton, visible

MIN_REPOST_GRAMS = 150
"""A message this long is worth checking for being a repost."""
_MAX_SKETCHES = 20_000
_MIN_ORIGINAL_GRAMS = MIN_REPOST_GRAMS * 0.7
"""An original may be somewhat shorter than its repost."""
_SKETCH_VALUES = 32
_MIN_AGREEING_VALUES = 9
_MAX_CANDIDATES = 20
"""How many messages with agreeing sketches are read from the store and compared in full."""
_MIN_OVERLAP: dict[Level, float] = {"low": 0.9, "normal": 0.75, "high": 0.65}

_SKETCH_ROW = np.dtype([("seq", np.int64), ("id", np.int64), ("sketch", np.uint16, _SKETCH_VALUES)])


def could_be_repost(post: Observation) -> bool:
    """Whether a post is long, and not one that staff, a feed or a helper would repeat."""
    is_members = post.sighting.standing in (Standing.NEWCOMER, Standing.REGULAR)
    is_long = len(post.fingerprint.grams) >= MIN_REPOST_GRAMS
    return is_members and is_long and post.suspicion != Suspicion.ROUTINE


class LongPosts:
    """Finds reposts among one server's latest long messages, of which it keeps MinHash sketches."""

    def __init__(self, messages: Messages, guild_id: int) -> None:
        self._messages = messages
        self._guild_id = guild_id
        self._rows = np.zeros(0, _SKETCH_ROW)
        """In the order of their message ids, and so of time."""
        self._last_seq = 0

    async def catch_up(self, now: float) -> None:
        """Sketch the long messages that were stored since the last call, and drop the oldest."""
        oldest_id = id_at(now - REPOST_WITHIN)
        pages = self._messages.long_texts(
            self._guild_id, self._last_seq, oldest_id, MIN_REPOST_GRAMS
        )
        async for last_seq, texts in pages:
            added = await asyncio.to_thread(_sketch_rows, texts)
            kept = self._rows[self._rows["id"] > oldest_id]
            rows = np.concatenate([kept, added])
            by_age = np.argsort(rows["id"], kind="stable")
            self._rows = rows[by_age[-_MAX_SKETCHES:]]
            self._last_seq = last_seq

    def remove(self, seqs: Collection[int]) -> None:
        """Drop the sketches of erased messages."""
        is_erased = np.isin(self._rows["seq"], list(seqs))
        self._rows = self._rows[~is_erased]

    async def repeated_by(self, sighting: Sighting) -> list[Message]:
        """Return the stored messages that this one repeats, latest first."""
        grams = await asyncio.to_thread(_own_grams, sighting.message.text)
        if len(grams) < MIN_REPOST_GRAMS:
            return []
        seqs = self._candidate_seqs(grams, sighting.at)
        if not seqs:
            return []
        stored = await self._messages.by_seq(seqs)
        candidates = [message for message in stored.values() if message.id != sighting.message.id]
        candidates.sort(key=lambda message: -message.id)
        min_overlap = _MIN_OVERLAP[sighting.level]
        return await asyncio.to_thread(_with_same_words, grams, candidates, min_overlap)

    def _candidate_seqs(self, grams: Grams, posted_at: float) -> list[int]:
        """Return the messages of the right age to be the original whose sketches agree most."""
        start = self._rows["id"].searchsorted(id_at(posted_at - REPOST_WITHIN))
        stop = self._rows["id"].searchsorted(id_at(posted_at - REPOST_AFTER))
        rows = self._rows[start:stop]
        agreeing_values = (rows["sketch"] == _short_sketch(grams)).sum(axis=1)
        best = np.argsort(agreeing_values, kind="stable")[-_MAX_CANDIDATES:]
        good_enough = best[agreeing_values[best] >= _MIN_AGREEING_VALUES]
        seqs: list[int] = rows["seq"][good_enough].tolist()
        return seqs


def _own_grams(text: str) -> Grams:
    """Return the grams of a writer's own words. Quoting an old post is no repost."""
    own_words = benign_repeats.without_quoted(visible(text))
    return grams_of(skeleton(benign_repeats.without_labels(own_words)))


def _short_sketch(grams: Grams) -> NDArray[np.uint16]:
    return sketch(grams)[:_SKETCH_VALUES]


def _sketch_rows(texts: Sequence[tuple[int, int, str]]) -> NDArray[np.void]:
    """Return a row for each stored text that is long enough to be an original."""
    own_grams = isolated(_own_grams, grams_of(""))
    rows = []
    for seq, message_id, text in texts:
        grams = own_grams(text)
        if len(grams) >= _MIN_ORIGINAL_GRAMS:
            rows.append((seq, message_id, _short_sketch(grams)))
    return np.array(rows, _SKETCH_ROW)


def _with_same_words(
    grams: Grams, candidates: Sequence[Message], min_overlap: float
) -> list[Message]:
    """Return the candidates with nearly these words. Sharing a link doesn't make a repost."""
    scores = overlap(grams, [_own_grams(message.text) for message in candidates])
    scored = zip(candidates, scores, strict=True)
    return [message for message, score in scored if score >= min_overlap]
