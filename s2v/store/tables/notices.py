"""Keep each notice listed as an answer, so that it can be offered as one.

A notice has no question, so its row in `questions` names the notice itself.
"""

from collections.abc import Collection

from s2v.records.answer import NOTICES, Trust
from s2v.records.message import Notice, Part, Sender
from s2v.store.backends.database import ANY_OF, Session

IS_NOTICE = f"trust IN ({', '.join(f'{trust:d}' for trust in NOTICES)})"
_IS_EDITED_BY_MEMBER = f"""(
    sender = {Sender.MEMBER:d} AND edit_id > 0
    AND NOT EXISTS (SELECT 1 FROM approvals WHERE message_id = messages.id AND kind = 'wrote')
)"""
"""Whoever pinned such a message may have read another text."""


async def relist(session: Session, guild_id: int, message_ids: Collection[int]) -> list[int]:
    """List those of some messages that are notices. Return the answers that no longer are."""
    ids = list(message_ids)
    # A forum post's first message is a question, pinned or not.
    rows = await session.run(
        f"""
        SELECT id, max(iif(notice = {Notice.ANNOUNCED:d} OR {_IS_EDITED_BY_MEMBER}, 1, 0))
        FROM messages
        WHERE id {ANY_OF} AND notice > 0 AND id != place_id
            AND part IN ({Part.BODY:d}, {Part.EMBEDS:d})
        GROUP BY id
        """,
        ids,
    )
    trusts = {id: Trust.ANNOUNCED if is_doubtful else Trust.NOTICE for id, is_doubtful in rows}
    dropped = await session.run(
        f"DELETE FROM questions WHERE message_id {ANY_OF} AND {IS_NOTICE} RETURNING answer_id",
        [id for id in ids if id not in trusts],
    )
    if trusts:
        await session.run_many(
            "INSERT INTO answers (guild_id, message_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
            [(guild_id, id) for id in trusts],
        )
        await session.run_many(
            """
            INSERT INTO questions (guild_id, message_id, trust, answer_id)
            VALUES (?1, ?2, ?3, (SELECT id FROM answers WHERE message_id = ?2))
            ON CONFLICT (message_id, answer_id) DO UPDATE SET trust = excluded.trust
            """,
            [(guild_id, id, int(trust)) for id, trust in trusts.items()],
        )
    return [answer_id for (answer_id,) in dropped]
