"""What a case's buttons do, and for whom."""

import asyncio
import sys

import pytest
from reviewing import SPAM, labels
from world import linked, shown

from s2v.records.case import GROWS_FOR

pytestmark = pytest.mark.both_stores


async def test_copies_are_deleted_after_a_chance_to_deselect_even_across_restarts(review):
    world, copies = review.world, await review.raid(4)
    await world.restart()
    panel = await review.click("Delete copies")
    assert all(map(review.exists, copies))
    (menu,) = panel.components[0]["components"]
    await review.mod.select(panel, [option["value"] for option in menu["options"][1:]])
    (unseen,) = await review.raid(1)
    await world.restart()
    assert "Deleted 3" in shown(await review.click("Delete 3 copies", panel))
    assert [copy for copy in [*copies, unseen] if review.exists(copy)] == [copies[0], unseen]
    assert "3 deleted" in shown(review.card)
    assert "Case 1" in shown(await world.slash(world.manager, "s2v review queue"))
    await review.click("Time out accounts")
    assert review.timed_out() == {copy.author_id for copy in [*copies[1:], unseen]}
    assert "No case" in shown(await world.slash(world.manager, "s2v review queue"))
    entries = world.guild.audit_log()
    assert len(entries) == 5
    assert all(f"case 1, by mod ({review.mod.id})" in entry.reason for entry in entries)


async def test_each_click_needs_the_clickers_own_permission(review):
    world, copies = review.world, await review.raid()
    reader = world.member("reader")
    world.overwrite(review.log, reader, view_channel=True)
    for label in labels(review.card):
        assert "You need" in shown(await review.click(label, by=reader))
    panel = await review.click("Delete copies")
    world.overwrite(world.general, review.mod, manage_messages=False)
    await world.env.settle()
    result = await review.mod.click(panel, label="Delete 3 copies")
    assert "You need" in result.followups[0].content
    assert all(map(review.exists, copies))
    assert not review.timed_out()
    assert "Open" in shown(review.card)


async def test_role_position_and_failures_are_reported(review):
    world, guild = review.world, review.world.guild
    senior = guild.create_role("senior")
    roles = review.backend.get_guild(guild.id).roles
    roles[senior.id].position, roles[review.mods.id].position = 3, 2
    next(role for role in roles.values() if role.managed).position = 10
    await world.restart()
    above, peer = review.raider(senior), review.raider()
    gone, unlucky, plain = review.raider(), review.raider(), review.raider()
    copies = await review.raid(authors=[above, peer, gone, unlucky, plain])
    review.give_role(peer, review.mods)
    guild.remove_member(gone)
    world.env.inject_error("PATCH", f"/guilds/*/members/{unlucky.id}", status=403)
    report = shown(await review.click("Time out accounts"))
    assert review.timed_out() == {plain.id}
    assert f"your role is not above theirs: {above.mention} {peer.mention}" in report
    assert f"left the server: {gone.mention}" in report
    assert f"Discord refused or failed: {unlucky.mention}" in report
    assert above.mention in await review.delete(5)
    assert list(filter(review.exists, copies)) == copies[:1]


async def test_the_bots_own_lack_of_permission_is_reported(review):
    world, copies = review.world, await review.raid()
    world.overwrite(world.general, review.backend.bot_user, manage_messages=False)
    await world.env.settle()
    assert f"I lack Manage Messages there: {world.general.mention}" in await review.delete(3)
    assert all(map(review.exists, copies))


async def test_two_moderators_act_once(review, monkeypatch):
    world, other = review.world, review.world.member("other", review.mods)
    await review.raid()
    members = sys.modules["s2v_cogs.access.members"]  # each bot loads its own
    look_up, held = members.look_up, asyncio.Event()

    async def slowly(*arguments):
        await world.env.external_wait(held.wait(), reason="a slow Discord")
        return await look_up(*arguments)

    monkeypatch.setattr(members, "look_up", slowly)
    await review.mod.click(review.card, label="Time out accounts")
    assert "Another moderator" in shown(await review.click("Time out accounts", by=other))
    held.set()
    await world.env.settle()
    assert "already" in shown(await review.click("Time out accounts", by=other))
    assert world.requests("PATCH", r"/guilds/\d+/members/\d+") == 3

    panel = await review.click("Delete copies", by=other)
    await review.delete(3)
    assert "already" in shown(await review.click("Delete 3 copies", panel, other))
    assert world.requests("POST", r".*/bulk-delete") == 1


async def test_not_spam_is_remembered_and_can_be_undone(review):
    world = review.world
    await review.raid()
    panel = await review.click("Delete copies")
    await review.click("Not spam")
    assert review.mod.mention in shown(review.card)
    result = await review.mod.click(panel, label="Delete 3 copies")
    assert "not spam" in result.followups[0].content
    await world.skip(GROWS_FOR + 60)
    await review.raid(5, f"hey {SPAM}")
    assert len(review.cards) == 1
    await review.click("Undo verdict")
    await review.raid()
    assert len(review.cards) == 2


