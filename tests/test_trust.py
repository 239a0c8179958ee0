"""Trust belongs to the text that was judged, and nothing is posted past a manager's settings."""

import pytest
from help_desk import ANSWER, THANKS
from world import QUESTION, SAME, everything, linked, query, shown

pytestmark = pytest.mark.both_stores

PHISHING = "비밀번호 재설정은 여기서 하세요 https://phish.example/login"
BODY = "비밀번호가 기억이 안 나요"
NO_WORDS = "👍"
SOLVED_TAG = 11


async def vouch(desk, sign, answer):
    world = desk.world
    if sign == "thanks":
        await world.alice.send(world.general, THANKS, reply_to=answer)
    elif sign == "tick":
        await world.manager.react(answer, "✅")
    else:
        await world.manager.context_menu(world.general, "Mark as answer", answer)


async def candidates(desk, member, where=None):
    menu = await member.context_menu(where or desk.help, "Suggest a reply", desk.asked)
    return menu.response


@pytest.mark.parametrize("sign", ["thanks", "tick", "mark"])
@pytest.mark.parametrize("edited", ["answer", "question"])
async def test_an_edit_ends_trust_until_someone_judges_the_new_text(desk, sign, edited):
    world = desk.world
    question, answer = await desk.exchange(thanks=None)
    await vouch(desk, sign, answer)
    assert await desk.ask()
    if edited == "answer":
        await world.bob.edit(answer, PHISHING)
    else:
        await world.alice.edit(question, f"{QUESTION} https://phish.example")
    assert desk.suggestions() == []
    assert not await desk.ask()
    await world.restart()
    assert not await desk.ask()
    await vouch(desk, "thanks" if sign == "thanks" else "mark", answer)
    await world.restart()
    assert await desk.ask()


@pytest.mark.parametrize("sign", ["thanks", "tick", "mark"])
@pytest.mark.parametrize("is_indexed", [True, False])
async def test_an_edit_that_the_bot_did_not_see_ends_trust_too(desk, sign, is_indexed):
    world = desk.world
    _, answer = await desk.exchange(thanks=None)
    await vouch(desk, sign, answer)
    world.history(world.general, world.bob, *(f"잡담 {n}" for n in range(110)))
    if not is_indexed:
        await world.turn_off(channel=world.general)
    await world.restart()
    await world.env.bot.unload_extension("s2v_cogs")
    await world.env.advance_time(10)
    await world.bob.edit(answer, PHISHING)
    await world.restart()
    await world.index(channel=world.general)
    assert not await desk.ask()


async def forum_post(desk, title=QUESTION, body=BODY, tags=(SOLVED_TAG,)):
    post = desk.world.forum_post(desk.forum(), title, desk.world.alice, body)
    await desk.world.env.settle()
    await update(desk, post, applied_tags=list(tags))
    return post


async def update(desk, post, **changes):
    desk.backend.edit_channel(post.id, changes)
    await desk.world.env.settle()


async def change(desk, post, part):
    if part == "body":
        await desk.world.alice.edit(post.history()[0], PHISHING)
    else:
        await update(desk, post, name=f"{QUESTION} phish.example")


@pytest.mark.parametrize("part", ["body", "title"])
@pytest.mark.parametrize("is_online", [True, False])
async def test_a_changed_post_is_not_solved_until_it_is_tagged_anew(desk, part, is_online):
    world, post = desk.world, await forum_post(desk)
    assert await desk.ask()
    if not is_online:
        await world.env.bot.unload_extension("s2v_cogs")
    await change(desk, post, part)
    if not is_online:
        await world.restart()
    assert not await desk.ask()
    assert desk.suggestions() == []

    await update(desk, post, rate_limit_per_user=5)  # this repeats the tag
    await world.restart()
    assert not await desk.ask()

    await update(desk, post, applied_tags=[])
    await update(desk, post, applied_tags=[SOLVED_TAG])
    await world.restart()
    assert await desk.ask()


@pytest.mark.parametrize("part", ["body", "title"])
async def test_words_added_to_a_solved_post_that_had_none_there_end_its_trust(desk, part):
    if part == "body":
        post = await forum_post(desk, body=NO_WORDS)
    else:
        post = await forum_post(desk, title=NO_WORDS, body=QUESTION)
    await change(desk, post, part)
    await desk.world.restart()
    assert not await desk.ask()


