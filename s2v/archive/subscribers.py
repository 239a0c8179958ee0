"""How the search indexes and the bot's quoting replies follow each change."""

from functools import partial

from s2v.archive.change_pipeline import Transaction
from s2v.records.changes import Change, Deleted, Edited, Erased, GuildErased, Stored
from s2v.search.index_cache import IndexCache
from s2v.store.tables.posts import Posts


class IndexSubscriber:
    """Keeps the loaded indexes in step with the store."""

    def __init__(self, indexes: IndexCache) -> None:
        self._indexes = indexes

    async def follow(self, change: Change, transaction: Transaction) -> None:
        match change:
            case Stored():
                transaction.after_commit(
                    partial(self._indexes.put, change.guild_id, change.entries)
                )
            case Erased():
                for guild_id, seqs in change.seqs.items():
                    transaction.after_commit(partial(self._indexes.remove, guild_id, seqs))
            case GuildErased():
                transaction.after_commit(partial(self._indexes.drop, change.guild_id))


class QuoteSubscriber:
    """Erases the recorded quotes of messages that changed, which outdates their posts."""

    def __init__(self, posts: Posts) -> None:
        self._posts = posts

    async def follow(self, change: Change, transaction: Transaction) -> None:
        session = transaction.session
        match change:
            case Edited():
                await self._posts.unquote(session, change.seqs)
                await self._posts.unquote_spelled_out_titles(session, change.renamed_forum_post_ids)
            case Erased():
                for seqs in change.seqs.values():
                    await self._posts.unquote(session, seqs)
                await self._posts.unquote_spelled_out_titles(
                    session, change.untitled_forum_post_ids
                )
            case Deleted():  # it may have been one of the bot's own
                await self._posts.erase(session, change.message_ids)
            case GuildErased():
                await self._posts.drop_guild(session, change.guild_id)