async def test_one_post_like_confirmed_spam_is_a_case(review):
    await review.raid()
    await review.delete(3)
    await review.click("Confirm as spam")
    await review.world.restart()
    await review.world.alice.send(review.world.general, "is nitro free for everyone?")
    again = await review.raid(1, "F R E E  nitro for all, claim your gift before it ends")
    assert "Like confirmed spam" in shown(review.cards[1])
    assert linked(review.cards[1]) == [again[0].id]


async def test_the_queue_opens_a_case_whose_message_was_deleted(review):
    world, copies = review.world, await review.raid()
    await review.mod.delete(review.card)
    assert "You need" in shown(await world.typed(world.alice, "!s2v review queue"))
    queue = await world.typed(review.mod, "!s2v review queue")
    assert "nitro" not in shown(queue)
    opened = (await review.mod.select(queue, ["1"])).response
    assert linked(opened) == [copy.id for copy in copies]
    await review.click("Not spam", opened)
    assert review.cards == []


async def test_a_moderator_of_one_channel_acts_only_there(review):
    world = review.world
    games = world.guild.create_text_channel("games")
    local = world.member("local")
    world.overwrite(review.log, local, view_channel=True)
    world.overwrite(games, local, manage_messages=True)
    here, there = await review.raid(2, where=games), await review.raid(2)
    assert "you lack Manage Messages there" in await review.delete(4, by=local)
    assert list(filter(review.exists, here + there)) == there


async def forum_raid(review):
    world = review.world
    forum = world.guild.create_forum_channel("market")
    await world.env.settle()
    posts = [world.forum_post(forum, "free nitro", review.raider(), SPAM) for _ in range(3)]
    await world.env.settle()
    return forum, posts


async def test_deleting_forum_spam_takes_the_posts_and_their_titles(review):
    forum, posts = await forum_raid(review)
    review.world.overwrite(forum, review.mods, manage_threads=True)
    assert "Deleted 3" in await review.delete(3)
    assert not {post.id for post in posts} & review.backend.channels.keys()
    assert review.world.stored() == []
    assert "nitro" in shown(review.card)


async def test_forum_posts_that_may_not_be_deleted_are_not_reported_as_gone(review):
    _, posts = await forum_raid(review)
    report = await review.delete(3)
    assert "Deleted 0" in report
    assert "you lack Manage Threads" in report
    assert {post.id for post in posts} <= review.backend.channels.keys()
    assert not any(post.history() for post in posts)


async def test_forum_posts_left_for_lack_of_manage_threads_can_be_deleted_later(review):
    world = review.world
    forum, posts = await forum_raid(review)
    assert "Deleted 0 copies" in await review.delete(3)
    assert "3 titles remain" in shown(review.card)
    assert "deleted" not in shown(review.card)

    requests = world.requests("DELETE", r"/channels/.*")
    assert "you lack Manage Threads" in await review.delete(3)
    assert world.requests("DELETE", r"/channels/.*") == requests

    world.overwrite(forum, review.mods, manage_threads=True)
    await world.restart()
    # discord.py drops an archived post from its cache, but the simulator doesn't.
    archived = world.env.bot.get_channel(posts[0].id)
    archived.guild._remove_thread(archived)
    assert "Deleted 3 copies" in await review.delete(3)
    assert not {post.id for post in posts} & review.backend.channels.keys()
    assert "Dealt with · 3 deleted" in shown(review.card)
    assert "remain" not in shown(review.card)


async def test_a_leftover_forum_post_counts_as_deleted_once_someone_else_deletes_it(review):
    _, posts = await forum_raid(review)
    await review.delete(3)
    await review.world.env.bot.get_channel(posts[0].id).delete()
    await review.world.env.settle()
    assert "1 deleted · 2 titles remain" in shown(review.card)
    assert "2 failed" in await review.delete(2)


async def test_a_refusal_for_lack_of_two_factor_authentication_is_explained_and_not_repeated(
    review,
):
    world = review.world
    for name in ("one", "two", "three"):
        await review.raid(1, where=world.guild.create_text_channel(name))
    for method, path in [("DELETE", "/channels/*/messages/*"), ("PATCH", "/guilds/*/members/*")]:
        world.env.inject_error(method, path, status=403, code=60003, times=10)
    for report in (await review.delete(3), shown(await review.click("Time out accounts"))):
        assert "3 failed, because this server requires two-factor authentication" in report
    assert world.requests("DELETE", r"/channels/.*") == 1
    assert world.requests("PATCH", r"/guilds/.*") == 1
