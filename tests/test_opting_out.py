"""What a member had erased stays erased, and their id is not written again."""

import pytest
from reviewing import SPAM
from world import OTHER, QUESTION, SAME, everything, query, shown

pytestmark = pytest.mark.both_stores


async def test_nothing_from_before_a_resume_comes_back(world):
    await world.index()
    erased = await world.alice.send(world.general, QUESTION)
    await world.slash(world.alice, "mydata forget")
    await world.alice.send(world.general, OTHER)
    await world.slash(world.alice, "mydata resume")
    await world.alice.send(world.general, SAME)
    await world.alice.edit(erased, f"{QUESTION}!")
    await world.restart()
    assert world.stored() == [SAME]
    await world.turn_off()
    await world.index()
    assert world.stored() == [SAME]


@pytest.mark.parametrize("forgets", ["first", "last"])
async def test_whatever_an_opted_out_moderator_does_only_the_opt_out_holds_their_id(
    desk, review, config, forgets
):
    world, mod = desk.world, review.mod
    if forgets == "first":
        await world.slash(mod, "mydata forget")
    await review.raid()
    await review.click("Confirm as spam")
    _, answer = await desk.exchange(thanks=None)
    await desk.ask(by=mod)
    menu = (await mod.context_menu(desk.help, "Suggest a reply", desk.asked)).response
    await mod.click(menu, label="Post 1")
    await mod.click(*desk.suggestions(), label="해결됐어요")
    await mod.react(answer, "✅")
    await mod.context_menu(world.general, "Mark as answer", answer)
    await world.typed(mod, "!s2v answers add where is the shop | in the square")
    await world.typed(mod, "!s2v answers edit 2 in the market")
    if forgets == "last":
        await world.slash(mod, "mydata forget")
    assert everything(config).count(str(mod.id)) == 1
    assert query(config, "SELECT user_id FROM opt_outs") == [(mod.id,)]
    assert str(mod.id) not in str([*map(shown, [*review.cards, *desk.suggestions()])])


@pytest.mark.parametrize("sign", ["mark", "tick"])
async def test_an_opted_out_moderator_can_take_back_their_word(desk, sign):
    world, (_, answer) = desk.world, await desk.exchange(thanks=None)
    await world.slash(world.manager, "mydata forget")
    if sign == "mark":
        marked = await world.typed(world.manager, "!s2v answers mark", reply_to=answer)
        assert "no mark" in shown((await world.bob.click(marked, label="Undo")).response)
        assert await desk.ask()
        assert "is gone" in shown((await world.manager.click(marked, label="Undo")).response)
    else:
        await world.manager.react(answer, "✅")
        assert await desk.ask()
        await world.manager.unreact(answer, "✅")
    assert not await desk.ask()


@pytest.mark.parametrize("change", ["forget", "rename"])
async def test_a_forum_title_is_in_no_post_and_no_table_once_it_has_gone(desk, config, change):
    world, forum = desk.world, desk.forum()
    await world.env.settle()
    post = world.forum_post(forum, "ask for walrus at the door", world.alice, OTHER)
    await world.env.settle()
    await world.bob.send(post, QUESTION)
    of_reply = await world.typed(world.bob, f"!similar {SAME}")
    of_title = await world.typed(world.bob, "!similar ask at the door")
    assert "walrus" in shown(of_title)
    if change == "forget":
        await world.slash(world.alice, "mydata forget")
    else:
        world.backend.edit_channel(post.id, {"name": "another name"})
        await world.env.settle()
    assert QUESTION in shown(world.now(of_reply))
    replies = shown(world.now(of_reply)) + shown(world.now(of_title))
    assert "walrus" not in replies + everything(config)


@pytest.mark.parametrize("change", ["delete", "edit"])
@pytest.mark.parametrize("text", [SPAM, f"!{SPAM}"], ids=["stored", "not stored"])
async def test_what_its_author_takes_back_is_no_evidence(review, config, change, text):
    world = review.world
    rooms = [world.guild.create_text_channel(f"room{n}") for n in range(3)]
    await world.env.settle()
    copies = [await world.alice.send(room, text) for room in rooms]
    assert "nitro" in shown(review.card)
    for copy in copies:
        await (world.alice.delete(copy) if change == "delete" else world.alice.edit(copy, "sorry"))
    assert "nitro" not in shown(review.card) + everything(config)
    await review.click("Confirm as spam")
    assert "sorry" not in str(query(config, "SELECT evidence FROM copies"))


async def test_evidence_outlasts_a_bulk_deletion_which_only_a_moderator_can_make(review):
    copies = await review.raid()
    review.backend.bulk_delete_messages(review.world.general.id, [copy.id for copy in copies])
    await review.world.env.settle()
    assert "nitro" in shown(review.card)


async def test_evidence_that_only_a_verdict_kept_goes_when_that_is_undone(review, config):
    copies = await review.raid()
    await review.click("Confirm as spam")
    for copy in copies:
        review.backend.delete_message(copy.channel_id, copy.id)
    await review.world.env.settle()
    assert "nitro" in shown(review.card)
    await review.click("Undo verdict")
    assert "nitro" not in shown(review.card) + everything(config)


async def test_a_deletion_that_failed_keeps_no_evidence(review, config):
    copies = await review.raid()
    review.world.env.inject_error("POST", "/channels/*/messages/bulk-delete", status=500)
    assert "Discord refused or failed" in await review.delete(3)
    for copy in copies:
        review.backend.delete_message(copy.channel_id, copy.id)
    await review.world.env.settle()
    assert "nitro" not in shown(review.card) + everything(config)
