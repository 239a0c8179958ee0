"""Describe each way that a message could be linked to one shortly before it.

Arrays of pairs have a row for each message, and a column for each distance back. Distance 0 is the
message itself, and stands for the start of a conversation.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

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
_ADDRESSEES = 2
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
Numbers = NDArray[np.intp]


class _ByAuthor(NamedTuple):
    """For each pair, a sum or a maximum over messages by the parent's author."""

    later: Floats
    """Over those between the two messages."""
    overall: Floats
    """Over all that are within reach."""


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
        self._authors, self._addressees = _numbered_members(turns)
        self._member_count = 1 + max(self._authors.max(), self._addressees.max())
        self._parent_authors = self._authors[self.parents]
        self._is_own = self._is_earlier & (self._parent_authors == self._authors[:, None])

    def matrix(self, start: int = 0) -> Floats:
        """Return, for each pair from a row on, its own features and those of both its messages."""
        columns = [*self._position(), *self._addressing(), *self._likeness()]
        of_pairs = np.array([column[start:] for column in columns], np.float32).transpose(1, 2, 0)
        of_messages = self._of_messages()
        of_parents = of_messages[self.parents[start:]]
        of_parents[~self._is_earlier[start:]] = 0
        of_children = np.broadcast_to(of_messages[start:, None], of_parents.shape)
        return np.concatenate([of_pairs, of_children, of_parents], axis=-1)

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
            np.log1p(self._count_later_by_author),
            np.log1p(self._between(self._is_own)),
            np.log1p(self._between(self._is_authors_latest)),
            np.log1p(self._between(asks)),
            np.log1p(self._between(answers)),
        ]

    def _addressing(self) -> list[NDArray[np.number] | Mask]:
        """Whether the two authors speak to each other, now or lately."""
        first_addressees, second_addressees = self._addressees.T
        addresses_parent = self._parent_authors == first_addressees[:, None]
        addresses_parent |= self._parent_authors == second_addressees[:, None]
        of_parents = first_addressees[self.parents]
        own_addresses = self._is_own & (of_parents != _NOBODY)
        addressed_before = np.where(own_addresses, of_parents, _NOBODY)
        latest_addressed = addressed_before[self._rows, own_addresses.argmax(axis=1)[:, None]]
        return [
            addresses_parent,
            self._addresses_author,
            (of_parents == first_addressees[:, None]) & (of_parents != _NOBODY),
            np.log1p(self._count_for_author(own_addresses, members=of_parents)),
            self._parent_authors == latest_addressed,
            np.log1p(self._count_for_author(self._addresses_author, self._parent_authors)),
            self._by_author(np.maximum, self._addresses_author).later,
            np.log1p(self._between(self._addresses_author)),
            self._follow_each_other(),
        ]

    def _likeness(self) -> list[NDArray[np.number] | Mask]:
        """How alike the two messages are, and the things that their authors said lately."""
        # Where the parent and the author's previous message meet, as a pair of their own.
        later_rows = np.maximum(self.parents, self._latest_own)
        distances = np.abs(self.parents - self._latest_own)
        shared_terms = _shared_terms(self._turns)[self._rows, self.parents]
        columns: list[NDArray[np.number] | Mask] = []
        for of_pairs in (shared_terms, _cosines(self._turns, self.parents)):
            likeness = of_pairs * self._is_earlier
            likest = self._by_author(np.maximum, likeness)
            columns += [
                likeness,
                likeness - likeness.max(axis=1, keepdims=True),
                likest.overall,
                likeness - likest.later,
                of_pairs[later_rows, distances] * (self._is_earlier & ~self._is_own),
            ]
        return columns

    def _follow_each_other(self) -> NDArray[np.number]:
        """Count the times that the two authors wrote one right after the other."""
        is_next_to_own = np.zeros_like(self._is_own)
        is_next_to_own[:, 1:] |= self._is_own[:, :-1]
        is_next_to_own[:, :-1] |= self._is_own[:, 1:]
        counts = self._count_for_author(is_next_to_own & self._is_earlier, self._parent_authors)
        return np.asarray(np.log1p(counts) * ~self._is_own)

    def _between(self, values: Mask | Floats) -> NDArray[np.number]:
        """Sum a value over the messages between each pair."""
        counted = values * self._is_earlier.astype(np.float32)
        return np.asarray(np.maximum(np.cumsum(counted, axis=1) - counted, 0))

    def _count_for_author(self, pairs: Mask, members: Numbers) -> Numbers:
        """Count, for each pair, those of its row's `pairs` whose member is its parent's author."""
        row_starts = self._rows * self._member_count
        cell_count = len(self._rows) * self._member_count
        counts = np.bincount((row_starts + members)[pairs], minlength=cell_count)
        return np.asarray(counts[row_starts + self._parent_authors])

    def _by_author(self, combine: np.ufunc, values: Mask | Floats) -> _ByAuthor:
        """Combine, for each pair, the values of the messages within reach by the parent's author.

        Each result starts from 0.
        """
        cells = (self._rows * self._member_count + self._parent_authors).T
        totals = np.zeros(len(self._rows) * self._member_count, np.float32)
        later = np.zeros(cells.shape, np.float32)
        for distance, of_distance in enumerate(values.T):
            later[distance] = totals[cells[distance]]
            totals[cells[distance]] = combine(later[distance], of_distance)
        return _ByAuthor(later=later.T, overall=totals[cells].T)

    @cached_property
    def _latest_own(self) -> Numbers:
        """The position of each author's previous message, or else of the message itself."""
        return np.asarray(self.parents[self._rows, self._is_own.argmax(axis=1)[:, None]])

    @cached_property
    def _count_later_by_author(self) -> Floats:
        return self._by_author(np.add, self._is_earlier).later

    @cached_property
    def _is_authors_latest(self) -> Mask:
        return np.asarray(self._is_earlier & (self._count_later_by_author == 0))

    @cached_property
    def _addresses_author(self) -> Mask:
        """Whether the parent is addressed to the message's author."""
        first, second = self._addressees.T[:, self.parents] == self._authors[:, None]
        return np.asarray((first | second) & self._is_earlier)


