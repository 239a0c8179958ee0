"""The store stays true to Discord: live, across restarts, and when the two race."""

import re

import discord
import pytest
from simcord.backend.errors import BackendError
from simcord.backend.models import Overwrite
from simcord.enums import MessageType, OverwriteType
from world import OTHER, QUESTION, SAME, linked, on_history, query, shown

from s2v import Sentence2Vec
from s2v.errors import StoreError
from s2v.search.encode_queue import EncodeQueue
from s2v.store.tables.messages import Messages

pytestmark = pytest.mark.both_stores

HISTORY, ONE_MESSAGE = r"/channels/\d+/messages", r"/channels/\d+/messages/\d+"


def numbered(count):
    return [f"message {n:04}" for n in range(count)]


@pytest.fixture
def encoded(monkeypatch):
    """Record what the real model is asked to encode."""
    texts, encode = [], Sentence2Vec.encode

    def recording(self, batch):
        texts.extend(batch)
        return encode(self, batch)

    monkeypatch.setattr(Sentence2Vec, "encode", recording)
    return texts


async def test_edits_and_deletions_reach_the_store_and_the_search(world):
    await world.index()
    message = await world.alice.send(world.general, OTHER)
    assert await world.search(world.bob) == []
    await world.alice.edit(message, SAME)
    assert await world.search(world.bob) == [message.id]
    assert await world.search(world.bob, OTHER) == []
    await world.alice.edit(message, "👍")
    assert world.stored() == []
    await world.alice.edit(message, SAME)
    await world.alice.delete(message)
    assert await world.search(world.bob) == world.stored() == []


@pytest.mark.parametrize("kind", ["bulk", "thread", "channel", "server"])
async def test_every_kind_of_deletion_erases_text_and_vectors(world, config, kind):
    other = world.guild.create_text_channel("other")
    thread = world.thread(other, "t", world.alice)
    messages = world.history(thread, world.alice, SAME, OTHER)
    world.archive_thread(thread)
    await world.index()
    assert len(world.stored()) == 2
    {
        "bulk": lambda: world.backend.bulk_delete_messages(thread.id, [m.id for m in messages]),
        "thread": lambda: world.backend.delete_channel(thread.id),
        "channel": lambda: world.backend.delete_channel(other.id),
        "server": lambda: world.backend.remove_guild(world.guild.id),
    }[kind]()
    await world.env.settle()
    assert world.stored() == query(config, "SELECT * FROM texts, vectors") == []


async def test_an_outage_erases_nothing(world):
    world.history(world.general, world.alice, SAME)
    await world.index()
    world.backend.emit("GUILD_DELETE", {"id": str(world.guild.id), "unavailable": True})
    await world.env.advance_time(600)
    assert world.stored() == [SAME]


async def test_bots_system_messages_forwards_and_commands_are_skipped(world):
    robot = world.guild.add_member(world.env.create_user("robot", bot=True))
    private = world.private_channel("private", world.alice)

    async def chatter(kept):
        await robot.send(world.general, "from a bot")
        world.guild.create_system_message(world.general, MessageType.NEW_MEMBER, author=world.bob)
        await world.alice.forward(await world.alice.send(private, "forwarded"), world.general)
        for text in ("!similar something", "!play a song", "!유사 비밀번호", kept):
            await world.alice.send(world.general, text)

    await chatter("!!! help")
    await world.index()
    await chatter("! live")
    assert world.stored() == ["! live", "!!! help"]


async def test_a_forum_post_is_found_once_by_its_title_or_its_body(world):
    forum = world.guild.create_forum_channel("qa")
    await world.index()
    post = world.forum_post(forum, SAME, world.alice, f"{QUESTION} the login page hangs forever")
    assert await world.search(world.bob) == [post.id]
    assert await world.search(world.bob, "login page hangs forever") == [post.id]
    world.backend.edit_channel(post.id, {"name": OTHER})
    assert await world.search(world.bob, OTHER) == [post.id]
    assert SAME not in world.stored()
    world.backend.get_channel(post.id).name = "renamed unseen"
    await world.restart()
    assert await world.search(world.bob, OTHER) == []


