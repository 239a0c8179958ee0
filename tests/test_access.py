"""Rule 1, case by case, through the running bot."""

import discord
import pytest
from world import QUESTION, SAME, linked, shown


@pytest.fixture
async def secret(world):
    world.private = world.private_channel("war-room", world.staff)
    (message,) = world.history(world.private, world.manager, SAME)
    await world.index()
    await world.index(channel=world.private)
    return message


async def test_a_private_reply_uses_the_askers_access_and_a_public_one_everyones(world, secret):
    assert await world.search(world.manager) == [secret.id]
    assert await world.search(world.bob) == []
    assert await world.search_publicly(world.manager) == []
    assert await world.search_publicly(world.manager, where=world.private) == [secret.id]


async def test_hidden_copies_are_not_counted_and_crowd_nothing_out(world, secret):
    for n in range(400):
        world.backend.create_message(world.private.id, world.manager.id, f"{QUESTION} {n}")
    await world.env.settle()
    visible = await world.alice.send(world.general, SAME)
    answer = await world.slash(world.bob, "similar", text=QUESTION)
    assert linked(answer) == [visible.id]
    assert "times" not in shown(answer)
    assert not answer.components


async def test_a_link_to_a_hidden_message_is_answered_like_a_link_to_none(world, secret):
    await world.alice.send(world.general, QUESTION)
    link = f"https://discord.com/channels/{world.guild.id}/{world.private.id}/"
    hidden = await world.slash(world.bob, "similar", text=f"{link}{secret.id}")
    missing = await world.slash(world.manager, "similar", text=f"{link}1")
    assert shown(hidden) == shown(missing)
    assert await world.search_publicly(world.manager, f"{link}{secret.id}") == []
    assert await world.search(world.manager, f"{link}{secret.id}") != []


async def test_one_members_overwrite_keeps_a_channel_out_of_public_replies(world):
    other = world.guild.create_text_channel("other")
    (message,) = world.history(other, world.alice, SAME)
    await world.index()
    assert await world.search_publicly(world.alice) == [message.id]
    world.overwrite(other, world.bob, read_message_history=False)
    assert await world.search_publicly(world.alice) == []
    assert await world.search(world.bob) == []
    assert await world.search(world.alice) == [message.id]


async def test_public_replies_work_in_a_server_gated_behind_a_role(world):
    member = world.guild.create_role("member")
    insider = world.member("insider", member)
    chat, help = world.private_channel("chat", member), world.private_channel("help", member)
    (message,) = world.history(help, insider, SAME)
    await world.index(role=member)
    assert await world.search_publicly(insider, where=chat) == [message.id]
    assert await world.search_publicly(insider) == []


async def test_a_private_thread_is_for_its_members_and_thread_managers(world):
    thread = world.thread(world.general, "report", world.alice, private=True)
    (message,) = world.history(thread, world.alice, SAME)
    await world.index(channel=thread)
    assert await world.search(world.alice) == [message.id]
    assert await world.search(world.manager) == [message.id]
    assert await world.search(world.bob) == []
    assert await world.search_publicly(world.alice) == []
    assert await world.search_publicly(world.alice, where=thread) == [message.id]
    world.archive_thread(thread)
    assert await world.search(world.alice) == [message.id]
    world.backend.remove_thread_member(thread.id, world.alice.id)
    assert await world.search(world.alice) == []


async def test_age_restricted_messages_stay_in_age_restricted_channels(world):
    adult = world.guild.create_text_channel("adult")
    thread = world.thread(adult, "talk", world.alice)
    ids = {m.id for m in world.history(adult, world.alice, SAME)}
    ids |= {m.id for m in world.history(thread, world.alice, QUESTION)}
    world.restrict_by_age(adult)
    await world.index()
    assert await world.search(world.bob) == await world.search_publicly(world.bob) == []
    assert set(await world.search(world.bob, where=adult)) == ids
    assert set(await world.search_publicly(world.bob, where=thread)) == ids


async def test_servers_never_see_each_other(world):
    (message,) = world.history(world.general, world.alice, SAME)
    await world.index()
    elsewhere = world.env.create_guild("elsewhere")
    lobby = elsewhere.create_text_channel("lobby")
    boss = elsewhere.create_role("boss", permissions=discord.Permissions(administrator=True))
    alice = elsewhere.add_member(world.alice.user, roles=[boss])
    await world.slash(alice, "s2v index on", lobby)
    assert await world.search(alice, where=lobby) == []
    link = f"https://discord.com/channels/{elsewhere.id}/{world.general.id}/{message.id}"
    assert "can't open" in shown(await world.slash(alice, "similar", lobby, text=link))


async def test_a_later_page_is_proved_again(world):
    other = world.guild.create_text_channel("other")
    world.history(other, world.alice, *(f"{QUESTION} {n}" for n in range(7)))
    await world.index()
    answer = await world.slash(world.bob, "similar", text=QUESTION)
    before = linked(answer)
    world.overwrite(other, world.bob, view_channel=False)
    turned = await world.bob.click(answer, label="More")
    assert linked(answer) == before
    assert "no more matches" in turned.followups[0].content


@pytest.mark.parametrize("command", ["!s2v index on", "!s2v status", "!s2v index on #war-room"])
async def test_public_answers_to_managers_do_not_name_hidden_channels(world, secret, command):
    text = shown(await world.typed(world.manager, command))
    assert str(world.private.id) not in text
    assert "war-room" not in text
    assert world.private.mention in shown(await world.slash(world.manager, "s2v status"))
