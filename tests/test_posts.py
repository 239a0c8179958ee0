"""The bot's own posts stay true through crashes, restores and Discord's refusals."""

import asyncio
import sys
from unittest.mock import patch

import pytest
from world import QUESTION, SAME, everything, shown

from s2v.operations.backup import back_up
from s2v.operations.restore import restore

DAY = 86_400


def by_bot(channel):
    return [message for message in channel.history() if message.author.bot]


async def stop_after_next_write(world, channel, action):
    """Let Discord take a message or an edit, and stop the bot before it hears back."""
    http = world.env.bot.http
    request = http.request

    async def unanswered(route, **options):
        answer = await request(route, **options)
        has_content = isinstance(answer, dict) and answer.get("embeds")
        if route.method != "GET" and route.channel_id == channel.id and has_content:
            await world.env.external_wait(asyncio.Event().wait(), reason="the bot is stopping")
        return answer

    http.request = unanswered
    # A command whose reply hangs would keep typing, and simcord would wait minutes for that.
    with patch.object(sys.modules["s2v_cogs.ui.typing_sign"], "DELAY_SECONDS", DAY):
        await action()
    await world.env.bot.unload_extension("s2v_cogs")
    await world.restart()


@pytest.mark.both_stores
@pytest.mark.parametrize("kind", ["reply", "suggestion", "case"])
async def test_a_post_that_was_sent_but_not_recorded_is_neither_left_nor_doubled(
    desk, review, config, kind
):
    world = desk.world
    await desk.exchange()
    earlier = await world.typed(world.bob, f"!similar {SAME}")
    channel, action = {
        "reply": (world.general, lambda: world.bob.send(world.general, f"!similar {SAME}")),
        "suggestion": (desk.help, desk.ask),
        "case": (
            review.log,
            lambda: review.raid(authors=[world.alice, world.bob, review.raider()]),
        ),
    }[kind]
    await stop_after_next_write(world, channel, action)
    assert len(by_bot(channel)) == 1
    assert QUESTION in shown(world.now(earlier))
    await world.slash(world.alice, "mydata forget")
    text = str([*map(shown, by_bot(channel))])
    assert QUESTION not in text
    assert world.alice.mention not in text
    assert not list(config.data_dir.glob("sending-*"))


async def test_where_the_bot_cannot_read_history_a_crash_leaves_no_quote_either(world):
    await world.index()
    await world.alice.send(world.general, QUESTION)
    lobby = world.guild.create_text_channel("lobby")
    world.overwrite(lobby, world.backend.bot_user, read_message_history=False)
    whole = await world.typed(world.bob, f"!similar {SAME}", lobby)
    assert (whole.content, QUESTION in shown(whole)) == ("", True)
    await stop_after_next_write(world, lobby, lambda: world.bob.send(lobby, f"!similar {SAME}"))
    assert [message.id for message in by_bot(lobby)] == [whole.id]


@pytest.mark.both_stores
async def test_a_restore_leaves_no_post_that_an_erasure_cannot_reach(
    desk, review, config, tmp_path
):
    world = desk.world
    await desk.exchange()
    await review.raid()
    older = await world.typed(world.bob, f"!similar {SAME}")
    await back_up(config, tmp_path / "backup")
    await world.typed(world.bob, f"!similar {SAME}")
    await desk.ask()
    copies = await review.raid(authors=[world.alice])
    assert world.alice.mention in shown(review.card)
    world.delete_unseen(*copies)
    await restore_and_restart(world, config, tmp_path / "backup")
    assert [message.id for message in by_bot(world.general)] == [older.id]
    assert desk.suggestions() == []
    assert world.alice.mention not in shown(review.card)


async def restore_and_restart(world, config, backup):
    await world.env.bot.unload_extension("s2v_cogs")
    await restore(config, backup, [])
    await world.restart()