async def test_a_restart_fetches_only_what_was_missed_and_encodes_nothing_again(world, encoded):
    thread = world.thread(world.general, "old", world.alice)
    world.history(thread, world.alice, "archived")
    world.archive_thread(thread)
    world.history(world.general, world.alice, *numbered(250))
    await world.index()
    for n in range(150):
        world.backend.create_message(world.general.id, world.bob.id, f"live {n}")
    await world.env.settle()
    missed = [f"missed {n}" for n in range(130)]
    world.history(world.general, world.bob, *missed)
    encoded.clear()
    before = world.requests("GET", HISTORY)
    await world.restart()
    assert len(world.stored()) == 1 + 250 + 150 + 130
    is_burst = re.compile(r"\w+ \d+ ").match
    assert sorted(text for text in encoded if not is_burst(text)) == sorted(missed)
    assert world.requests("GET", HISTORY) - before == 2


async def test_an_interrupted_backfill_resumes_where_it_stopped(world):
    world.history(world.general, world.alice, *numbered(450))

    def fail():
        raise BackendError(500, 0, "Internal Server Error")

    on_history.extend([lambda: None, lambda: None, fail])
    assert "could not be read" in shown(await world.index())
    assert world.stored() == numbered(450)[250:]
    assert "try again" in shown(await world.slash(world.manager, "s2v status"))
    await world.alice.send(world.general, "zz live")
    before = world.requests("GET", HISTORY)
    await world.restart()
    assert world.stored() == [*numbered(450), "zz live"]
    assert world.requests("GET", HISTORY) - before == 1 + 3


async def test_pages_that_were_read_ahead_of_a_failed_write_close_no_gap(world, monkeypatch):
    world.history(world.general, world.alice, *numbered(620))
    write = Messages.write

    async def failing_for_the_second_batch(self, session, guild_id, rows):
        if any(message.text == "message 0100" for message, _, _ in rows):
            raise StoreError("The disk is full.")
        return await write(self, session, guild_id, rows)

    with monkeypatch.context() as patch:
        patch.setattr(Messages, "write", failing_for_the_second_batch)
        await world.index()
    assert world.stored() == numbered(620)[520:]
    await world.env.advance_time(301)
    assert world.stored() == numbered(620)


async def test_an_empty_page_for_lack_of_permission_is_not_the_end_of_history(world):
    world.history(world.general, world.alice, *numbered(250))
    overwrites = world.backend.get_channel(world.general.id).overwrites
    no_history = discord.Permissions(read_message_history=True).value
    unannounced = Overwrite(world.backend.bot_user.id, OverwriteType.MEMBER, deny=no_history)
    on_history.append(lambda: overwrites.append(unannounced))
    await world.index()
    assert len(world.stored()) == 100
    overwrites.clear()
    await world.env.advance_time(301)
    assert world.stored() == numbered(250)


async def test_a_live_message_does_not_carry_the_cursor_over_unread_history(world):
    await world.index()
    world.history(world.general, world.alice, *numbered(150))
    world.env.inject_error("GET", "/channels/*/messages")
    await world.restart()
    await world.alice.send(world.general, "zz live")
    assert world.stored() == ["zz live"]
    await world.env.advance_time(301)
    assert world.stored() == [*numbered(150), "zz live"]


async def test_a_page_in_flight_undoes_no_edit_or_deletion(world):
    deleted, edited, emptied = world.history(world.general, world.alice, "one", "two", "three")

    def meanwhile():
        world.backend.delete_message(world.general.id, deleted.id)
        world.backend.edit_message(world.general.id, edited.id, {"content": "new"})
        world.backend.edit_message(world.general.id, emptied.id, {"content": "👍"})

    on_history.append(meanwhile)
    await world.index()
    assert world.stored() == ["new"]


async def test_history_is_read_once_the_bot_is_allowed_to(world):
    world.history(world.general, world.alice, SAME)
    world.overwrite(world.general, world.backend.bot_user, read_message_history=False)
    await world.index()
    assert world.stored() == []
    world.backend.delete_overwrite(world.general.id, world.backend.bot_user.id)
    await world.env.settle()
    assert world.stored() == [SAME]


