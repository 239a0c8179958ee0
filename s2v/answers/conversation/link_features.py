"""Describe each way that a message could be linked to one shortly before it.

Arrays of pairs have a row for each message, and a column for each distance back. Distance 0 is the
message itself, and stands for the start of a conversation.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import EPSILON, Floats, product
from s2v.records.conversation import Role, Turn
from s2v.records.ids import time_of
from s2v.search.keywords.public_shares import public_shares
from s2v.text.terms import TERM

REACH = 40
"""How many messages back a parent may be. In public IRC logs, 98% are within this."""

_RECENT = 10
_LONGEST_GAP_SECONDS = 86_400
_NOBODY = -1
_MENTION = re.compile(r"<@!?(\d+)>")
_MARKS = [
    re.compile(r"\?"),
    re.compile(r"://"),
    re.compile(r"^[!/.]\w"),
    re.compile(r"(?<![@\d])\d"),
    re.compile(r"(?i)\d ?(?:시|분|일|월|[ap]m|:\d\d)|요일|내일|다음 ?[주달]|day\b|tomorrow|week"),
    re.compile(r"(?i)\bwhen\b|what time|언제|몇 ?시"),
    re.compile(r"(?i)\bwhere\b|어디|어딨"),
    re.compile(r"(?i)how (?:much|many|long)|얼마|몇"),
]
"""A question mark, a link, a command, a number, a time; and asking when, where or how much."""
_MARKED_CHARACTERS = 300

Mask = NDArray[np.bool_]


class LinkFeatures:
    """The features of a run of one place's messages, given earliest first with their cues."""

    def __init__(self, turns: Sequence[Turn], cues: Floats) -> None:
        self._turns = turns
        self._cues = cues
        self._rows = np.arange(len(turns))[:, None]
        earlier = self._rows - np.arange(REACH + 1)
        self.exists: Mask = earlier >= 0
        self.parents = np.maximum(earlier, 0)
        """The position of each pair's earlier message."""
        self._is_earlier = self.exists & (self.parents < self._rows)

        times = np.array([time_of(turn.id) for turn in turns])
        seconds = np.where(self.exists, times[:, None] - times[self.parents], np.inf)
        self._log_seconds = np.log1p(np.minimum(seconds, _LONGEST_GAP_SECONDS))
        self._authors = np.array([turn.author_id for turn in turns])
        self._is_own = self._is_earlier & (self._authors[self.parents] == self._authors[:, None])

    def matrix(self) -> Floats:
        """Return, for each pair, its own features and those of both its messages."""
        of_pairs = np.stack([*self._position(), *self._addressing(), *self._likeness()], axis=-1)
        of_messages = self._of_messages()
        of_parents = of_messages[self.parents] * self._is_earlier[..., None]
        of_children = np.broadcast_to(of_messages[:, None], of_parents.shape)
        return np.concatenate([of_pairs, of_children, of_parents], axis=-1, dtype=np.float32)

    def _of_messages(self) -> Floats:
        marks = [
            [mark.search(turn.text, 0, _MARKED_CHARACTERS) is not None for mark in _MARKS]
            for turn in self._turns
        ]
        has_spoken = self._is_own.any(axis=1)
        own_distance = np.where(has_spoken, self._is_own.argmax(axis=1), REACH)
        is_since_own = np.cumsum(self._is_own, axis=1) == 0
        addresses = self._addressees[:, 0] != _NOBODY
        columns: list[Any] = [
            [math.log1p(len(turn.text.encode(errors="replace"))) for turn in self._turns],
            addresses,
            addresses[self.parents].mean(axis=1),
            has_spoken,
            np.log(own_distance),
            self._log_seconds[self._rows[:, 0], own_distance],
            np.log1p(self._is_own.sum(axis=1)),
            (self._addresses_author & is_since_own).any(axis=1),
            self._log_seconds[:, 1],
            self._log_seconds[:, _RECENT],
            self._is_authors_latest[:, : _RECENT + 1].sum(axis=1),
        ]
        return np.hstack([self._cues, marks, np.transpose(columns)], dtype=np.float32)

    def _position(self) -> list[NDArray[np.number] | Mask]:
        """How far back the parent is, and what came between."""
        distances = np.broadcast_to(np.arange(REACH + 1), self.parents.shape)
        asks = self._cues[:, Role.QUESTION][self.parents]
        answers = self._cues[:, Role.ANSWER][self.parents]
        return [
            distances == 0,
            distances == 1,
            np.log1p(distances),
            self._log_seconds,
            self._is_own,
            self._is_authors_latest,
            np.log1p(self._later_by_author.sum(axis=2)),
            np.log1p(self._between(self._is_own)),
            np.log1p(self._between(self._is_authors_latest)),
            np.log1p(self._between(asks)),
            np.log1p(self._between(answers)),
        ]

    def _addressing(self) -> list[NDArray[np.number] | Mask]:
        """Whether the two authors speak to each other, now or lately."""
        parent_authors = self._authors[self.parents]
        addresses_parent = (self._addressees[:, None] == parent_authors[..., None]).any(axis=2)
        first_addressees = self._addressees[:, 0]
        of_parents = first_addressees[self.parents]
        addressed_before = np.where(self._is_own, of_parents, _NOBODY)
        was_addressed = addressed_before[:, None] == parent_authors[..., None]
        latest_addressed = (addressed_before != _NOBODY).argmax(axis=1)
        return [
            addresses_parent,
            self._addresses_author,
            (of_parents == first_addressees[:, None]) & (of_parents != _NOBODY),
            np.log1p(was_addressed.sum(axis=2)),
            was_addressed[self._rows[:, 0], :, latest_addressed],
            np.log1p((self._same_authors & self._addresses_author[:, None]).sum(axis=2)),
            (self._later_by_author & self._addresses_author[:, None]).max(axis=2),
            np.log1p(self._between(self._addresses_author)),
            self._follow_each_other(),
        ]

    def _likeness(self) -> list[NDArray[np.number] | Mask]:
        """How alike the two messages are, and the things that their authors said lately."""
        columns: list[NDArray[np.number] | Mask] = []
        for all_pairs in (_shared_terms(self._turns), _cosines(self._turns)):
            likeness = all_pairs[self._rows, self.parents] * self._is_earlier
            own_messages = all_pairs[self.parents[:, :, None], self._latest_own[:, None]]
            of_author = np.where(self._same_authors, likeness[:, None], 0)
            columns += [
                likeness,
                likeness - likeness.max(axis=1, keepdims=True),
                of_author.max(axis=2),
                likeness - np.where(self._later_by_author, likeness[:, None], 0).max(axis=2),
                own_messages[..., 0] * (self._is_earlier & ~self._is_own),
            ]
        return columns

    def _follow_each_other(self) -> NDArray[np.number]:
        """Count the times that the two authors wrote one right after the other."""
        is_next_to_own = np.zeros_like(self._is_own)
        is_next_to_own[:, 1:] |= self._is_own[:, :-1]
        is_next_to_own[:, :-1] |= self._is_own[:, 1:]
        counts = (self._same_authors & is_next_to_own[:, None]).sum(axis=2)
        return np.asarray(np.log1p(counts) * ~self._is_own)

    def _between(self, values: Mask | Floats) -> NDArray[np.number]:
        """Sum a value over the messages between each pair."""
        counted = values * self._is_earlier.astype(np.float32)
        return np.asarray(np.maximum(np.cumsum(counted, axis=1) - counted, 0))

    @cached_property
    def _latest_own(self) -> NDArray[np.intp]:
        """The position of each author's previous message, or else of the message itself."""
        return np.asarray(self.parents[self._rows, self._is_own.argmax(axis=1)[:, None]])

    @cached_property
    def _same_authors(self) -> Mask:
        """For each pair, which of the messages within reach are by the parent's author."""
        authors = self._authors[self.parents]
        return np.asarray((authors[:, :, None] == authors[:, None]) & self._is_earlier[:, None])

    @cached_property
    def _later_by_author(self) -> Mask:
        return np.asarray(self._same_authors & np.tri(REACH + 1, k=-1, dtype=bool))

    @cached_property
    def _is_authors_latest(self) -> Mask:
        return np.asarray(self._is_earlier & ~self._later_by_author.any(axis=2))

    @cached_property
    def _addresses_author(self) -> Mask:
        """Whether the parent is addressed to the message's author."""
        matches = self._addressees[self.parents] == self._authors[:, None, None]
        return np.asarray(matches.any(axis=2) & self._is_earlier)

    @cached_property
    def _addressees(self) -> NDArray[np.int64]:
        """The first two authors that each message replies to or mentions."""
        author_of = {turn.id: turn.author_id for turn in self._turns}
        rows = []
        for turn in self._turns:
            ids = [author_of[turn.reply_to]] if turn.reply_to in author_of else []
            ids += [int(id) % 2**63 for id in _MENTION.findall(turn.text)]
            rows.append([*ids, _NOBODY, _NOBODY][:2])
        return np.array(rows)


