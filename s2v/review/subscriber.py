"""How cases follow each change to the stored messages."""

from functools import partial

from s2v.archive.change_pipeline import Transaction
from s2v.records.changes import (
    Change,
    Deleted,
    Edited,
    Erased,
    Expired,
    Forgotten,
    GuildErased,
    PlacesErased,
    Stored,
)
from s2v.review.service import ReviewService
from s2v.store.backends.database import Database
from s2v.store.tables import Tables


class ReviewSubscriber:
    """Takes edited, deleted and forgotten words and ids out of their cases."""

    def __init__(self, database: Database, tables: Tables, review: ReviewService) -> None:
        self._database = database
        self._cases = tables.cases
        self._settings = tables.settings
        self._review = review

    async def follow(self, change: Change, transaction: Transaction) -> None:
        session = transaction.session
        match change:
            case Stored() if change.guild_id in self._settings.logs:
                await self._cases.stored(session, [message.id for message in change.messages])
            case Edited():
                await self._cases.edited(session, change.texts)
            case Deleted():
                if change.by_moderator:
                    await self._cases.removed(session, change.message_ids)
                await self._cases.deleted(session, change.message_ids)
            case Erased():
                if change.for_good:
                    await self._cases.unlink_cleared(session, change.message_ids)
                for guild_id, seqs in change.seqs.items():
                    transaction.after_commit(partial(self._review.erased, guild_id, seqs))
            case Forgotten():
                await self._cases.forget(session, change.user_id)
            case PlacesErased():
                guild_id = change.guild_id
                ids = await self._cases.erase_places(
                    session, guild_id, change.covers, change.deleted_id
                )
                if ids:  # a place may have copies and no stored message
                    await self._database.ledger.record("copies", guild_id, ids, change.deleted_id)
            case Expired():
                await self._cases.expire_copies(session, change.guild_id, change.before_id)
            case GuildErased():
                await self._cases.drop_guild(session, change.guild_id)
                transaction.after_commit(partial(self._review.close, change.guild_id))
