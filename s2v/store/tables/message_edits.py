"""Notice edits to stored messages, and place each in time among Discord's ids.

The column `edit_id` holds that place, to tell whether a thank-you came before an edit or after.
"""

from collections.abc import Collection, Sequence

from s2v.records.ids import IDS_A_MILLISECOND, id_at
from s2v.records.message import Message, Part, PartKey
from s2v.store.backends.database import ANY_OF, Session, storable

_NEVER_EDITED = 0


async def note_edits(session: Session, messages: Sequence[Message]) -> dict[int, Message]:
    """Return, by seq, the messages that are stored with another text, and note when it changed."""
    by_key = {message.key: message for message in messages}
    rows = await session.run(
        f"SELECT seq, id, part, text FROM messages WHERE id {ANY_OF}",
        [message.id for message in messages],
    )
    edited = {}
    for seq, id, part, stored_text in rows:
        message = by_key.get((id, part))
        if message and storable(message.text) != stored_text:
            edited[seq] = message
    for seq, message in edited.items():
        edit_id = await _id_of_edit(session, message)
        await session.run("UPDATE messages SET edit_id = ? WHERE seq = ?", edit_id, seq)
    return edited


async def stored_keys(session: Session, message_ids: Collection[int]) -> set[PartKey]:
    """Return which parts of some messages are stored."""
    if not message_ids:
        return set()
    rows = await session.run(f"SELECT id, part FROM messages WHERE id {ANY_OF}", list(message_ids))
    return {(id, Part(part)) for id, part in rows}


def last_id_of_edit(message: Message) -> int:
    """Return the highest id that Discord could have given before a message's last edit."""
    if message.edited_at is None:
        return _NEVER_EDITED
    return id_at(message.edited_at) + IDS_A_MILLISECOND - 1


async def _id_of_edit(session: Session, message: Message) -> int:
    """Place among Discord's ids an edit that was just noticed, to tell which thanks came later.

    Discord gives no time for the renaming of a post, and times can't order one millisecond's
    events. There, whatever is stored already counts as earlier.
    """
    sql = "SELECT max(id) FROM messages WHERE place_id = ?"
    ((newest_id,),) = await session.run(sql, message.place.id)
    if message.edited_at is None:
        return int(newest_id)
    earliest = id_at(message.edited_at)
    latest = last_id_of_edit(message)
    return max(earliest, min(int(newest_id), latest))