async def test_a_solved_post_whose_body_is_emptied_is_no_longer_trusted(desk):
    post = await forum_post(desk)
    await desk.world.alice.edit(post.history()[0], NO_WORDS)
    assert not await desk.ask()


async def test_a_tag_that_is_taken_off_while_the_bot_is_away_no_longer_counts(desk):
    post = await forum_post(desk)
    await desk.world.env.bot.unload_extension("s2v_cogs")
    await update(desk, post, applied_tags=[])
    await desk.world.restart()
    assert not await desk.ask()


async def test_a_post_that_is_tagged_and_renamed_at_once_is_solved(desk):
    post = await forum_post(desk, tags=())
    await update(desk, post, name=f"[해결] {QUESTION}", applied_tags=[SOLVED_TAG])
    assert await desk.ask()


@pytest.mark.parametrize("is_edited", [False, True])
async def test_a_solved_post_in_history_is_trusted_unless_it_was_edited(desk, is_edited):
    await desk.world.env.bot.unload_extension("s2v_cogs")
    post = await forum_post(desk)
    if is_edited:
        await change(desk, post, "body")
    await desk.world.restart()
    assert bool(await desk.ask()) is not is_edited


@pytest.mark.parametrize("body", [BODY, NO_WORDS])
@pytest.mark.parametrize("is_online", [True, False])
async def test_a_title_stays_erased_with_its_first_message(desk, config, body, is_online):
    world, post = desk.world, await forum_post(desk, f"{QUESTION} zebra", body)
    answer = await world.bob.send(post, ANSWER)
    await world.alice.send(post, THANKS, reply_to=answer)
    if not is_online:
        await world.env.bot.unload_extension("s2v_cogs")
    desk.backend.delete_message(post.id, post.id)
    await world.env.settle()
    await world.restart()
    await world.alice.send(post, "하나 더 궁금한 게 있어요")
    await world.env.advance_time(301)
    assert "zebra" not in everything(config)
    assert not await desk.ask()


async def upgrade_after_edit(desk, config, answer, text):
    """Leave an edit as format 2 did: its text is stored, but not that there was one."""
    world = desk.world
    await world.env.bot.unload_extension("s2v_cogs")
    if text:
        await world.env.advance_time(10)
        await world.bob.edit(answer, text)
        query(config, f"UPDATE messages SET text = '{text}' WHERE id = {answer.id}")
    query(config, "UPDATE messages SET edit_id = 0")
    query(config, "UPDATE approvals SET witnessed = 0")
    await world.restart()
    await world.env.advance_time(301)


@pytest.mark.parametrize("is_posted_by_hand", [False, True])
async def test_an_upgrade_deletes_a_suggestion_whose_answer_was_edited(
    desk, config, is_posted_by_hand
):
    world = desk.world
    _, answer = await desk.exchange(thanks=None if is_posted_by_hand else THANKS)
    world.history(world.general, world.bob, *(f"잡담 {n}" for n in range(110)))
    await desk.ask()
    if is_posted_by_hand:
        await world.manager.click(await candidates(desk, world.manager), label="Post 1")
    assert desk.suggestions()
    await upgrade_after_edit(desk, config, answer, PHISHING)
    assert desk.suggestions() == []


@pytest.mark.parametrize(("sign", "is_kept"), [("thanks", True), ("tick", False)])
async def test_an_upgrade_keeps_a_suggestion_of_an_earlier_edit_if_it_is_still_trusted(
    desk, config, sign, is_kept
):
    world, (_, answer) = desk.world, await desk.exchange(thanks=None)
    await world.bob.edit(answer, f"{ANSWER}!")
    await world.env.advance_time(1)
    await vouch(desk, sign, answer)
    assert await desk.ask()
    await upgrade_after_edit(desk, config, answer, text=None)
    assert bool(desk.suggestions()) is is_kept


async def test_a_pin_is_no_edit(desk):
    world, (_, answer) = desk.world, await desk.exchange()
    reply = await desk.ask()
    world.backend.set_pinned(world.general.id, answer.id, True, actor_id=world.manager.id)
    assert await desk.ask()
    assert ANSWER in shown(world.now(reply))


