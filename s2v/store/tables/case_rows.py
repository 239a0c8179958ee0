"""What goes into the tables of cases and copies, and how their rows are read back."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

from s2v.records.case import Case, Change, Copy
from s2v.records.message import Message, Place

CASE_COLUMNS = """
    id, guild_id, kind, last_at, expires_at, verdict, judged_by, handled,
    card_channel_id, card_id, version
"""
COPY_COLUMNS = """
    place_id, parent_id, private_thread, changes, number, message_id, author_id,
    added, is_original, spared, deleted, timed_out
"""


class NewCopy(NamedTuple):
    """A message to add to a case."""

    message: Message
    changes: Change
    added: str
    """Its words that the case's text lacks."""
    is_evidence: bool = False
    """Its whole text is kept with the case."""
    is_original: bool = False
    """It is the earlier post that a repost repeats."""


class StoredHashes(NamedTuple):
    """One-way hashes from a case's fingerprints, by which it is known even without its text."""

    keys: Collection[int] = ()
    link_hashes: Collection[int] = ()

    @classmethod
    def from_json(cls, marks: str) -> Self:
        """Read the column `marks`."""
        keys, link_hashes = json.loads(marks)
        return cls(keys, link_hashes)

    def to_json(self) -> str:
        return json.dumps([sorted(self.keys), sorted(self.link_hashes)])


class RememberedCase(NamedTuple):
    """A case that new posts are compared with."""

    case: Case
    text: str
    """Its evidence, or empty if it has none."""
    hashes: StoredHashes


class ClearedText(NamedTuple):
    """A text that a moderator judged not to be spam."""

    text: str
    """Empty once its message is no longer stored."""
    hashes: StoredHashes


class CaseText(NamedTuple):
    """The text that stands for a case, which is empty if none is left."""

    text: str
    is_evidence: bool
    """It is kept with the case, and not read from a stored message."""


def case_from(row: Sequence[Any]) -> Case:
    """Read a row of `CASE_COLUMNS`."""
    (
        id,
        guild_id,
        kind,
        last_at,
        expires_at,
        verdict,
        judged_by,
        handled,
        card_channel_id,
        card_id,
        version,
    ) = row
    return Case(
        id=id,
        guild_id=guild_id,
        kind=kind,
        last_at=last_at,
        expires_at=expires_at,
        verdict=verdict,
        judged_by=judged_by,
        handled=bool(handled),
        card_channel_id=card_channel_id,
        card_id=card_id,
        version=version,
    )


def remembered_case_from(row: Sequence[Any]) -> RememberedCase:
    """Read a row of the evidence and the marks, followed by `CASE_COLUMNS`."""
    evidence, marks = row[:2]
    return RememberedCase(case_from(row[2:]), evidence, StoredHashes.from_json(marks))


def copy_from(guild_id: int, row: Sequence[Any]) -> Copy:
    """Read a row of `COPY_COLUMNS`."""
    (
        place_id,
        parent_id,
        private_thread,
        changes,
        number,
        message_id,
        author_id,
        added,
        is_original,
        spared,
        deleted,
        timed_out,
    ) = row
    return Copy(
        place=Place(guild_id, place_id, parent_id, bool(private_thread)),
        changes=Change(changes),
        number=number,
        message_id=message_id,
        author_id=author_id,
        added=added,
        is_original=bool(is_original),
        spared=bool(spared),
        deleted=bool(deleted),
        timed_out=bool(timed_out),
    )
