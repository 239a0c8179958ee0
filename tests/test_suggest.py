"""Suggestions, through the real bot."""

import pytest
from help_desk import ANSWER, THANKS
from world import OTHER, QUESTION, SAME, linked, query, shown

pytestmark = pytest.mark.both_stores


async def test_a_thanked_answer_is_offered_once_and_pings_nobody(desk):
    _, answer = await desk.exchange(answer=f"{ANSWER}\n@everyone [x](https://a.example) ||비밀||")
    reply = await desk.ask()
    assert reply.reference.message_id == desk.asked.id
    assert linked(reply) == [answer.id]
    for part in (ANSWER, QUESTION, "bob", "<t:", "\\[x\\]"):
        assert part in shown(reply)
    assert "비밀|" not in shown(reply)
    assert not desk.backend.get_message(desk.help.id, reply.id).ping_user_ids
    await desk.asker.edit(desk.asked, f"{SAME}!")
    assert len(desk.suggestions()) == 1


async def test_otherwise_the_bot_says_nothing(desk):
    world = desk.world
    _, answer = await desk.exchange(thanks=None)
    assert not await desk.ask()
    await world.alice.send(world.general, THANKS, reply_to=answer)
    for text in (
        OTHER,
        "비밀번호 잊어버려서 재설정했어요",
        "아이디를 잊어버렸는데 어떻게 재설정하나요",
    ):
        assert not await desk.ask(text)
    assert not await desk.ask(where=world.general)
    assert not await desk.ask(reply_to=desk.help.last_message)
    await world.slash(shy := desk.newcomer(), "mydata forget")
    assert not await desk.ask(by=shy)
    assert await desk.ask()
    await world.typed(world.manager, "!s2v 제안 끄기 help")
    assert not await desk.ask()


async def test_answers_are_found_in_history(desk):
    world, backend = desk.world, desk.backend
    old = world.private_channel("old")
    (asked,) = world.history(old, world.alice, QUESTION)
    reference = backend.normalize_message_reference(old.id, {"message_id": str(asked.id)})
    answer = backend.create_message(
        old.id, world.bob.id, ANSWER, reference=reference, broadcast=False
    )
    world.history(old, world.bob, *(f"잡담 {n}" for n in range(120)))
    backend.add_reaction(old.id, answer.id, "✅", world.manager.id)
    world.overwrite(old, world.everyone, view_channel=True)
    await world.env.settle()
    assert linked(await desk.ask()) == [answer.id]


async def test_only_the_askers_or_a_moderators_tick_counts_while_it_is_there(desk):
    world, (_, answer) = desk.world, await desk.exchange(thanks=None)
    await world.bob.react(answer, "✅")
    assert not await desk.ask()
    await world.alice.react(answer, "✅")
    assert await desk.ask()
    await world.alice.unreact(answer, "✅")
    assert not await desk.ask()


async def test_mark_as_answer(desk):
    world, (asked, answer) = desk.world, await desk.exchange(thanks=None)

    async def mark(member, message):
        return (await member.context_menu(world.general, "Mark as answer", message)).response

    assert "Only the member who asked" in shown(await mark(world.bob, answer))
    assert "Only the member who asked" in shown(await mark(world.alice, asked))
    assert "which stored question" in shown(await mark(world.manager, asked))
    assert not await desk.ask()
    marked = await mark(world.alice, answer)
    assert await desk.ask()
    await world.alice.click(marked, label="Undo")
    assert not await desk.ask()
    assert "Marked" in shown(await world.typed(world.manager, "!s2v answers mark", reply_to=answer))
    assert await desk.ask()


async def test_a_forum_post_gets_up_to_three_and_a_solved_post_is_linked(desk):
    world, forum = desk.world, desk.forum()
    await world.slash(world.manager, "s2v suggest on", channel=forum)

    async def post(title="비밀번호 재설정", body=SAME):
        await world.env.advance_time(61)
        thread = world.forum_post(forum, title, desk.newcomer(), body)
        await world.env.settle()
        return thread

    first = await post(body=QUESTION)
    desk.backend.edit_channel(first.id, {"applied_tags": [12]})
    assert not desk.suggestions(await post())
    desk.backend.edit_channel(first.id, {"applied_tags": [11]})
    (reply,) = desk.suggestions(second := await post())
    assert linked(reply) == [first.id]
    assert not await desk.ask(where=second)
    for n in range(4):
        await desk.exchange(answer=f"{ANSWER} {n}")
    assert len(linked(*desk.suggestions(await post()))) == 3


async def test_votes_are_for_the_asker_or_a_moderator_and_retire_an_answer(desk):
    world, _ = desk.world, await desk.exchange()
    reply = await desk.ask()
    await world.restart()
    assert "Only the member" in shown(
        (await world.bob.click(reply, label="이게 아니에요")).response
    )
    await desk.asker.click(reply, label="해결됐어요")
    assert "해결됐어요" in world.now(reply).embeds[0].title
    assert not world.now(reply).components
    for _ in range(3):  # one member's votes count once
        await world.manager.click(await desk.ask(), label="이게 아니에요")
    for _ in range(2):
        reply = await desk.ask()
        await desk.asker.click(reply, label="이게 아니에요")
    assert desk.suggestions() == []
    assert not await desk.ask()


async def test_votes_rank_answers(desk):
    _, first = await desk.exchange()
    _, second = await desk.exchange(answer="고객센터에 연락하면 풀어줍니다")
    reply = await desk.ask()
    assert linked(reply) == [second.id]
    await desk.asker.click(reply, label="이게 아니에요")
    assert linked(await desk.ask()) == [first.id]