def _shared_terms(turns: Sequence[Turn]) -> Floats:
    """Return the square root of the cosine of every two messages' terms, weighted by rarity."""
    terms = np.frombuffer(b"".join(turn.terms for turn in turns), TERM)
    rows = np.repeat(np.arange(len(turns)), [len(turn.terms) // TERM.itemsize for turn in turns])
    distinct, columns, counts = np.unique(terms, return_inverse=True, return_counts=True)
    weights = -np.log(public_shares(distinct.tolist()))[columns]
    lengths = np.sqrt(np.bincount(rows, weights**2))
    # Only a term that two messages hold can add to a product.
    is_shared = counts > 1
    kept = is_shared[columns]
    vectors = np.zeros((len(turns), is_shared.sum()), np.float32)
    kept_columns = (np.cumsum(is_shared) - 1)[columns[kept]]
    vectors[rows[kept], kept_columns] = weights[kept] / (lengths[rows[kept]] + EPSILON)
    return np.sqrt(product(vectors, vectors.T))


def _cosines(turns: Sequence[Turn]) -> Floats:
    """Estimate the cosine of every two messages from their codes."""
    size = max(len(turn.code or b"") for turn in turns)
    has_code = np.array([turn.code is not None for turn in turns])
    if not size:
        return np.zeros((len(turns), len(turns)), np.float32)
    joined = b"".join(turn.code or bytes(size) for turn in turns)
    codes = np.frombuffer(joined, np.uint64).reshape(len(turns), -1)
    differing_bits = np.bitwise_count(codes[:, None] ^ codes).sum(axis=2, dtype=np.float32)
    cosines = np.cos(np.pi * differing_bits / (8 * size))
    return np.asarray(cosines * has_code * has_code[:, None], np.float32)