def _numbered_members(turns: Sequence[Turn]) -> tuple[Numbers, Numbers]:
    """Return each message's author, and the first two members that it replies to or mentions.

    Members are numbered from 0, so that they can index an array.
    """
    numbers: defaultdict[int, int] = defaultdict(lambda: len(numbers))
    authors = [numbers[turn.author_id] for turn in turns]
    author_of = {turn.id: turn.author_id for turn in turns}
    addressees = np.full((len(turns), _ADDRESSEES), _NOBODY)
    for row, turn in enumerate(turns):
        ids = [author_of[turn.reply_to]] if turn.reply_to in author_of else []
        ids += [int(id) % 2**63 for id in _MENTION.findall(turn.text)]
        for column, id in enumerate(ids[:_ADDRESSEES]):
            addressees[row, column] = numbers[id]
    return np.array(authors), addressees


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


def _cosines(turns: Sequence[Turn], parents: Numbers) -> Floats:
    """Estimate the cosine of each pair's messages from their codes."""
    size = max(len(turn.code or b"") for turn in turns)
    has_code = np.array([turn.code is not None for turn in turns])
    if not size:
        return np.zeros(parents.shape, np.float32)
    joined = b"".join(turn.code or bytes(size) for turn in turns)
    codes = np.frombuffer(joined, np.uint64).reshape(len(turns), -1)
    differing_bits = np.bitwise_count(codes[:, None] ^ codes[parents]).sum(axis=2, dtype=np.float32)
    cosines = np.cos(np.pi * differing_bits / (8 * size))
    return np.asarray(cosines * has_code[parents] * has_code[:, None], np.float32)
