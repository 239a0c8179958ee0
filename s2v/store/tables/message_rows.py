"""What goes into the table of messages, and how its rows are read back."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from s2v.records.message import Message, Notice, Part, Place, Sender
from s2v.records.search import Kind

MESSAGE_COLUMNS = """
    m.id, m.guild_id, place_id, parent_id, private_thread,
    author_id, author_name, text, seen, part, reply_to, sender, notice, has_picture
"""
MESSAGES_WITH_PLACES = "messages m JOIN places p ON p.id = place_id"
IS_SAID_BY_MEMBER = f"(sender = {Sender.MEMBER:d} AND part IN ({Part.BODY:d}, {Part.TITLE:d}))"
"""Holds for a turn in a conversation, which is all that answers and review go by."""
NOTICE_KIND = f"iif(notice > 0, {Kind.NOTICE:d}, 0)"

# Calling an enum, and making a place for each message, would take half of the time of reading one.
_PARTS = {part.value: part for part in Part}
_SENDERS = {sender.value: sender for sender in Sender}
_NOTICES = {notice.value: notice for notice in Notice}
_shared_place = lru_cache(maxsize=1024)(Place)


class ErasedRow(NamedTuple):
    """What is known of a message part that has just been erased."""

    guild_id: int
    seq: int
    message_id: int
    part: Part
    text_id: int


class LongText(NamedTuple):
    """A stored text that is long enough to be reposted."""

    seq: int
    id: int
    text: str


class LongTextPage(NamedTuple):
    """The long texts among one page of messages."""

    last_seq: int
    """Of the whole page, so that the next call can go on from there."""
    texts: list[LongText]


class CodedMessage(NamedTuple):
    """A message with the binary code of its vector."""

    message: Message
    code: bytes | None
    """None if another model made the vector."""


def message_from(row: Sequence[Any]) -> Message:
    """Read a row of `MESSAGE_COLUMNS`."""
    (
        id,
        guild_id,
        place_id,
        parent_id,
        private_thread,
        author_id,
        author_name,
        text,
        read_at,
        part,
        reply_to,
        sender,
        notice,
        has_picture,
    ) = row
    place = _shared_place(guild_id, place_id, parent_id, bool(private_thread))
    return Message(
        id=id,
        place=place,
        author_id=author_id,
        author_name=author_name,
        text=text,
        read_at=read_at,
        part=_PARTS[part],
        reply_to=reply_to,
        sender=_SENDERS[sender],
        notice=_NOTICES[notice],
        has_picture=bool(has_picture),
    )
