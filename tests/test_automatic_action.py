"""What the bot does about a case without a click, and the settings for that."""

from datetime import timedelta

import discord
import pytest
from reviewing import SPAM, author_ids
from world import everything, shown

from s2v.operations.backup import back_up
from s2v.operations.restore import restore

pytestmark = pytest.mark.both_stores

SCAM = f"@everyone {SPAM}"
"""Blatant enough for one of the surest cases."""
UNSURE = "selling cheap gold and rare mounts, fast delivery, dm me for prices"


def role_pings(review):
    """Return what each post in the log was allowed to ping."""
    path = f"/channels/{review.log.id}/messages"
    posts = [r for r in review.world.env.http_requests if r.method == "POST" and r.path == path]
    assert all(post.json["allowed_mentions"]["parse"] == [] for post in posts)
    return [list(map(int, post.json["allowed_mentions"].get("roles", []))) for post in posts]


async def test_nothing_is_done_by_default_nor_afterwards_to_a_case_that_is_over(review):
    copies = await review.raid(text=SCAM)
    assert "surest new cases: **off**" in await review.status()
    await review.automate("surest", "both")
    await review.world.restart()
    assert all(map(review.exists, copies))
    assert not review.timed_out()
    assert role_pings(review) == [[]]


@pytest.mark.parametrize("action", ["delete", "timeout", "both"])
async def test_the_surest_cases_are_acted_on_and_still_put_before_moderators(review, action):
    await review.automate("surest", action)
    await review.world.restart()
    copies = await review.raid(text=SCAM)
    assert [review.exists(copy) for copy in copies] == [action == "timeout"] * 3
    assert review.timed_out() == (set() if action == "delete" else author_ids(copies))
    card = shown(review.card)
    assert ("I deleted 3 copies automatically" in card) == (action != "timeout")
    assert ("I timed out 3 accounts automatically" in card) == (action != "delete")
    assert "I lack" not in card
    assert "claim your gift" in card
    assert "Case 1" in await review.queue()
    assert set(review.audit_reasons()) == {"s2v case 1, automatic as set with /s2v review auto"}


def set_moderation_permissions(review, *, granted):
    guild_id = review.world.guild.id
    role = review.world.env.bot.get_guild(guild_id).me.top_role
    permissions = role.permissions
    permissions.update(manage_messages=granted, moderate_members=granted)
    review.backend.edit_role(guild_id, role.id, {"permissions": permissions.value})


async def test_the_card_says_which_permission_automatic_action_lacked(review):
    await review.automate("surest", "both")
    set_moderation_permissions(review, granted=False)
    assert all(map(review.exists, await review.raid(text=SCAM)))
    assert "couldn't delete 3 copies automatically: I lack Manage Messages" in shown(review.card)
    assert "I lack Timeout Members" in shown(review.card)
    await review.click("Not spam")
    assert "I lack" not in shown(review.card)


@pytest.mark.parametrize("is_cleared", [False, True])
async def test_automatic_action_goes_on_once_its_permissions_are_granted(review, is_cleared):
    await review.automate("surest", "both")
    set_moderation_permissions(review, granted=False)
    copies = await review.raid(text=SCAM)
    await review.world.env.advance_time(300)
    if is_cleared:
        await review.click("Not spam")
    set_moderation_permissions(review, granted=True)
    await review.world.env.advance_time(310)
    assert [review.exists(copy) for copy in copies] == [is_cleared] * 3
    assert review.timed_out() == (set() if is_cleared else author_ids(copies))
    assert "I lack" not in shown(review.card)


async def test_a_raid_too_large_for_one_turn_is_timed_out_whole(review):
    await review.automate("surest", "timeout")
    copies = await review.raid(45, SCAM)
    assert review.timed_out() == author_ids(copies)
    assert review.world.requests("PATCH", r"/guilds/\d+/members/\d+") == 45


async def test_a_case_that_is_not_sure_is_left_to_moderators(review):
    await review.automate("surest", "both")
    await review.automate("spam", "both")
    copies = await review.raid(20, UNSURE)
    assert review.cards
    assert all(map(review.exists, copies))
    assert not review.timed_out()


async def test_confirmed_spam_has_a_setting_of_its_own(review):
    await review.automate("spam", "both")
    first = await review.raid(text=SCAM)
    await review.click("Confirm as spam")
    later = await review.raid(1, SCAM)
    assert list(filter(review.exists, first + later)) == first
    assert review.timed_out() == author_ids(later)


async def test_late_copies_of_a_cleaned_case_count_as_confirmed_spam(review):
    await review.automate("spam", "timeout")
    await review.raid()
    await review.clean_up(3, by=review.moderator("janitor", manage_messages=True))
    late = await review.raid(1)
    assert not any(map(review.exists, late))
    assert review.timed_out() == author_ids(late)


async def test_staff_and_spared_copies_are_passed_over(review):
    world = review.world
    games = world.guild.create_text_channel("games")
    spared, promoted, local, plain = raiders = [review.raider() for _ in range(4)]
    copies = await review.raid(text=SCAM, authors=raiders)
    await review.spare_first(await review.click("Delete copies"))
    review.give_role(promoted, review.mods)
    world.overwrite(games, local, manage_messages=True)
    await review.automate("surest", "both")
    copies += await review.raid(1, SCAM)
    assert author_ids(filter(review.exists, copies)) == {spared.id, promoted.id, local.id}
    assert review.timed_out() == {plain.id, copies[-1].author_id}


