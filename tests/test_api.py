"""What a host bot can call and listen to. Every text is model-written."""

import asyncio
import threading
from dataclasses import asdict

import numpy as np
import pytest
from help_desk import ANSWER
from world import OTHER, QUESTION, SAME

from s2v import S2VError


def cog_of(world):
    return world.env.bot.get_cog("S2V")


def seen_by_bot(world, channel):
    return world.env.bot.get_channel(channel.id)


async def as_member(world, member):
    return await world.env.bot.get_guild(world.guild.id).fetch_member(member.id)


def listen(world, event):
    heard = []

    async def listener(payload):
        heard.append(payload)

    world.env.bot.add_listener(listener, f"on_{event}")
    return heard


async def test_a_match_says_where_its_message_is(world):
    message, _ = world.history(world.general, world.alice, SAME, OTHER)
    await world.index()
    here = seen_by_bot(world, world.general)
    (match,) = await cog_of(world).search(QUESTION, shown_in=here)
    assert (match.message_id, match.author_id, match.text) == (message.id, world.alice.id, SAME)
    assert match.jump_url == here.get_partial_message(message.id).jump_url
    assert 0.4 < match.score < 1
    assert SAME not in repr(match)
    assert await cog_of(world).search("🙂", shown_in=here) == []


async def test_search_returns_only_what_its_audience_may_read(world):
    secret = world.private_channel("secret", world.staff)
    thread = world.thread(world.general, "private", world.alice, private=True)
    world.backend.add_thread_member(thread.id, world.backend.bot_user.id)
    (in_secret,) = world.history(secret, world.manager, SAME)
    (in_thread,) = world.history(thread, world.alice, QUESTION)
    await world.index(channel=secret)
    await world.index(channel=thread)

    async def found(**audience):
        return {match.message_id for match in await cog_of(world).search(QUESTION, **audience)}

    assert await found(shown_in=seen_by_bot(world, world.general)) == set()
    assert in_secret.id in await found(shown_in=seen_by_bot(world, secret))
    assert await found(shown_to=await as_member(world, world.bob)) == set()
    assert await found(shown_to=await as_member(world, world.alice)) == {in_thread.id}
    assert in_secret.id in await found(shown_to=await as_member(world, world.manager))


async def test_a_member_that_the_host_has_kept_is_judged_as_they_are_now(world):
    role = world.guild.create_role("insider")
    secret = world.private_channel("secret", role, world.staff)
    insider = world.member("insider", role)
    world.history(secret, world.manager, SAME)
    world.history(world.general, world.alice, OTHER)
    await world.index(channel=secret)
    await world.index()
    kept = await as_member(world, insider)
    assert await cog_of(world).search(QUESTION, shown_to=kept)

    world.backend.remove_member_role(world.guild.id, insider.id, role.id)
    assert await cog_of(world).search(QUESTION, shown_to=kept) == []
    assert await cog_of(world).search(OTHER, shown_to=kept)
    world.backend.remove_member(world.guild.id, insider.id)
    assert await cog_of(world).search(OTHER, shown_to=kept) == []


async def test_spoilers_and_age_restricted_channels_stay_hidden(world):
    adult = world.guild.create_text_channel("adult")
    world.history(adult, world.alice, QUESTION)
    world.history(world.general, world.bob, f"{SAME} ||1234||")
    world.restrict_by_age(adult)
    await world.index()
    (match,) = await cog_of(world).search(QUESTION, shown_to=await as_member(world, world.bob))
    assert match.text == f"{SAME} ▒▒▒"


async def test_what_was_deleted_while_the_bot_was_away_is_not_returned(desk):
    world = desk.world
    asked, _ = await desk.exchange()
    world.delete_unseen(world.backend.get_message(world.general.id, asked.id))
    await world.restart()
    here = seen_by_bot(world, world.general)
    assert await cog_of(world).suggest(SAME, shown_in=here) == []
    assert asked.id not in [
        each.message_id for each in await cog_of(world).search(SAME, shown_in=here)
    ]