@pytest.mark.both_stores
@pytest.mark.parametrize(
    "since", ["retired", "edited and thanked", "unmarked", "turned off", "approval"]
)
async def test_a_restore_offers_no_answer_that_staff_had_stopped(desk, config, tmp_path, since):
    world, (_, answer) = desk.world, await desk.exchange(thanks=None)
    marked = await world.typed(world.manager, "!s2v answers mark", reply_to=answer)
    if since == "edited and thanked":
        await world.slash(world.manager, "s2v answers retire", id=1)
    await back_up(config, tmp_path / "backup")
    if since == "retired":
        await world.slash(world.manager, "s2v answers retire", id=1)
    elif since == "edited and thanked":
        await world.bob.edit(answer, f"{answer.content}!")
        await world.env.advance_time(1)
        await world.alice.send(world.general, "감사합니다", reply_to=answer)
    elif since == "unmarked":
        await world.manager.click(marked, label="Undo")
    elif since == "turned off":
        await world.slash(world.manager, "s2v suggest off")
    else:
        staff = world.private_channel("staff", world.staff)
        await world.slash(world.manager, "s2v suggest on", channel=desk.help, review=staff)
    await restore_and_restart(world, config, tmp_path / "backup")
    assert not await desk.ask()


@pytest.mark.both_stores
async def test_a_restore_brings_back_no_evidence_of_what_is_not_spam(review, config, tmp_path):
    await review.raid()
    await review.delete(3)
    await back_up(config, tmp_path / "backup")
    await review.click("Not spam")
    await restore_and_restart(review.world, config, tmp_path / "backup")
    assert "nitro" not in shown(review.card) + everything(config)


@pytest.fixture
async def quoted_in_thread(world):
    await world.index()
    await world.alice.send(world.general, QUESTION)
    thread = world.thread(world.general, "talk", world.bob)
    return thread, await world.typed(world.bob, f"!similar {SAME}", thread)


async def test_a_post_that_may_not_be_edited_is_deleted(world, quoted_in_thread):
    thread, _ = quoted_in_thread
    world.env.inject_error("PATCH", "/channels/*/messages/*", status=403, code=160005)
    assert "⚠️" not in shown(await world.slash(world.alice, "mydata forget"))
    assert by_bot(thread) == []


async def test_a_post_that_cannot_be_removed_is_reported_and_tried_ever_less_often(
    world, quoted_in_thread
):
    thread, reply = quoted_in_thread
    path = f"/channels/{thread.id}/messages/{reply.id}"
    for method in ("PATCH", "DELETE"):
        world.env.inject_error(method, path, status=403, code=160005, times=1000)
    told = shown(await world.slash(world.alice, "mydata forget"))
    assert "1 of my posts still quotes" in told
    assert f"/{thread.id}/{reply.id}" in told
    await world.env.advance_time(DAY / 8)
    assert 3 < world.requests("DELETE", path) < 12
    world.backend.faults.clear()
    world.backend.edit_channel(thread.id, {}, thread_metadata={"locked": False})
    await world.env.settle()
    assert QUESTION not in shown(world.now(reply))


async def test_the_bot_sends_nothing_where_it_may_not(desk, review):
    world = desk.world
    await desk.exchange()
    for channel in (world.general, desk.help, review.log):
        world.overwrite(channel, world.backend.bot_user, view_channel=True, send_messages=False)
    await world.env.settle()
    before = world.requests("POST", r"/channels/\d+/messages")
    for command in (f"!similar {SAME}", "!s2v status", "!help", "!compare a | b"):
        await world.manager.send(world.general, command)
    await desk.ask()
    await review.raid()
    await world.bob.send(world.general, "!mydata forget")
    await world.env.advance_time(1000)
    assert world.requests("POST", r"/channels/\d+/messages") == before
    assert "had not opted out" not in shown(await world.slash(world.bob, "mydata resume"))
    world.overwrite(review.log, world.backend.bot_user, view_channel=True)
    await world.env.settle()
    assert len(review.cards) == 1


async def test_a_mention_in_a_quote_shows_the_members_name(desk):
    world = desk.world
    await desk.exchange(answer=f"{world.manager.mention} 님이 재설정 메일을 보내 줍니다")
    await world.restart()
    for post in (
        await world.typed(world.bob, "!similar 재설정 메일을 보내 줍니다"),
        await desk.ask(),
    ):
        assert "@\u200bmanager 님이" in shown(post)
