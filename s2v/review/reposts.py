"""Find the stored post that a long one repeats, days later."""

import asyncio
from collections.abc import Collection, Sequence

import numpy as np

from s2v.isolation import isolated
from s2v.records.case import REPOST_AFTER, REPOST_WITHIN, Level
from s2v.records.ids import id_at
from s2v.records.message import Message
from s2v.review.detector import Post
from s2v.review.fingerprints import LONG, Fingerprint, fingerprint_of, likeness, sketch
from s2v.store.tables.messages import Messages

_MAX_POSTS = 20_000
_SKETCH, _AGREEING, _CHECKED = 32, 9, 20
_ALIKE: dict[Level, float] = {"low": 0.9, "normal": 0.75, "high": 0.65}
_ROW = np.dtype([("seq", np.int64), ("id", np.int64), ("sketch", np.uint16, _SKETCH)])


class LongPosts:
    """Sketches of one server's latest long posts, which follow the store as it grows."""

    def __init__(self, messages: Messages, guild_id: int) -> None:
        self._messages, self._guild_id = messages, guild_id
        self._rows = np.zeros(0, _ROW)
        self._last_seq = 0

    async def catch_up(self, now: float) -> None:
        oldest = id_at(now - REPOST_WITHIN)
        async for last_seq, found in self._messages.long_texts(
            self._guild_id, self._last_seq, oldest, LONG
        ):
            added = await asyncio.to_thread(_sketches, found)
            rows = np.concatenate([self._rows[self._rows["id"] > oldest], added])
            self._rows = rows[np.argsort(rows["id"], kind="stable")[-_MAX_POSTS:]]
            self._last_seq = last_seq

    def remove(self, seqs: Collection[int]) -> None:
        self._rows = self._rows[~np.isin(self._rows["seq"], list(seqs))]

    async def repeated_by(self, post: Post) -> list[Message]:
        """Return the posts that this one repeats, latest first."""
        sighting, shape = post
        if len(shape.grams) < LONG:
            return []
        span = [id_at(sighting.at - REPOST_WITHIN), id_at(sighting.at - REPOST_AFTER)]
        rows = self._rows[slice(*self._rows["id"].searchsorted(span))]
        agreeing = (rows["sketch"] == sketch(shape.grams)[:_SKETCH]).sum(axis=1)
        best = np.argsort(agreeing, kind="stable")[-_CHECKED:]
        seqs = rows["seq"][best[agreeing[best] >= _AGREEING]].tolist()
        if not seqs:
            return []
        stored = (await self._messages.by_seq(seqs)).values()
        earlier = sorted((m for m in stored if m.id != sighting.message.id), key=lambda m: -m.id)
        return await asyncio.to_thread(_alike, shape, earlier, _ALIKE[sighting.level])


def _sketches(
    found: Sequence[tuple[int, int, str]],
) -> np.ndarray[tuple[int, ...], np.dtype[np.void]]:
    read = isolated(fingerprint_of, None)
    grams = ((seq, id, shape.grams) for seq, id, text in found if (shape := read(text)))
    rows = [(seq, id, sketch(each)[:_SKETCH]) for seq, id, each in grams if len(each) >= LONG * 0.7]
    return np.array(rows, _ROW)


def _alike(shape: Fingerprint, earlier: Sequence[Message], alike: float) -> list[Message]:
    # By their words alone: sharing a link doesn't make a repost.
    scores = likeness(
        Fingerprint(shape.grams, frozenset()), [fingerprint_of(m.text) for m in earlier]
    )
    return [message for message, score in zip(earlier, scores, strict=True) if score >= alike]