async def test_cooldowns_keep_a_channel_and_a_member_from_being_flooded(desk):
    await desk.exchange()
    for _ in range(12):
        await desk.newcomer().send(desk.help, SAME)
    await desk.pause()
    assert len(desk.suggestions()) == 4
    assert [bool(await desk.ask(by=desk.world.bob)) for _ in range(4)] == [True] * 3 + [False]


async def test_an_answer_that_the_channel_may_not_read_is_not_offered(desk):
    world = desk.world
    secret = world.private_channel("secret", world.alice, world.bob, world.manager)
    await world.index(channel=secret)
    await desk.exchange(where=secret)
    assert not await desk.ask(by=world.alice)
    menu = (await world.alice.context_menu(desk.help, "Suggest a reply", desk.asked)).response
    assert ANSWER in shown(menu)
    assert menu.components[0]["components"][0]["disabled"]
    menu = (await desk.newcomer().context_menu(desk.help, "Suggest a reply", desk.asked)).response
    assert ANSWER not in shown(menu)
    for command in ("answers list", "answers list 비밀번호 재설정", "report"):
        assert "잊어버렸는데" not in shown(await world.typed(world.manager, f"!s2v {command}"))


@pytest.mark.parametrize(
    "event",
    ["answer deleted", "question deleted", "question edited", "helper", "asker", "off", "new one"],
)
async def test_a_suggestion_goes_with_what_it_quotes(desk, config, event):
    world, (asked, answer) = desk.world, await desk.exchange()
    assert await desk.ask()
    await world.restart()
    await {
        "answer deleted": lambda: world.bob.delete(answer),
        "question deleted": lambda: world.alice.delete(asked),
        "question edited": lambda: world.alice.edit(asked, "환불 어떻게 해요?"),
        "helper": lambda: world.slash(world.bob, "mydata forget"),
        "asker": lambda: world.slash(world.alice, "mydata forget"),
        "off": lambda: world.turn_off(channel=world.general),
        "new one": lambda: desk.asker.delete(desk.asked),
    }[event]()
    assert desk.suggestions() == []
    assert query(config, "SELECT * FROM offers") == []


async def test_an_answer_deleted_while_the_bot_was_away_is_not_offered(desk):
    _, first = await desk.exchange()
    _, second = await desk.exchange()
    desk.world.delete_unseen(desk.backend.get_message(second.channel.id, second.id))
    await desk.world.restart()
    assert linked(await desk.ask()) == [first.id]


async def test_review_mode_posts_only_what_a_moderator_approves(desk, config):
    world = desk.world
    staff = world.private_channel("staff", world.staff, world.bob)
    await world.typed(world.manager, f"!s2v suggest on help {staff.mention}")
    await desk.exchange()
    for label, posted in [("올리지 않기", 0), ("승인", 1)]:
        assert not await desk.ask()
        (request,) = desk.suggestions(staff)
        assert SAME in shown(request)
        await world.restart()
        assert "You need" in shown((await world.bob.click(request, label=label)).response)
        await world.manager.click(request, label=label)
        assert (desk.suggestions(staff), len(desk.suggestions())) == ([], posted)
    await desk.ask()
    await desk.asker.edit(desk.asked, "아니에요")
    assert desk.suggestions(staff) == []
    assert query(config, "SELECT DISTINCT asked_text FROM suggestions") == [("",)]


async def test_a_request_that_the_staff_channel_may_not_read_is_behind_a_button(desk):
    world = desk.world
    secret = world.private_channel("secret", world.alice, world.manager)
    other = world.member("other", world.staff)
    staff = world.private_channel("staff", world.staff)
    await world.slash(world.manager, "s2v suggest on", channel=secret, review=staff)
    _, answer = await desk.exchange()
    await desk.ask(by=world.alice, where=secret)
    (request,) = desk.suggestions(staff)
    assert "비밀번호" not in shown(request)
    assert "can't read" in shown((await other.click(request, label="보기")).response)
    view = (await world.manager.click(request, label="보기")).response
    assert SAME in shown(view)
    await world.bob.delete(answer)
    assert "비밀번호" not in shown(view)


async def test_a_helper_posts_a_plain_reply_from_the_menu(desk):
    world, (_, answer) = desk.world, await desk.exchange(thanks=None)
    assert not await desk.ask()
    menus = [
        (await member.context_menu(desk.help, "Suggest a reply", desk.asked)).response
        for member in (world.bob, world.alice)
    ]
    assert menus[0].ephemeral
    assert "a likely answer" in shown(menus[0])
    await world.bob.click(menus[0], label="Post 1")
    assert "already" in (await world.alice.click(menus[1], label="Post 1")).followups[0].content
    (reply,) = desk.suggestions()
    assert linked(reply) == [answer.id]
    assert world.bob.mention in shown(reply)
    await world.bob.delete(answer)
    assert ANSWER not in shown(menus[1])


async def test_similar_marks_answered_matches_and_can_show_only_those(desk):
    world = desk.world
    unanswered = await world.bob.send(world.general, SAME)
    asked, _ = await desk.exchange()
    answer = await world.slash(world.bob, "similar", text=SAME)
    assert linked(answer)[:2] == [unanswered.id, asked.id]
    assert shown(answer).count("✅") == 1
    assert await world.search(world.bob, SAME, answered=True) == [asked.id]
    assert await world.search_publicly(world.bob, f"answered:yes {SAME}") == [asked.id]
