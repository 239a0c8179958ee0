"""Channels that Discord hides from the bot, spoiler channels, and many private threads."""

import pytest
from help_desk import ANSWER
from simcord.backend import serializers
from simcord.http import router
from world import OTHER, QUESTION, SAME, linked, shown

THREAD_LOOK_UPS = r"/channels/\d+(/thread-members/\d+)?"


async def test_a_page_turned_in_a_hidden_channel_shows_nothing_from_staff_channels(world):
    staff_only = world.private_channel("staff", world.staff)
    world.history(world.general, world.alice, *(f"{QUESTION} {n}" for n in range(7)))
    world.history(staff_only, world.manager, *(f"{QUESTION} secret{n}" for n in range(7)))
    await world.index()
    await world.index(channel=staff_only)
    reply = await world.typed(world.bob, f"!similar {QUESTION}")
    world.hide(world.general)
    await world.env.settle()
    await world.bob.click(reply, label="더 보기")
    assert "secret" not in shown(world.now(reply))


async def test_turning_one_role_off_keeps_a_hidden_channel_that_another_may_cover(world):
    first, second = (world.guild.create_role(name) for name in ("first", "second"))
    kept = world.private_channel("kept", first)
    world.history(kept, world.alice, SAME)
    world.history(world.private_channel("erased", second), world.alice, OTHER)
    await world.index(role=first)
    await world.index(role=second)
    world.hide(kept)
    answer = await world.turn_off(role=second)
    assert world.stored() == [SAME]
    assert "I lack View Channel in 1 stored channel" in shown(answer)
    await world.turn_off(role=first)
    assert world.stored() == []


async def test_a_hidden_channel_is_put_down_to_the_bots_permission_and_not_to_the_role(world):
    members = world.guild.create_role("members")
    lounge = world.private_channel("lounge", members)
    world.history(lounge, world.alice, SAME)
    await world.index(role=members)
    world.hide(lounge)
    for answer in (await world.index(role=members), await world.slash(world.manager, "s2v status")):
        assert "I lack View Channel" in shown(answer)
        assert "role can't read" not in shown(answer)
        assert "paused" not in shown(answer)


@pytest.mark.parametrize("command", ["answers list", f"answers list {SAME}", "report"])
async def test_nothing_is_listed_from_a_channel_that_the_bot_can_no_longer_read(desk, command):
    world = desk.world
    faq = world.guild.create_text_channel("faq")
    await desk.exchange(where=faq)
    await world.env.advance_time(600)
    await desk.exchange(where=faq)
    assert QUESTION in shown(await world.typed(world.manager, f"!s2v {command}"))
    world.overwrite(faq, world.backend.bot_user, read_message_history=False)
    text = shown(await world.typed(world.manager, f"!s2v {command}"))
    assert QUESTION not in text
    assert ANSWER not in text


async def test_a_spoiler_channel_is_searched_only_from_inside_or_by_name(world, monkeypatch):
    finale = world.guild.create_text_channel("finale")
    (message,) = world.history(finale, world.alice, SAME)
    await world.index()
    assert await world.search(world.bob) == [message.id]

    dispatch = router.dispatch

    def with_flag(backend, method, path, *arguments, **options):
        answer = dispatch(backend, method, path, *arguments, **options)
        if method == "GET" and path == f"/guilds/{world.guild.id}/channels":
            next(each for each in answer if each["id"] == str(finale.id))["flags"] = 1 << 21
        return answer

    monkeypatch.setattr(router, "dispatch", with_flag)
    payload = serializers.channel_payload(world.backend, world.backend.get_channel(finale.id))
    world.backend.emit("CHANNEL_UPDATE", {**payload, "flags": 1 << 21})
    assert await world.search(world.bob) == []
    assert await world.search_publicly(world.bob) == []
    assert await world.search_publicly(world.bob, f"channel:{finale.mention} {QUESTION}") == []
    assert await world.search(world.bob, channel=finale) == [message.id]
    assert await world.search_publicly(world.bob, where=finale) == [message.id]


async def test_a_private_search_asks_only_about_the_threads_that_hold_a_match(world):
    async def ticket(owner, text):
        thread = world.thread(world.general, "ticket", owner, private=True)
        (message,) = world.history(thread, owner, text)
        await world.index(channel=thread)
        return message

    for number in range(12):
        await ticket(world.alice, f"{OTHER} {number}")
    await ticket(world.alice, SAME)
    his = await ticket(world.bob, SAME)
    before = world.requests("GET", THREAD_LOOK_UPS)
    answer = await world.slash(world.bob, "similar", text=QUESTION)
    assert linked(answer) == [his.id]
    assert "times" not in shown(answer)
    assert world.requests("GET", THREAD_LOOK_UPS) - before == 2
    assert "2 times" in shown(await world.slash(world.manager, "similar", text=QUESTION))
    await world.search_publicly(world.bob)
    assert world.requests("GET", THREAD_LOOK_UPS) - before == 2