@pytest.mark.parametrize("method", ["search", "suggest"])
async def test_there_is_no_call_without_exactly_one_audience(world, method):
    call = getattr(cog_of(world), method)
    here = seen_by_bot(world, world.general)
    member = await as_member(world, world.bob)
    for audience in [
        {},
        {"shown_in": None},
        {"shown_in": here, "shown_to": member},
        {"shown_in": here.guild},
        {"shown_in": here.id},
        {"shown_to": await world.env.bot.fetch_user(member.id)},
    ]:
        with pytest.raises(TypeError, match="who will see"):
            await call(QUESTION, **audience)


async def test_suggest_returns_a_sure_answer_to_those_who_may_read_it(desk):
    world = desk.world
    secret = world.private_channel("secret", world.alice, world.bob, world.staff)
    await world.index(channel=secret)
    _, answered = await desk.exchange(where=secret)
    suggest = cog_of(world).suggest
    alice = await as_member(world, world.alice)

    (answer,) = await suggest(SAME, shown_to=alice)
    assert (answer.message_id, answer.text, answer.question) == (answered.id, ANSWER, QUESTION)
    assert answer.is_confirmed
    assert answer.jump_url.endswith(f"/{secret.id}/{answered.id}")
    assert await suggest(OTHER, shown_to=alice) == []
    assert await suggest(SAME, shown_in=seen_by_bot(world, desk.help)) == []
    assert await suggest(SAME, shown_to=await as_member(world, desk.newcomer())) == []
    assert desk.suggestions() == []


async def test_encode_uses_the_loaded_model_off_the_loop_and_lets_a_query_by(
    world, light, monkeypatch
):
    texts = [f"{QUESTION} {number}" for number in range(600)] + [""]
    queue = world.app.encode_queue
    encode = queue.model.encode
    turns = []

    def noting(batch):
        assert threading.current_thread() is not threading.main_thread()
        turns.append(list(batch))
        return encode(turns[-1])

    monkeypatch.setattr(queue.model, "encode", noting)
    vectors, _ = await asyncio.gather(cog_of(world).encode(texts), queue.query(OTHER))
    assert turns.index([OTHER]) == 1 < len(turns) - 1
    np.testing.assert_allclose(vectors, light.encode(texts), atol=1e-5)
    assert (await cog_of(world).encode([])).shape == (0, light.dimensions)
    assert cog_of(world).fingerprint == light.fingerprint
    with pytest.raises(TypeError):
        await cog_of(world).encode(QUESTION)


async def test_a_cog_from_before_a_reload_says_so(world):
    stale = cog_of(world)
    await world.env.bot.reload_extension("s2v_cogs")
    with pytest.raises(S2VError, match="get_cog"):
        await stale.search(QUESTION, shown_in=seen_by_bot(world, world.general))
    assert await cog_of(world).search(QUESTION, shown_in=seen_by_bot(world, world.general)) == []


async def test_a_case_is_announced_once_however_it_grows(review):
    world = review.world
    heard = listen(world, "s2v_case_opened")
    await review.raid()
    await review.raid()
    card = review.card
    await review.click("Confirm as spam")
    assert [asdict(event) for event in heard] == [
        {
            "guild_id": world.guild.id,
            "case_id": 1,
            "kind": "accounts",
            "channel_id": review.log.id,
            "message_id": card.id,
            "jump_url": f"https://discord.com/channels/{world.guild.id}/{review.log.id}/{card.id}",
        }
    ]


async def test_a_reported_message_is_announced_too(review):
    world = review.world
    heard = listen(world, "s2v_case_opened")
    message = await world.alice.send(world.general, OTHER)
    await world.bob.context_menu(world.general, "Report as spam", message)
    assert [event.kind for event in heard] == ["report"]


async def test_a_suggestion_is_announced_once_and_only_after_its_approval(desk):
    world = desk.world
    staff = world.private_channel("staff", world.staff)
    await world.slash(world.manager, "s2v suggest on", channel=desk.help, review=staff)
    heard = listen(world, "s2v_suggestion_posted")
    await desk.exchange()
    await desk.ask()
    assert heard == []

    await world.manager.click(staff.last_message, label="승인")
    (post,) = desk.suggestions()
    await desk.asker.click(post, label="해결됐어요")
    assert [asdict(event) for event in heard] == [
        {
            "guild_id": world.guild.id,
            "channel_id": desk.help.id,
            "message_id": post.id,
            "question_id": desk.asked.id,
            "jump_url": f"https://discord.com/channels/{world.guild.id}/{desk.help.id}/{post.id}",
        }
    ]