async def test_a_retired_answer_is_still_retired_after_being_emptied_and_written_again(desk):
    world, (_, answer) = desk.world, await desk.exchange()
    await world.slash(world.manager, "s2v answers retire", id=1)
    await world.bob.edit(answer, "👍")
    await world.bob.edit(answer, ANSWER)
    await world.env.advance_time(1)
    await vouch(desk, "thanks", answer)
    assert not await desk.ask()


async def test_post_sends_only_the_words_that_were_shown_beside_the_button(desk):
    world, (_, answer) = desk.world, await desk.exchange(thanks=None)
    await desk.ask()
    menu = await candidates(desk, world.manager)
    await world.bob.edit(answer, PHISHING)
    result = await world.manager.click(menu, label="Post 1")
    assert "changed or gone" in result.followups[0].content
    assert desk.suggestions() == []


async def test_a_members_post_waits_for_approval_and_a_moderators_does_not(desk):
    world = desk.world
    staff = world.private_channel("staff", world.staff)
    await world.slash(world.manager, "s2v suggest on", channel=desk.help, review=staff)
    await desk.exchange(thanks=None)
    await desk.ask()
    menu = await candidates(desk, world.bob)
    await world.bob.click(menu, label="Post 1")
    assert "Sent to the moderators" in shown(menu)
    assert desk.suggestions() == []
    (request,) = desk.suggestions(staff)
    assert SAME in shown(request)
    await world.manager.click(request, label="승인")
    assert world.bob.mention in shown(*desk.suggestions())

    await desk.ask()
    await world.manager.click(await candidates(desk, world.manager), label="Post 1")
    assert len(desk.suggestions()) == 2


async def test_nothing_is_posted_where_suggestions_are_off(desk, config):
    world = desk.world
    await desk.exchange(thanks=None)
    await desk.ask()
    earlier = await candidates(desk, world.bob)
    await world.slash(world.manager, "s2v suggest off")
    result = await world.bob.click(earlier, label="Post 1")
    assert "Suggestions are off" in result.followups[0].content
    later = await candidates(desk, world.bob)
    assert ANSWER in shown(later)
    assert later.components[0]["components"][0]["disabled"]
    assert query(config, "SELECT * FROM suggestions") == desk.suggestions() == []


async def test_a_reply_can_be_posted_in_a_stages_chat(desk):
    world = desk.world
    stage = world.guild.create_stage_channel("stage")
    await world.slash(world.manager, "s2v suggest on", channel=stage)
    _, answer = await desk.exchange(thanks=None)
    await desk.ask(where=stage)
    await world.bob.click(await candidates(desk, world.bob, stage), label="Post 1")
    assert linked(*desk.suggestions(stage)) == [answer.id]


@pytest.mark.parametrize(
    ("typed", "question", "answer"),
    [
        ("edit 1 run ps aux | grep name", QUESTION, "run ps aux | grep name"),
        ("edit 1 ||the butler|| did it", QUESTION, "||the butler|| did it"),
        ("edit 1 | what does a | b do?", "what does a | b do?", ANSWER),
        ("add how do I find it | ps aux | grep it", "how do I find it", "ps aux | grep it"),
        ("add why does ls | wc fail? | no files", "why does ls | wc fail?", "no files"),
        ("add what is `a | b` for | a pipe", "what is `a | b` for", "a pipe"),
        ("add what is a \\| b for | a pipe", "what is a | b for", "a pipe"),
        ("add who is ||the killer|| | the butler", "who is ||the killer||", "the butler"),
        ("add where is it|in settings", "where is it", "in settings"),
    ],
)
@pytest.mark.sqlite_only
async def test_a_bar_inside_a_typed_text_stays_in_it(desk, config, typed, question, answer):
    world = desk.world
    await world.slash(world.manager, "s2v answers add", question=QUESTION, answer=ANSWER)
    await world.typed(world.manager, f"!s2v answers {typed}")
    pairs = (
        "SELECT q.text, a.text FROM questions q JOIN answers a ON a.id = answer_id ORDER BY q.id"
    )
    assert query(config, pairs)[-1] == (question, answer)


async def test_choosing_which_answers_are_shown_keeps_their_approval(desk):
    world = desk.world
    staff = world.guild.create_text_channel("staff")
    await world.slash(world.manager, "s2v suggest on", channel=desk.help, review=staff)
    await world.slash(world.manager, "s2v suggest on", channel=desk.help, answers="all")
    await desk.exchange()
    assert not await desk.ask()
    assert ANSWER in shown(staff.last_message)
