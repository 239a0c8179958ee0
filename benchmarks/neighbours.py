"""Time a small server's `/similar` while a large one beside it keeps the bot busy.

    python -m benchmarks.neighbours --data DIR [--messages 100000] [--json]

The real bot runs against the tests' loopback Discord, where editing a post takes half a second and
all else is at once. Each search is a first search: the small server's index is dropped before it.
"""

import argparse
import asyncio
import itertools
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path
from unittest import mock

import discord

from benchmarks.lines import mixed_lines
from benchmarks.measuring import milliseconds, show
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.store.backends.sqlite import wiping
from s2v_bot import create_bot
from s2v_bot.standalone import serve
from tests.loopback import TOKEN, LoopbackDiscord

EDIT_SECONDS = 0.5
SMALL_MESSAGES = 500
MEMBERS = 100
"""Enough that nobody meets the cooldown."""
PAGE = 2000
POLL_SECONDS = 0.002
PAUSE_SECONDS = 0.05
SLACK_MILLISECONDS = 100
QUOTED = "비밀번호를 잊어버렸는데 어떻게 재설정하나요"


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)


class Server:
    """A simulated server with one channel to index, and a lobby for commands."""

    def __init__(self, env):
        self.backend = env.backend
        self.guild = env.create_guild()
        self.chat = self.guild.create_text_channel("chat")
        self.lobby = self.guild.create_text_channel("lobby")
        staff = self.guild.create_role("staff", permissions=discord.Permissions(manage_guild=True))
        self.manager = self.guild.add_member(env.create_user("manager"), roles=[staff])
        members = [self.guild.add_member(env.create_user(f"member{n}")) for n in range(MEMBERS)]
        self.members = itertools.cycle(members)

    async def index(self):
        result = await self.manager.slash(self.lobby, "s2v index on", channel=self.chat)
        await until(lambda: result.response and "History is read" in result.response.content)


class Neighbours:
    """Two servers of one bot, and the work that the large one can be given."""

    def __init__(self, app, small, large, queries):
        self.app = app
        self.small = small
        self.large = large
        self.queries = itertools.cycle(queries)

    async def search(self):
        """Return the seconds until a member of the small server is shown matches."""
        self.app.indexes.drop(self.small.guild.id)
        member = next(self.small.members)
        began = time.perf_counter()
        result = await member.slash(self.small.lobby, "similar", text=next(self.queries))
        await until(lambda: result.response and result.response.embeds)
        return time.perf_counter() - began

    async def search_during(self, work):
        """Search over and over until some work is done. Return the times, and the work's."""
        began = time.perf_counter()
        working = asyncio.ensure_future(work)
        times = []
        while not working.done():
            times.append(await self.search())
            await asyncio.sleep(PAUSE_SECONDS)
        await working
        return times, time.perf_counter() - began

    async def fill_large_server(self, texts):
        """Store messages directly, which is quicker than reading them as history."""
        place = Place(self.large.guild.id, self.large.chat.id, self.large.chat.id)
        ids = itertools.count(id_at(time.time()))
        for start in range(0, len(texts), PAGE):
            read_at = self.app.freshness.now()
            page = [
                Message(next(ids), place, 1, "member", text, read_at)
                for text in texts[start : start + PAGE]
            ]
            await self.app.writer.store(place.guild_id, page)

    async def quote_many_times(self, count):
        """Have many public replies quote one message, and return that message."""
        large = self.large
        message = await large.manager.send(large.chat, QUOTED)
        await asyncio.sleep(1)
        for _ in range(count):
            await next(large.members).send(large.lobby, f"!similar {QUOTED}")
        await until(lambda: self.count_quotes(message) == count)
        return message

    def count_quotes(self, message):
        embeds = [embed for post in self.large.lobby.history() for embed in post.embeds]
        return sum(str(message.id) in embed.description for embed in embeds)

    async def erase_quoted(self, message):
        self.large.backend.delete_message(self.large.chat.id, message.id)
        while self.count_quotes(message):  # noqa: ASYNC110
            await asyncio.sleep(EDIT_SECONDS)

    async def load_index(self, times):
        for _ in range(times):
            self.app.indexes.drop(self.large.guild.id)
            await self.app.indexes.get(self.large.guild.id)

    async def vacuum(self):
        """Rewrite the file now. A large one would wait hours after the erasure."""
        with mock.patch.object(wiping, "REWRITE_AT_ONCE_BYTES", float("inf")):
            await self.app.database.wipe()
        assert not self.app.database.has_traces

    async def erase_channel(self):
        await self.app.eraser.delete_channel(self.large.guild.id, self.large.chat.id)


def slow_down_edits(api):
    answer = api.answer

    async def answer_slowly(request):
        if request.method == "PATCH" and "/channels/" in request.path:
            await asyncio.sleep(EDIT_SECONDS)
        return await answer(request)

    api.answer = answer_slowly


@asynccontextmanager
async def running(config_file, small_texts):
    discord_server = LoopbackDiscord()
    slow_down_edits(discord_server.api)
    async with discord_server:
        small = Server(discord_server.env)
        large = Server(discord_server.env)
        for text in small_texts:
            discord_server.backend.create_message(
                small.chat.id, small.manager.id, text, broadcast=False
            )
        bot = create_bot(config_file)
        serving = asyncio.create_task(serve(bot, TOKEN))
        try:
            await until(bot.is_ready)
            await small.index()
            await large.index()
            queries = [text for text in small_texts if text[0].isalpha() and 20 < len(text) < 200]
            yield Neighbours(bot.get_cog("s2v upkeep").app, small, large, queries)
        finally:
            serving.cancel()
            await serving


async def run(config_file, lines, idle_seconds, quotes):
    async with running(config_file, lines[:SMALL_MESSAGES]) as neighbours:
        await neighbours.fill_large_server(lines[SMALL_MESSAGES:])
        quoted = await neighbours.quote_many_times(quotes)
        await neighbours.search()
        during = neighbours.search_during
        results = {
            "idle": await during(asyncio.sleep(idle_seconds)),
            f"erasure with {quotes} quotes": await during(neighbours.erase_quoted(quoted)),
            "index load": await during(neighbours.load_index(times=5)),
            "VACUUM": await during(neighbours.vacuum()),
            "large erasure": await during(neighbours.erase_channel()),
        }
    idle_p95 = milliseconds(results["idle"][0], 95)
    report = {"limit_ms": round(2 * idle_p95 + SLACK_MILLISECONDS, 2)}
    for name, (times, seconds) in results.items():
        report[name] = {
            "lasted_s": round(seconds, 1),
            "searches": len(times),
            "p95_ms": milliseconds(times, 95),
            "max_ms": milliseconds(times, 100),
            "p95_to_idle": round(milliseconds(times, 95) / idle_p95, 2),
        }
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--messages", type=int, default=100_000, help="in the large server")
    parser.add_argument("--idle-seconds", type=float, default=10)
    parser.add_argument("--quotes", type=int, default=20, help="of the message that is erased")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    lines = mixed_lines(options.data, SMALL_MESSAGES + options.messages)
    with tempfile.TemporaryDirectory() as folder:
        config_file = Path(folder) / "config.toml"
        config_file.write_text('model = "light"')
        report = asyncio.run(run(config_file, lines, options.idle_seconds, options.quotes))
        show(report, options.json)


if __name__ == "__main__":
    main()
