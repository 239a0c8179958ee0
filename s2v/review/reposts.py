"""Find the stored message that a long one repeats, days later."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s2v.isolation import isolated
from s2v.records.case import REPOST_AFTER, REPOST_WITHIN, Level, Sighting, Standing
from s2v.records.ids import id_at, time_of
from s2v.records.message import Message
from s2v.review import benign_repeats
from s2v.review.observations import Observation, Suspicion
from s2v.search.letter_grams import Grams, grams_of_each, overlap, sketches_of
from s2v.store.tables.message_rows import LongText
from s2v.store.tables.messages import Messages
from s2v.text.disguises import skeleton, visible

_MIN_REPOST_GRAMS = 150
"""A message this long is worth checking for being a repost."""
_MAX_SKETCHES = 20_000
_MIN_ORIGINAL_GRAMS = _MIN_REPOST_GRAMS * 0.7
"""An original may be somewhat shorter than its repost."""
_SKETCH_VALUES = 32
_MIN_AGREEING_VALUES = 9
_MAX_CANDIDATES = 20
"""How many messages with agreeing sketches are read from the store and compared in full."""
_MIN_OVERLAP: dict[Level, float] = {"low": 0.9, "normal": 0.75, "high": 0.65}


class _Sketched(NamedTuple):
    """Some long messages, in parallel arrays with a column for each."""

    seqs: NDArray[np.int64]
    ids: NDArray[np.int64]
    sketches: NDArray[np.uint16]
    """A row for each MinHash value, so that one is compared with a whole row at once."""

    def columns(self, chosen: NDArray[np.intp]) -> "_Sketched":
        return _Sketched(self.seqs[chosen], self.ids[chosen], self.sketches.take(chosen, axis=1))

    def joined(self, other: "_Sketched") -> "_Sketched":
        return _Sketched(
            seqs=np.hstack([self.seqs, other.seqs]),
            ids=np.hstack([self.ids, other.ids]),
            sketches=np.hstack([self.sketches, other.sketches]),
        )


def could_be_repost(post: Observation) -> bool:
    """Whether a post is long, and not one that staff, a feed or a helper would repeat."""
    is_members = post.sighting.standing in (Standing.NEWCOMER, Standing.REGULAR)
    is_long = len(post.fingerprint.grams) >= _MIN_REPOST_GRAMS
    return is_members and is_long and post.suspicion != Suspicion.ROUTINE


class LongPosts:
    """Finds reposts among one server's latest long messages, of which it keeps MinHash sketches."""

    def __init__(self, messages: Messages, guild_id: int) -> None:
        self._messages = messages
        self._guild_id = guild_id
        self._held = _sketched([])
        """In the order of their message ids, and so of time."""
        self._last_seq = 0

    async def catch_up(self, now: float) -> None:
        """Sketch the long messages that were stored since the last call, and drop the oldest."""
        oldest_id = id_at(now - REPOST_WITHIN)
        pages = self._messages.long_texts(
            self._guild_id, self._last_seq, oldest_id, _MIN_REPOST_GRAMS
        )
        async for last_seq, texts in pages:
            added = await asyncio.to_thread(_sketched, texts)
            both = self._held.joined(added)
            by_age = np.argsort(both.ids, kind="stable")[-_MAX_SKETCHES:]
            self._held = both.columns(by_age[both.ids[by_age] > oldest_id])
            self._last_seq = last_seq

    def remove(self, seqs: Collection[int]) -> None:
        """Drop the sketches of erased messages."""
        is_erased = np.isin(self._held.seqs, list(seqs))
        self._held = self._held.columns(np.flatnonzero(~is_erased))

    def possible_reposts(self, message_ids: Collection[int]) -> set[int]:
        """Return those of some stored messages whose sketches agree with an earlier one's."""
        held = self._held
        return {
            message_id
            for message_id, sketch in zip(held.ids.tolist(), held.sketches.T, strict=True)
            if message_id in message_ids and self._candidate_seqs(sketch, time_of(message_id))
        }

    async def repeated_by(self, sighting: Sighting) -> list[Message]:
        """Return the stored messages that this one repeats, latest first."""
        (grams,) = await asyncio.to_thread(_own_grams, [sighting.message.text])
        if len(grams) < _MIN_REPOST_GRAMS:
            return []
        (sketch,) = sketches_of([grams], _SKETCH_VALUES)
        seqs = self._candidate_seqs(sketch, sighting.at)
        if not seqs:
            return []
        stored = await self._messages.by_seq(seqs)
        candidates = [message for message in stored.values() if message.id != sighting.message.id]
        candidates.sort(key=lambda message: -message.id)
        min_overlap = _MIN_OVERLAP[sighting.level]
        return await asyncio.to_thread(_with_same_words, grams, candidates, min_overlap)

    def _candidate_seqs(self, sketch: NDArray[np.uint16], posted_at: float) -> list[int]:
        """Return the messages of the right age to be the original whose sketches agree most."""
        held = self._held
        ages = [id_at(posted_at - REPOST_WITHIN), id_at(posted_at - REPOST_AFTER)]
        of_age = slice(*held.ids.searchsorted(ages))
        agrees = held.sketches[:, of_age] == sketch[:, None]
        agreeing_values = agrees.view(np.uint8).sum(axis=0, dtype=np.uint8)
        good_enough = np.flatnonzero(agreeing_values >= _MIN_AGREEING_VALUES)
        best = np.argsort(agreeing_values[good_enough], kind="stable")[-_MAX_CANDIDATES:]
        seqs: list[int] = held.seqs[of_age][good_enough[best]].tolist()
        return seqs


def _own_grams(texts: Iterable[str]) -> list[Grams]:
    return grams_of_each(list(map(isolated(_own_letters, ""), texts)))


def _own_letters(text: str) -> str:
    """Return the skeleton of a writer's own words. Quoting an old post is no repost."""
    own_words = benign_repeats.without_quoted(visible(text))
    return skeleton(benign_repeats.without_labels(own_words))


def _sketched(texts: Sequence[LongText]) -> _Sketched:
    """Sketch the stored texts that are long enough to be originals."""
    all_grams = _own_grams(each.text for each in texts)
    is_long = [len(grams) >= _MIN_ORIGINAL_GRAMS for grams in all_grams]
    long_texts = list(compress(texts, is_long))
    return _Sketched(
        seqs=np.array([each.seq for each in long_texts], np.int64),
        ids=np.array([each.id for each in long_texts], np.int64),
        sketches=sketches_of(list(compress(all_grams, is_long)), _SKETCH_VALUES).T,
    )


def _with_same_words(
    grams: Grams, candidates: Sequence[Message], min_overlap: float
) -> list[Message]:
    """Return the candidates with nearly these words. Sharing a link doesn't make a repost."""
    scores = overlap(grams, _own_grams(message.text for message in candidates))
    scored = zip(candidates, scores, strict=True)
    return [message for message, score in scored if score >= min_overlap]
