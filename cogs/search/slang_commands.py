"""`/s2v slang`: teach the search a server's own words."""

from functools import partial
from typing import Any

from discord import app_commands

from s2v.store.tables.settings import Settings
from s2v.text.folding import fold
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui import option_readers
from s2v_cogs.ui.checks import require_manager
from s2v_cogs.ui.excerpts import escape
from s2v_cogs.ui.prefix_commands import MANAGERS_FORM, PrefixForm
from s2v_cogs.ui.reply import Reply
from s2v_cogs.ui.responder import Responder

_MOST_WORDS = 500
_LONGEST_WORD = 32
_LONGEST_MEANING = 100

_ADD_FORM = PrefixForm(read=option_readers.word_and_meaning, check=require_manager)


class SlangCommands(app_commands.Group, name="slang", description="Teach this server's own words"):
    """Adds, removes and lists slang. Each callback serves the prefix form too."""

    def __init__(self, respond: Responder, settings: Settings) -> None:
        super().__init__()
        self._respond = respond
        self._settings = settings

    @app_commands.command(extras=_ADD_FORM.as_extras())
    async def add(self, origin: Any, word: str, meaning: str) -> None:
        """Make a search for either find the other too

        Args:
            word: As members write it
            meaning: What it stands for
        """
        command = partial(self._add, word=fold(word), meaning=fold(meaning))
        await self._respond(origin, command, check=require_manager)

    @app_commands.command(extras=MANAGERS_FORM.as_extras())
    async def remove(self, origin: Any, word: str) -> None:
        """Forget a word

        Args:
            word: As members write it
        """
        await self._respond(origin, partial(self._remove, word=fold(word)), check=require_manager)

    @app_commands.command(name="list", extras=MANAGERS_FORM.as_extras())
    async def list_all(self, origin: Any) -> None:
        """List the words that were taught"""
        await self._respond(origin, self._list, check=require_manager)

    async def _add(self, reply: Reply, word: str, meaning: str) -> None:
        if not word or not meaning or word == meaning:
            raise Refusal("slang_usage")
        if len(word) > _LONGEST_WORD or len(meaning) > _LONGEST_MEANING:
            raise Refusal("slang_too_long", word=_LONGEST_WORD, meaning=_LONGEST_MEANING)
        slang = self._settings.slang.get(reply.guild.id, {})
        if word not in slang and len(slang) >= _MOST_WORDS:
            raise Refusal("slang_full", count=_MOST_WORDS)
        await self._settings.set_slang(reply.guild.id, word, meaning)
        await reply.show(reply.say("slang_added", word=escape(word), meaning=escape(meaning)))

    async def _remove(self, reply: Reply, word: str) -> None:
        if word not in self._settings.slang.get(reply.guild.id, {}):
            raise Refusal("slang_unknown")
        await self._settings.set_slang(reply.guild.id, word, None)
        await reply.show(reply.say("slang_removed", word=escape(word)))

    async def _list(self, reply: Reply) -> None:
        slang = self._settings.slang.get(reply.guild.id, {})
        lines = [f"{escape(word)} = {escape(slang[word])}" for word in sorted(slang)]
        await reply.show_lines(lines or [reply.say("slang_usage")])
