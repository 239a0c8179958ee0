"""Discord's faults, what changed while the bot was away, and retention."""

import sys

import discord
import pytest
from help_desk import ANSWER, HelpDesk
from world import OTHER, QUESTION, SAME, everything, on_history, query, shown

DAY = 86_400


@pytest.mark.parametrize("status", [403, 404, 429, 500, 503])
async def test_a_failure_in_the_middle_of_one_channel_stops_no_other_and_is_retried(world, status):
    other = world.guild.create_text_channel("other")
    world.history(world.general, world.alice, *(f"잡담 {n}" for n in range(250)))
    world.history(other, world.alice, *(f"수다 {n}" for n in range(250)))
    path = f"/channels/{world.general.id}/messages"

    def after_its_first_page():
        if world.requests("GET", path):
            fault = {"method": "GET", "path": path, "code": 0, "message": "", "times": 1}
            world.backend.faults.append(fault | {"status": status})
        else:
            on_history.append(after_its_first_page)

    on_history.append(after_its_first_page)
    await world.index()
    assert len(world.stored()) == 350
    assert "try again" in shown(await world.slash(world.manager, "s2v status"))
    await world.env.advance_time(301)
    assert len(world.stored()) == 500


@pytest.mark.both_stores
async def test_what_changed_offline_is_found_without_a_search(world):
    thread = world.thread(world.general, "old", world.alice)
    world.history(thread, world.alice, "스레드에 쓴 글")
    kept = world.history(world.general, world.alice, *(f"잡담 {n}" for n in range(300)))
    deleted, edited = world.history(world.general, world.alice, SAME, OTHER)
    await world.index()
    reply = await world.typed(world.bob, f"!similar {QUESTION}")
    await world.env.bot.unload_extension("s2v_cogs")
    world.delete_unseen(deleted, kept[7])
    world.backend.delete_channel(thread.id)
    edited.content = "고친 글"
    await world.restart()
    before = world.requests("GET", r".*/messages(/\d+)?")
    await world.env.advance_time(301)
    assert world.stored() == sorted(["고친 글", *(m.content for m in kept if m is not kept[7])])
    assert SAME not in shown(world.now(reply))
    await world.env.advance_time(3600)
    assert world.requests("GET", r".*/messages(/\d+)?") - before < 15


async def test_the_pass_keeps_to_its_budget_and_erases_nothing_on_an_error(world):
    messages = world.history(world.general, world.alice, *(f"잡담 {n}" for n in range(400)))
    await world.index()
    world.delete_unseen(messages[-1])
    await world.restart()
    sys.modules["s2v_cogs.ingest.sweep"].REQUESTS_A_ROUND = 2
    world.env.inject_error("GET", "/channels/*/messages*", status=500, times=2)
    for _ in range(2):
        before = world.requests("GET", r".*/messages(/\d+)?")
        await world.env.advance_time(300)
        assert world.requests("GET", r".*/messages(/\d+)?") - before <= 3
        assert len(world.stored()) == 400
    await world.env.advance_time(3000)
    assert len(world.stored()) == 399


async def test_a_channel_out_of_reach_is_erased_only_after_the_grace_period(world):
    world.history(world.general, world.alice, SAME)
    await world.index()

    async def shut_out(days, is_out=True):
        world.overwrite(world.general, world.backend.bot_user, view_channel=not is_out)
        await world.restart()
        await world.skip(days * DAY)

    await shut_out(20)
    await shut_out(0, is_out=False)
    await shut_out(20)
    assert world.stored() == [SAME]
    await shut_out(11)
    assert world.stored() == []
    await shut_out(0, is_out=False)
    assert world.stored() == [SAME]


@pytest.mark.both_stores
async def test_retention_erases_old_messages_and_keeps_them_out(world, config):
    (old,) = world.history(world.general, world.alice, SAME)
    await world.index()
    await world.skip(10 * DAY)
    await world.alice.send(world.general, QUESTION)
    assert "You need" in shown(await world.typed(world.bob, "!s2v retention 5"))
    question = await world.slash(world.manager, "s2v retention", days=5)
    assert "**1** stored message" in shown(question)
    assert len(world.stored()) == 2
    await world.manager.click(question, label="Erase")
    assert world.stored() == [QUESTION]
    await world.alice.edit(world.general.history()[0], f"{old.content}!")
    await world.turn_off()
    await world.index()
    assert world.stored() == [QUESTION]
    await world.skip(6 * DAY)
    assert world.stored() == query(config, "SELECT * FROM vectors") == []
    assert "5 days" in shown(await world.typed(world.manager, "!s2v retention"))
    assert "as long as" in shown(await world.slash(world.manager, "s2v retention", days=0))