async def test_offline_changes_are_found_before_a_match_is_shown(world):
    texts = [f"{QUESTION} {n}" for n in range(14)]
    kept, edited, *deleted = world.history(world.general, world.alice, SAME, *texts)
    world.history(world.general, world.alice, *numbered(100))
    await world.index()
    assert len(await world.search(world.bob)) == 5
    assert world.requests("GET", ONE_MESSAGE) == 0

    world.delete_unseen(*deleted)
    edited.content = OTHER
    await world.restart()
    assert await world.search(world.bob) == [kept.id]
    assert set(world.stored()) == {SAME, OTHER, *numbered(100)}
    fetched = world.requests("GET", ONE_MESSAGE)
    assert await world.search(world.bob) == [kept.id]
    assert world.requests("GET", ONE_MESSAGE) == fetched


async def test_a_message_edited_into_a_command_offline_is_erased_as_it_is_live(world):
    message, *_ = world.history(world.general, world.alice, SAME, *numbered(100))
    await world.index()
    message.content = f"!similar {SAME}"
    await world.restart()
    assert await world.search(world.bob) == []
    assert world.stored() == numbered(100)


async def test_a_fresh_connection_makes_matches_doubtful_again(world):
    message, *_ = world.history(world.general, world.alice, SAME, *numbered(100))
    await world.index()
    world.delete_unseen(message)
    world.env.bot.dispatch("connect")
    assert await world.search(world.bob) == []


async def test_what_changed_while_the_bot_was_out_of_a_private_thread_is_not_shown(world):
    bot = world.backend.bot_user
    thread = world.thread(world.general, "closed", world.alice, private=True)
    message, *_ = world.history(thread, world.alice, SAME, *numbered(100))
    world.backend.add_thread_member(thread.id, bot.id)
    await world.index(channel=thread)
    assert await world.search(world.alice) == [message.id]
    world.backend.remove_thread_member(thread.id, bot.id)
    world.delete_unseen(message)
    world.backend.add_thread_member(thread.id, bot.id)
    assert await world.search(world.alice) == []


@pytest.mark.parametrize("status", [403, 500])
async def test_a_match_that_cannot_be_checked_is_neither_shown_nor_erased(world, status):
    message, *_ = world.history(world.general, world.alice, SAME, *numbered(100))
    await world.index()
    await world.restart()
    world.env.inject_error("GET", "/channels/*/messages/*", status=status)
    answer = await world.slash(world.bob, "similar", text=QUESTION)
    assert linked(answer) == []
    assert "could not be checked" in shown(answer)
    assert await world.search(world.bob) == [message.id]


async def test_what_was_lost_offline_is_erased_once_discord_says_so(world):
    other = world.guild.create_text_channel("other")
    world.history(other, world.alice, OTHER)
    world.history(world.general, world.alice, SAME)
    await world.index()

    async def while_away(change):
        listeners, world.backend.subscribers = world.backend.subscribers, []
        change()
        world.backend.subscribers = listeners
        await world.restart()

    await while_away(lambda: world.backend.delete_channel(other.id))
    assert world.stored() == [SAME]
    world.env.inject_error("GET", "/guilds/*", status=503)
    await while_away(lambda: world.backend.remove_guild(world.guild.id))
    assert world.stored() == [SAME]
    await world.restart()
    assert world.stored() == []


@pytest.mark.sqlite_only
async def test_after_a_model_change_the_bot_rebuilds_its_vectors(world, config, default):
    (message,) = world.history(world.general, world.alice, "I forgot my password")
    world.history(world.general, world.alice, *numbered(100))
    await world.index()
    assert await world.search(world.bob, "I can't remember my login passcode") == []
    world.config_file.write_text("")
    await world.restart()
    assert query(config, "SELECT DISTINCT model FROM texts") == [
        (EncodeQueue(default).fingerprint,)
    ]
    assert await world.search(world.bob, "I can't remember my login passcode") == [message.id]
