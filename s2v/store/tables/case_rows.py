"""What goes into the tables of cases and copies, and how their rows are read back."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

from s2v.records.case import Case, Change, Copy, Reason
from s2v.records.enforcement import Penalty
from s2v.records.message import Message, Place

NO_CARD = 0
"""In place of a card's id, once it is deleted or can't be sent. A new copy brings a new card."""
CASE_COLUMNS = """
    id, guild_id, kind, reasons, is_sure, is_cleaned, last_at, expires_at, verdict, judged_by,
    last_judged_number, reported_by, filings, was_posted, handled, card_channel_id, card_id, version
"""
COPY_COLUMNS = """
    place_id, parent_id, private_thread, changes, number, message_id, author_id,
    added, file_names, picture_url, is_certain, is_original, spared, deleted, is_webhook,
    penalty, timed_out_until, auto_deleted, auto_timed_out
"""
ERASE_CONTENT = "added = '', file_names = '', picture_url = ''"
"""The assignments that erase what a copy holds of its message, apart from evidence."""


class NewCopy(NamedTuple):
    """A message to add to a case."""

    message: Message
    changes: Change
    added: str
    """Its words that the case's text lacks."""
    file_names: Sequence[str] = ()
    picture_url: str = ""
    is_certain: bool = False
    is_spared: bool = False
    """It starts deselected."""
    is_evidence: bool = False
    """Its whole text is kept with the case."""
    is_original: bool = False
    """It is the earlier post that a repost repeats."""


class Grounds(NamedTuple):
    """Why a case stands."""

    reasons: Reason
    is_sure: bool


class StoredHashes(NamedTuple):
    """One-way hashes from a case's fingerprints, by which it is known even without its text."""

    keys: Collection[int] = ()
    link_hashes: Collection[int] = ()
    sites: Collection[int] = ()
    pictures: Collection[Sequence[int]] = ()

    @classmethod
    def from_json(cls, marks: str) -> Self:
        """Read the column `marks`. Before format 6 it had only the first two lists."""
        return cls(*json.loads(marks))

    def to_json(self) -> str:
        return json.dumps([sorted(hashes) for hashes in self])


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
        reasons,
        is_sure,
        is_cleaned,
        last_at,
        expires_at,
        verdict,
        judged_by,
        last_judged_number,
        reported_by,
        filings,
        was_posted,
        handled,
        card_channel_id,
        card_id,
        version,
    ) = row
    return Case(
        id=id,
        guild_id=guild_id,
        kind=kind,
        reasons=Reason(reasons),
        is_sure=bool(is_sure),
        is_cleaned=bool(is_cleaned),
        last_at=last_at,
        expires_at=expires_at,
        verdict=verdict,
        judged_by=judged_by,
        last_judged_number=last_judged_number,
        reported_by=reported_by,
        filings=filings,
        was_posted=bool(was_posted),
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
        file_names,
        picture_url,
        is_certain,
        is_original,
        spared,
        deleted,
        is_webhook,
        penalty,
        timed_out_until,
        auto_deleted,
        auto_timed_out,
    ) = row
    return Copy(
        place=Place(guild_id, place_id, parent_id, bool(private_thread)),
        changes=Change(changes),
        number=number,
        message_id=message_id,
        author_id=author_id,
        added=added,
        file_names=tuple(file_names.splitlines()),
        picture_url=picture_url,
        is_certain=bool(is_certain),
        is_original=bool(is_original),
        spared=bool(spared),
        deleted=bool(deleted),
        is_webhook=bool(is_webhook),
        penalty=Penalty(penalty),
        timed_out_until=timed_out_until,
        auto_deleted=bool(auto_deleted),
        auto_timed_out=bool(auto_timed_out),
    )
