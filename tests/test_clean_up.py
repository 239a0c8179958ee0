"""Cleaning a case up in one go, its late copies, and the choice of a penalty."""

import pytest
from reviewing import SPAM, author_ids, labels, menus
from world import shown

pytestmark = pytest.mark.both_stores


async def test_clean_up_deletes_times_out_and_confirms_after_one_confirmation(review):
    spared, *copies = await review.raid(4)
    assert labels(review.card)[0] == "Clean up"
    panel = await review.spare_first(await review.click("Clean up"))
    assert "- delete 3 copies\n- time out 3 accounts for an hour\n- confirm" in shown(panel)
    assert all(map(review.exists, copies))
    assert not review.timed_out()

    await review.world.restart()
    report = shown(await review.click("Clean up 3 copies", panel))
    assert "Deleted 3 copies.\nTimed out 3 accounts for an hour.\nConfirmed as spam" in report
    assert not any(map(review.exists, copies))
    assert review.exists(spared)
    assert review.timed_out() == author_ids(copies)
    assert f"Confirmed as spam ({review.mod.mention}) · cleaned up" in shown(review.card)
    assert "No case" in await review.queue()


async def test_late_copies_are_removed_until_the_verdict_is_undone(review):
    await review.raid()
    panel = await review.click("Clean up")
    (meanwhile,) = await review.raid(1)
    await review.click("Clean up 3 copies", panel)
    assert not review.exists(meanwhile)

    await review.world.skip(4 * 3600)
    late = await review.raid(2)
    assert not any(map(review.exists, late))
    assert review.timed_out().isdisjoint(author_ids([meanwhile, *late]))
    assert "I deleted 3 copies automatically" in shown(review.card)
    reasons = {request.reason for request in review.world.env.http_requests}
    assert f"s2v case 1, automatic after a clean-up by mod ({review.mod.id})" in reasons

    await review.click("Undo verdict")
    await review.click("Confirm as spam")
    assert "cleaned up" not in shown(review.card)
    assert all(map(review.exists, await review.raid(1)))


async def test_a_case_that_was_confirmed_earlier_can_still_be_cleaned_up(review):
    await review.raid()
    await review.click("Confirm as spam", by=review.moderator("other", moderate_members=True))
    await review.clean_up(3)
    assert not any(map(review.exists, await review.raid(2)))
    assert len(review.cards) == 1


@pytest.mark.parametrize("lacking", ["manage_messages", "view_channel"])
async def test_late_copies_stay_where_the_moderator_could_not_delete_them(review, lacking):
    world = review.world
    games = world.guild.create_text_channel("games")
    await review.raid()
    await review.clean_up(3)
    world.overwrite(games, review.mod, **{lacking: False})
    assert all(map(review.exists, await review.raid(1, where=games)))
    assert not any(map(review.exists, await review.raid(1)))
    assert "Case 1" in await review.queue()


async def test_a_clean_up_ends_when_its_moderator_leaves(review):
    await review.raid()
    await review.clean_up(3)
    review.world.guild.remove_member(review.mod)
    assert all(map(review.exists, await review.raid(1)))
    assert "1 not deleted" in shown(review.card)


async def test_a_moderator_who_opted_out_is_told_that_late_copies_stay(review):
    await review.world.slash(review.mod, "mydata forget")
    await review.raid()
    assert "won't delete later copies" in await review.clean_up(3)
    assert all(map(review.exists, await review.raid(1)))


async def test_clean_up_offers_only_the_moderators_own_penalties(review):
    copies = await review.raid()
    janitor = review.moderator("janitor", manage_messages=True)
    panel = await review.click("Clean up", by=janitor)
    assert len(menus(panel)) == 1
    await review.click("Clean up 3 copies", panel, janitor)
    assert not any(map(review.exists, copies))
    assert not review.timed_out()


async def test_clean_up_can_ban_instead(review):
    copies = await review.raid()
    admin = review.moderator("admin", manage_messages=True, ban_members=True)
    panel = await review.choose(await review.click("Clean up", by=admin), "Ban", admin)
    assert "ban 3 accounts" in shown(panel)
    await review.click("Clean up 3 copies", panel, admin)
    assert review.backend.get_guild(review.world.guild.id).bans.keys() == author_ids(copies)
    assert "3 deleted · 3 banned" in shown(review.card)


@pytest.mark.parametrize(
    ("verb", "permission", "count"), [("Kick", "kick_members", 2), ("Ban", "ban_members", 3)]
)
async def test_kicks_and_bans_are_confirmed_and_go_by_rank(review, verb, permission, count):
    world = review.world
    peer, gone, *others = raiders = [review.raider() for _ in range(4)]
    await review.raid(authors=raiders)
    assert f"You need the {verb} Members" in shown(await review.click(f"{verb} accounts"))
    bouncer = review.moderator("bouncer", **{permission: True})
    review.members[peer.id].role_ids = list(review.members[bouncer.id].role_ids)
    world.guild.remove_member(gone)
    await world.env.settle()

    panel = await review.click(f"{verb} accounts", by=bouncer)
    assert all(other.id in review.members for other in others)
    report = shown(await review.click(f"{verb} 4 accounts", panel, bouncer))
    assert f"ed {count} accounts." in report
    assert f"your role is not above theirs: {peer.mention}" in report
    assert [raider for raider in raiders if raider.id in review.members] == [peer]
    assert all("case 1, by bouncer" in reason for reason in review.audit_reasons())


async def test_a_time_out_can_be_made_longer_but_never_shorter(review):
    copies = await review.raid()
    await review.click("Time out accounts")
    panel = await review.choose(await review.click("Time out for…"), "Time out for a week")
    await review.click("Time out 3 accounts for a week", panel)
    assert "already" in shown(await review.click("Time out accounts"))
    assert {review.hours_timed_out(id) for id in author_ids(copies)} == {7 * 24}


async def test_not_spam_lifts_a_clicked_time_out_only_for_one_who_could_have_given_it(review):
    copies = await review.raid()
    await review.click("Time out accounts")
    janitor = review.moderator("janitor", manage_messages=True)
    assert "you lack Timeout Members" in shown(await review.click("Not spam", by=janitor))
    assert review.timed_out() == author_ids(copies)
    await review.click("Undo verdict")
    assert "Lifted 3 time-outs" in shown(await review.click("Not spam"))
    assert not review.timed_out()
    assert "timed out" not in shown(review.card)


async def test_a_webhook_is_named_as_one_and_does_not_keep_its_case_open(review):
    world = review.world
    await review.raid()
    await world.guild.create_webhook(world.general).send(SPAM)
    assert "`4` a webhook" in shown(review.card)
    report = shown(await review.click("Time out accounts"))
    assert "Delete it under Server Settings" in report
    assert "left the server" not in report
    assert "Dealt with" in shown(review.card)
