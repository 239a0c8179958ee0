"""A small simulated server for the real bot. Every message in the tests is model-written."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import discord
import sqlcipher3
from simcord.backend import serializers
from simcord.backend.models import Overwrite
from simcord.builders import ChannelHandle
from simcord.enums import ChannelType, OverwriteType
from simcord.http import router

from s2v.config import load_config
from s2v.store.migrations import MIGRATIONS, tables
from s2v_bot import create_bot

QUESTION = "비밀번호를 잊어버렸는데 어떻게 재설정하나요"
SAME = "비밀번호 잊어버렸어요 재설정 어떻게 해요?"
OTHER = "오늘 점심은 김치찌개 먹었다"

on_history = []
"""Functions to call after a page of history is made and before the bot gets it."""


def repair_simcord():
    """Let a test act while a page of history is on its way."""
    routes = router._ROUTES["GET"]
    for position, (path, handler) in enumerate(routes):
        if path == ["channels", "{channel_id}", "messages"]:

            def with_hook(context, handler=handler):
                page = handler(context)
                if on_history:
                    on_history.pop(0)()
                return page

            routes[position] = (path, with_hook)


def on_postgres(url, sql):
    async def run():
        connection = await asyncpg.connect(url)
        try:
            return [*map(tuple, await connection.fetch(sql))]
        finally:
            await connection.close()

    import asyncpg  # an extra

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, run()).result()


def query(config, sql):
    """Read the database behind the bot's back."""
    if config.postgres:
        return on_postgres(config.postgres, sql)
    with closing(sqlcipher3.connect(config.database, isolation_level=None)) as connection:
        if config.encrypt:
            connection.execute(f"PRAGMA key = \"x'{config.key_file.read_text().strip()}'\"")
        return connection.execute(sql).fetchall()


def everything(config):
    """Return all that the store holds, as text, without the bold that splits a quote up."""
    rows = [query(config, f"SELECT * FROM {table}") for table in tables(len(MIGRATIONS))]
    return str(rows).replace("**", "")


def shown(message):
    """Return all the text of a message. Quotes lose their bold, so that they can be looked for."""
    return re.sub(r"(?m)^> .*", lambda quote: quote[0].replace("**", ""), as_sent(message))


def as_sent(message):
    parts = [message.content]
    for embed in message.embeds:
        parts += [embed.title, embed.description, embed.footer.text]
        parts += [f"{field.name}\n{field.value}" for field in embed.fields]
    return "\n".join(filter(None, parts))


def linked(message):
    """Return the ids of the messages that a reply links to, in order, but for answers."""
    return _links_in(re.sub(r"(?m)^↳.*", "", shown(message)))


def linked_answers(message):
    return _links_in("".join(re.findall(r"(?m)^↳.*", shown(message))))


def _links_in(text):
    return [int(id) for id in re.findall(r"/channels/\d+/\d+/(\d+)\)", text)]