async def test_a_copy_that_was_edited_into_something_else_is_passed_over(review):
    author = review.raider()
    edited = await author.send(review.world.general, SCAM)
    copies = await review.raid(text=SCAM)
    await author.edit(edited, "sorry, my account was stolen")
    await review.automate("surest", "both")
    copies += await review.raid(1, SCAM)
    assert review.timed_out() == author_ids(copies)


async def test_nothing_is_done_while_accounts_cannot_be_looked_up_and_all_after_a_restart(
    review, monkeypatch
):
    async def no_answer(*_, **__):
        raise TimeoutError

    await review.automate("surest", "both")
    with monkeypatch.context() as patch:
        patch.setattr(discord.Guild, "query_members", no_answer)
        copies = await review.raid(text=SCAM)
    assert all(map(review.exists, copies))
    assert not review.timed_out()
    await review.world.restart()
    assert not any(map(review.exists, copies))
    assert review.timed_out() == author_ids(copies)


async def test_what_discord_failed_to_do_is_tried_again(review):
    await review.automate("surest", "delete")
    review.world.env.inject_error("POST", "/channels/*/messages/bulk-delete", status=503)
    copies = await review.raid(text=SCAM)
    assert all(map(review.exists, copies))
    await review.world.env.advance_time(300)
    assert not any(map(review.exists, copies))


async def test_a_reported_case_is_never_acted_on_by_a_setting(review):
    world = review.world
    message = await world.bob.send(world.general, UNSURE)
    await world.alice.context_menu(world.general, "Report as spam", message)
    await review.automate("surest", "both")
    await review.automate("spam", "both")
    copies = await review.raid(4, f"@everyone {UNSURE} https://gold.example/a")
    assert "Reported as spam" in shown(review.card)
    assert all(map(review.exists, copies))
    assert not review.timed_out()


async def test_not_spam_lifts_the_bots_time_outs_and_no_moderators(review):
    world = review.world
    await review.automate("surest", "timeout")
    before, since, _ = raiders = [review.raider() for _ in range(3)]

    def time_out(member, minutes):
        until = discord.utils.utcnow() + timedelta(minutes=minutes)
        review.members[member.id].timed_out_until = until.isoformat()

    time_out(before, 5)
    await review.raid(text=SCAM, authors=raiders)
    time_out(since, 600)
    await world.restart()
    janitor = review.moderator("janitor", manage_messages=True)
    assert "Lifted 1 time-out." in shown(await review.click("Not spam", by=janitor))
    assert review.timed_out() == {before.id, since.id}
    assert review.audit_reasons()[-1].endswith("not spam")


async def test_only_managers_change_the_settings_in_either_language(review):
    world = review.world
    for command in ("auto spam both", "ping mods", "allow example.com", "disallow example.com"):
        assert "Manage Server" in shown(await world.typed(review.mod, f"!s2v review {command}"))
    answer = await world.typed(world.manager, "!s2v 검토 자동 확정스팸 삭제")
    assert "확정된 스팸 자동 조치: **삭제**" in shown(answer)
    await world.typed(world.manager, "!s2v review auto timeout surest")
    status = await review.status()
    assert "confirmed spam: **delete**" in status
    assert "surest new cases: **time out for an hour**" in status


async def test_a_restore_does_not_turn_automatic_action_back_on(review, config, tmp_path):
    world = review.world
    await review.automate("surest", "both")
    await back_up(config, tmp_path / "copy")
    await review.automate("surest", "off")
    await world.env.bot.unload_extension("s2v_cogs")
    await restore(config, tmp_path / "copy", [config.ledger])
    await world.restart()
    assert all(map(review.exists, await review.raid(text=SCAM)))
    assert review.cards


@pytest.mark.parametrize("reads_history", [True, False])
async def test_a_role_is_pinged_once_for_each_case(review, reads_history):
    world = review.world
    bot = review.backend.bot_user
    world.overwrite(review.log, bot, view_channel=True, read_message_history=reads_history)
    await world.slash(world.manager, "s2v review ping", role=review.mods)
    assert f"pings {review.mods.mention}" in await review.status()
    await review.raid(text=SCAM)
    await review.raid(1, SCAM)
    assert review.card.content == review.mods.mention
    await review.mod.delete(review.card)
    await review.raid(1, SCAM)
    await review.raid(1, SCAM)
    assert role_pings(review) == [[review.mods.id], []]


async def test_the_ping_is_never_for_everyone_and_goes_with_its_role(review, config):
    world = review.world
    refusal = await world.slash(world.manager, "s2v review ping", role=world.everyone)
    assert "won't ping the whole server" in shown(refusal)
    role = world.guild.create_role("on call")
    await world.slash(world.manager, "s2v review ping", role=role)
    review.backend.delete_role(world.guild.id, role.id)
    assert "ping nobody" in await review.status()
    assert str(role.id) not in everything(config)


async def test_replay_says_what_automatic_action_would_have_done(review):
    world = review.world
    await review.raid(4, SCAM)
    await review.raid(20, UNSURE)
    replay = shown(await world.slash(world.manager, "s2v review replay"))
    assert "as it is set: 0 deleted, 0 timed out" in replay
    assert "If on for the surest cases: 4 deleted, 4 timed out" in replay
    assert "would have raised 2 cases" in replay
    assert replay.count("⚡**") == 1
    await review.automate("surest", "delete")
    replay = shown(await world.slash(world.manager, "s2v review replay"))
    assert "as it is set: 4 deleted, 0 timed out" in replay