def asked_of_discord(world):
    return world.requests("GET", r"/channels/.*")


async def test_the_pass_reads_each_page_once_however_the_channels_interleave(world):
    rooms = [world.guild.create_text_channel(f"room{n}") for n in range(4)]
    await world.index()
    for number in range(400):
        for room in rooms:
            world.backend.create_message(room.id, world.alice.id, f"잡담 {number}")
    await world.env.settle()
    await world.restart()  # this reads each channel's newest hundred
    before = asked_of_discord(world)
    await world.env.advance_time(1000)
    assert asked_of_discord(world) - before == 3 * len(rooms)


async def test_ticks_and_members_are_looked_up_within_the_budget(world, config, monkeypatch):
    thread = world.thread(world.general, "help", world.alice)
    world.history(thread, world.alice, QUESTION)
    answers = world.history(thread, world.bob, *(f"설정 {n}번을 누르세요" for n in range(12)))
    world.history(thread, world.bob, *(f"잡담 {n}" for n in range(100)))
    await world.index()
    await world.env.bot.unload_extension("s2v_cogs")
    for answer in answers:
        world.backend.add_reaction(thread.id, answer.id, "✅", world.manager.id)
    await world.restart()
    sys.modules["s2v_cogs.ingest.sweep"].REQUESTS_A_ROUND = 6
    look_ups, query_members = [], discord.Guild.query_members
    monkeypatch.setattr(
        discord.Guild, "query_members", lambda *a, **k: look_ups.append(1) or query_members(*a, **k)
    )
    for _ in range(4):
        before = asked_of_discord(world) + len(look_ups)
        await world.env.advance_time(300)
        assert asked_of_discord(world) + len(look_ups) - before <= 6
    assert query(config, "SELECT count(*) FROM approvals") == [(len(answers),)]


async def test_the_pass_begins_with_what_the_bots_posts_quote(world):
    (quoted,) = world.history(world.general, world.alice, SAME)
    world.history(world.general, world.alice, *(f"잡담 {n}" for n in range(600)))
    await world.index()
    reply = await world.typed(world.bob, f"!similar {QUESTION}")
    world.delete_unseen(quoted)
    await world.restart()
    sys.modules["s2v_cogs.ingest.sweep"].REQUESTS_A_ROUND = 2
    await world.env.advance_time(301)
    assert SAME not in shown(world.now(reply))


async def unindexed_desk(world, **options):
    """Return a help channel with one answer from staff, in a server where nothing is indexed."""
    desk = HelpDesk(world)
    await world.slash(world.manager, "s2v answers add", question=QUESTION, answer=ANSWER)
    await world.slash(world.manager, "s2v suggest on", channel=desk.help, **options)
    return desk


@pytest.mark.both_stores
@pytest.mark.parametrize("change", ["deleted", "edited", "none"])
async def test_a_waiting_question_that_is_not_indexed_follows_offline_changes(
    world, config, change
):
    staff = world.private_channel("staff", world.staff)
    desk = await unindexed_desk(world, review=staff)
    await desk.ask(f"{SAME} zebra")
    assert "zebra" in shown(*desk.suggestions(staff))
    await world.env.bot.unload_extension("s2v_cogs")
    await world.env.advance_time(10)
    if change == "deleted":
        await desk.asker.delete(desk.asked)
    elif change == "edited":
        await desk.asker.edit(desk.asked, OTHER)
    await world.restart()
    await world.env.advance_time(301)
    is_kept = change == "none"
    assert ("zebra" in everything(config)) is is_kept
    assert bool(desk.suggestions(staff)) is is_kept


async def test_unindexed_questions_are_checked_within_the_budget_and_only_once(world):
    desk = await unindexed_desk(world)
    questions = []
    for _ in range(5):
        assert await desk.ask()
        questions.append(desk.backend.messages[desk.help.id][desk.asked.id])
    world.delete_unseen(questions[0], questions[-1])
    await world.restart()
    sys.modules["s2v_cogs.ingest.sweep"].REQUESTS_A_ROUND = 4
    world.env.inject_error("GET", "/channels/*/messages/*", status=500, times=1)

    async def requests_in_a_round():
        before = asked_of_discord(world)
        await world.env.advance_time(300)
        return asked_of_discord(world) - before

    assert await requests_in_a_round() == 2
    assert len(desk.suggestions()) == 5  # an error proves nothing
    for _ in range(5):
        assert await requests_in_a_round() <= 2
    assert len(desk.suggestions()) == 3
    assert await requests_in_a_round() == 0