class World:
    def __init__(self, env, config_file, **options):
        on_history.clear()
        env.settle_timeout = 60
        self.env, self.backend, self.config_file = env, env.backend, config_file
        self.guild = env.create_guild(**options)
        self.everyone = self.guild.default_role
        self.general = self.guild.create_text_channel("general")
        manage = discord.Permissions(manage_guild=True, manage_threads=True)
        self.staff = self.guild.create_role("staff", permissions=manage)
        self.members = []
        self.manager = self.member("manager", self.staff)
        self.alice, self.bob = self.member("alice"), self.member("bob")

    def member(self, name, *roles):
        member = self.guild.add_member(self.env.create_user(name), roles=roles)
        self.members.append(member)
        return member

    def private_channel(self, name, *readers, category=None):
        channel = self.guild.create_text_channel(name, category=category)
        for reader in (self.backend.bot_user, *readers):
            self.overwrite(channel, reader, view_channel=True)
        self.overwrite(channel, self.everyone, view_channel=False)
        return channel

    def overwrite(self, channel, target, **permissions):
        allow, deny = discord.PermissionOverwrite(**permissions).pair()
        is_role = target.id in self.backend.get_guild(self.guild.id).roles
        kind = OverwriteType.ROLE if is_role else OverwriteType.MEMBER
        self.backend.set_overwrite(channel.id, Overwrite(target.id, kind, allow.value, deny.value))

    def hide(self, channel):
        """Shut the bot out of a channel, and send what Discord then sends in its place."""
        self.overwrite(channel, self.backend.bot_user, view_channel=False)
        payload = serializers.channel_payload(self.backend, self.backend.get_channel(channel.id))
        view = discord.Permissions(view_channel=True).value
        denial = {"id": str(self.guild.id), "type": 0, "allow": "0", "deny": str(view)}
        hidden = {"name": "___hidden___", "flags": 1 << 17, "permission_overwrites": [denial]}
        self.backend.emit("CHANNEL_UPDATE", payload | hidden)

    def restrict_by_age(self, channel):
        payload = serializers.channel_payload(self.backend, self.backend.get_channel(channel.id))
        self.backend.emit("CHANNEL_UPDATE", {**payload, "nsfw": True})

    def thread(self, parent, name, owner, *, private=False, **options):
        kind = ChannelType.PRIVATE_THREAD if private else ChannelType.PUBLIC_THREAD
        thread = self.backend.create_thread(parent.id, name, owner.id, type=kind, **options)
        return ChannelHandle(self.env, self.guild, thread)

    def forum_post(self, forum, title, author, body):
        """As on Discord, the post's first message has the post's id."""
        post = self.thread(forum, title, author, broadcast=False)
        self.backend.announce_thread_create(self.backend.get_channel(post.id))
        first = self.backend.prepare_message(post.id, author.id, body)
        first.id = post.id
        self.backend.commit_message(first)
        return post

    def archive_thread(self, thread):
        self.backend.edit_channel(thread.id, {}, thread_metadata={"archived": True})

    def history(self, channel, author, *texts):
        """Add messages without telling the bot, as if it had been away."""
        create = self.backend.create_message
        return [create(channel.id, author.id, text, broadcast=False) for text in texts]

    def delete_unseen(self, *messages):
        for message in messages:
            del self.backend.messages[message.channel_id][message.id]

    async def restart(self):
        await self.env.restart_bot(create_bot(self.config_file))
        self.hurry()

    async def skip(self, seconds):
        """Let time pass while the bot is down, which is quicker than running its loops."""
        await self.env.bot.unload_extension("s2v_cogs")
        await self.env.advance_time(seconds)
        await self.restart()

    def hurry(self):
        """Spare the tests the log's pauses for Discord's rate limit."""
        self.log_posts.seconds_apart = 0

    @property
    def app(self):
        return self.env.bot.get_cog("s2v upkeep").app

    @property
    def log_posts(self):
        kinds = self.env.bot.get_cog("s2v upkeep").posts._kinds
        return kinds["case"]

    async def slash(self, member, name, where=None, **options):
        await self.env.settle()
        response = (await member.slash(where or self.general, name, **options)).response
        assert response.ephemeral
        return response

    async def typed(self, member, text, where=None, **options):
        """Send a prefix command, and return the bot's answer."""
        await self.env.settle()
        where = where or self.general
        await member.send(where, text, **options)
        assert where.last_message.author.id == self.backend.bot_user.id
        return where.last_message

    async def index(self, **options):
        return await self.slash(self.manager, "s2v index on", **options)

    async def turn_off(self, **options):
        question = await self.slash(self.manager, "s2v index off", **options)
        await self.manager.click(question, label="Erase")
        return question

    async def search(self, member, text=QUESTION, where=None, **options):
        return linked(await self.slash(member, "similar", where, text=text, **options))

    async def search_publicly(self, member, text=QUESTION, where=None):
        return linked(await self.typed(member, f"!similar {text}", where))

    def now(self, message):
        """Return a message as it now stands."""
        channel = ChannelHandle(self.env, self.guild, self.backend.get_channel(message.channel.id))
        return next(each for each in channel.history() if each.id == message.id)

    def stored(self):
        rows = query(load_config(self.config_file), "SELECT text FROM messages")
        return sorted(text for (text,) in rows)

    def requests(self, method, pattern):
        made = self.env.http_requests
        return sum(r.method == method and bool(re.fullmatch(pattern, r.path)) for r in made)
