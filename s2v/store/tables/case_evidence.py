"""Choose and erase a case's evidence: the one text that it keeps, of one of its copies.

Evidence outlasts an edit or deletion of its copy only if a moderator deleted the copy, or
confirmed the case as spam.
"""

from s2v.records.message import Part
from s2v.store.backends.database import Session
from s2v.store.tables.case_rows import ERASE_CONTENT

COPIES_WITH_MESSAGES = f"""
    copies c LEFT JOIN messages m
        ON m.id = c.message_id AND m.part = {Part.BODY:d} AND c.edited = 0
"""
"""Joins each copy to its stored message, unless that has since been edited."""

DROP_UNCONFIRMED = """
    UPDATE copies SET evidence = NULL WHERE evidence IS NOT NULL AND removed = 0
        AND NOT EXISTS (SELECT 1 FROM cases WHERE id = case_id AND verdict = 'spam')
"""
"""Erases the evidence that no moderator has acted on. Add a condition to say whose."""


async def keep(session: Session, case_id: int) -> None:
    """Make one copy's text the case's evidence: one that a moderator removed, if any is."""
    rows = await session.run(
        f"""
        SELECT coalesce(evidence, m.text), number FROM {COPIES_WITH_MESSAGES}
        WHERE case_id = ? AND coalesce(evidence, m.text) IS NOT NULL AND is_original = 0
        ORDER BY removed DESC, CASE WHEN evidence IS NULL THEN 1 ELSE 0 END, number LIMIT 1
        """,
        case_id,
    )
    if not rows:
        return
    text, number = rows[0]
    replaced = await session.run(
        """
        UPDATE copies SET evidence = NULL
        WHERE case_id = ? AND evidence IS NOT NULL AND number != ? RETURNING 1
        """,
        case_id,
        number,
    )
    if replaced:
        session.has_erased = True
    await session.run("UPDATE copies SET evidence = ? WHERE number = ?", text, number)


async def drop_all(session: Session, case_id: int) -> None:
    """Erase every word that a case holds, once it is judged not to be spam."""
    session.has_erased = True
    await session.run("DELETE FROM copies WHERE case_id = ? AND message_id IS NULL", case_id)
    sql = f"UPDATE copies SET evidence = NULL, {ERASE_CONTENT} WHERE case_id = ?"
    await session.run(sql, case_id)


async def drop_kept_by_verdict(session: Session, case_id: int) -> None:
    """Erase the evidence that only a verdict kept, once that is taken back."""
    session.has_erased = True
    await session.run(
        f"{DROP_UNCONFIRMED} AND case_id = ? AND (deleted = 1 OR edited = 1)", case_id
    )
    await session.run(f"{DROP_UNCONFIRMED} AND case_id = ? AND message_id IS NULL", case_id)
