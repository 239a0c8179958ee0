"""The queries, one module for each group of tables."""

from s2v.store.backends.database import Database
from s2v.store.tables.answers import Answers
from s2v.store.tables.case_enforcement import Enforcement
from s2v.store.tables.cases import Cases
from s2v.store.tables.links import Links
from s2v.store.tables.messages import Messages
from s2v.store.tables.opt_outs import OptOuts
from s2v.store.tables.places import Places
from s2v.store.tables.posts import Posts
from s2v.store.tables.segments import Segments
from s2v.store.tables.settings import Settings
from s2v.store.tables.suggestions import Suggestions


class Tables:
    """All the tables of one database, as one model's vectors fill them."""

    def __init__(self, database: Database, model_fingerprint: str) -> None:
        self._database = database
        self.messages = Messages(database, model_fingerprint)
        self.answers = Answers(database, self.messages, model_fingerprint)
        self.cases = Cases(database)
        self.enforcement = Enforcement(database)
        self.links = Links(database, model_fingerprint)
        self.opt_outs = OptOuts(database)
        self.places = Places(database)
        self.posts = Posts(database)
        self.segments = Segments(database, model_fingerprint)
        self.settings = Settings(database)
        self.suggestions = Suggestions(database)

    async def guild_ids(self) -> set[int]:
        """Return every server that anything is stored about."""
        with_texts = await self.places.guild_ids() | await self.answers.guild_ids()
        return with_texts | self.settings.guild_ids()

    async def is_mentioned(self, message_id: int) -> bool:
        """Whether a case or a suggestion holds words of a message that isn't itself stored."""
        sql = """
            SELECT 1 FROM copies WHERE message_id = ?1
            UNION ALL SELECT 1 FROM suggestions WHERE asked_id = ?1
        """
        return bool(await self._database.read(sql, message_id))
