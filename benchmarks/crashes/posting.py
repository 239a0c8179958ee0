"""Kill the bot while it posts a search's reply, a case or a suggestion.

The bot runs in a process of its own, and reaches the tests' stand-in for Discord over 127.0.0.1.
Once it has started again, each post that is left must be in the store, where an erasure can reach
it, and none may be there twice. Every text is model-written.
"""

import asyncio
import time
from itertools import cycle, islice

import discord

from benchmarks.crashes import stores
from benchmarks.crashes.victim import Victim
from s2v.store.backends.opening import open_database
from s2v.store.outbox import Outbox
from s2v.store.tables.posts import Posts
from s2v_bot.standalone import bot_for, silence_voice_warnings
from tests.loopback import TOKEN, LoopbackDiscord, redirected_to

_LATENCY_SECONDS = 0.02
_LONGEST_WAIT_SECONDS = 2 * _LATENCY_SECONDS
"""From the start of a post to the kill. The request, the response and the record all fall in it."""
_QUIET_SECONDS = 1.5
"""Longer than the pause between two writes to a review log."""
_PATIENCE_SECONDS = 60
_RAIDERS = 3
_QUESTION = "비밀번호를 잊어버렸는데 어떻게 재설정하나요?"
_SPAM = "Free nitro for everyone, claim your gift before it ends https://gift.example/a"


class Server:
    """A new server with every feature on, in which the bot has yet to post an embed."""

    def __init__(self, env):
        self._env = env
        self.guild = env.create_guild()
        staff = self.guild.create_role("staff", permissions=discord.Permissions(administrator=True))
        self._manager = self.guild.add_member(env.create_user("manager"), roles=[staff])
        self._general = self.guild.create_text_channel("general")
        self._help = self.guild.create_text_channel("help")
        self._log = self.guild.create_text_channel("log")

    async def set_up(self):
        await self._manager.send(self._general, _QUESTION)
        await self._command("!s2v language en", "English")
        await self._command("!s2v index on", "History is read")
        await self._command(f"!s2v review on {self._log.mention}", "I am watching")
        await self._command(f"!s2v suggest on {self._help.mention}", "I offer")
        await self._command(f"!s2v answers add {_QUESTION} | 로그인 화면에서요", "Added")

    async def _command(self, text, expected):
        async def is_answered():
            reply = self._general.last_message
            return reply.author.bot and expected in reply.content

        await self._manager.send(self._general, text)
        await _until(is_answered, f"{text} got no answer")

    def _new_member(self):
        return self.guild.add_member(self._env.create_user("member"))

    async def search(self):
        await self._new_member().send(self._general, f"!similar {_QUESTION}")

    async def raid(self):
        for _ in range(_RAIDERS):
            await self._new_member().send(self._general, _SPAM)

    async def ask(self):
        await self._new_member().send(self._help, _QUESTION)

    def post_ids(self):
        """Return the ids of the bot's messages that may quote someone."""
        channels = (self._general, self._help, self._log)
        return {post.id for channel in channels for post in channel.history() if post.embeds}


def kill_while_posting(folder, kills, rng):
    return asyncio.run(_kill_while_posting(stores.new_config(folder / "bot"), kills, rng))


async def _kill_while_posting(config, kills, rng):
    outcomes = []
    triggers = {"reply": Server.search, "case": Server.raid, "suggestion": Server.ask}
    async with LoopbackDiscord(latency_seconds=_LATENCY_SECONDS) as loopback:
        bot = await _start_bot(config, loopback.url)
        try:
            for kind in islice(cycle(triggers), kills):
                server = Server(loopback.env)
                await server.set_up()
                await _trigger_and_wait_for_post(triggers[kind], server, config)
                await asyncio.sleep(rng.uniform(0, _LONGEST_WAIT_SECONDS))
                bot.kill()
                await asyncio.sleep(_LONGEST_WAIT_SECONDS)  # a request may still be on its way
                outcomes.append(f"{kind} {await _state_of_post(server, config)}")
                bot = await _start_bot(config, loopback.url)
                await _check(server, config, must_be_posted=kind == "case")
        finally:
            bot.kill()
    return outcomes


async def _start_bot(config, url):
    bot = Victim(_run_bot, config, url)
    await asyncio.to_thread(bot.wait_for_report)
    return bot


async def _run_bot(report, config, url):
    async def on_ready():
        report()

    silence_voice_warnings()
    with redirected_to(url):
        async with bot_for(config) as bot:
            bot.add_listener(on_ready)
            await bot.start(TOKEN)


async def _trigger_and_wait_for_post(trigger, server, config):
    """Return when the bot begins to send, which it first notes in its outbox."""

    async def is_posting():
        notes = await Outbox(config.data_dir).notes()
        return server.post_ids() or any(each.guild_id == server.guild.id for each in notes.values())

    await trigger(server)
    await _until(is_posting, "the bot posted nothing", pause_seconds=0.001)


async def _state_of_post(server, config):
    if not server.post_ids():
        return "not sent"
    return "sent, not recorded" if await _untracked(server, config) else "recorded"


async def _untracked(server, config):
    post_ids = server.post_ids()
    async with await open_database(config, "guest") as database:
        return post_ids - await Posts(database).recorded(server.guild.id, post_ids)


async def _check(server, config, must_be_posted):
    """A reply or a suggestion may be dropped, since it would come late. A case may not."""

    async def is_in_order():
        return (server.post_ids() or not must_be_posted) and not await _untracked(server, config)

    await _until(is_in_order, "a post is left untracked, or a case is lost")
    await asyncio.sleep(_QUIET_SECONDS)
    await _until(is_in_order, "a later post is left untracked")
    assert len(server.post_ids()) <= 1, "a post is doubled"


async def _until(condition, failure, pause_seconds=0.02):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not await condition():
        assert time.monotonic() < deadline, failure
        await asyncio.sleep(pause_seconds)


PHASES = {"posting": kill_while_posting}
