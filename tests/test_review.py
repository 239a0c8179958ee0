"""From a raid to its case in the log, and what becomes of the case's data."""

from itertools import pairwise

import discord
import pytest
from reviewing import SPAM
from world import everything, linked, query, shown

from s2v.records.case import CASE_KEPT, SPAM_KEPT
from s2v.review import observations
from s2v.search import groups
from s2v_cogs.review.case_log import SECONDS_APART

pytestmark = pytest.mark.both_stores

LONG = (
    "Our guild is looking for two healers and a tank for weekend raids. We start at nine in the "
    "evening, use voice chat, share loot by vote and expect everyone to bring their own potions. "
    "Beginners are fine as long as they have read the strategy guide and can take a joke."
)


def album(name, size):
    return [(f"{name}.png", b"12345" * size * n) for n in (1, 10, 100)]


def ids(messages):
    return [message.id for message in messages]


async def test_a_raid_is_one_message_that_grows_and_nothing_is_deleted(review):
    first = await review.raid(2)
    assert review.cards == []
    copies = first + await review.raid(1)
    assert linked(review.card) == ids(copies)
    copies += await review.raid(22, SPAM.replace("nitro", "nіtrо"))
    text = shown(review.card)
    assert linked(review.card) == ids(copies[:20])
    for part in ("several accounts", "Free nitro", "Accounts (25)", "look-alike letters ×22", "zq"):
        assert part in text
    assert "gift.example" in text and "//gift.example" not in text
    assert linked(await review.click("More")) == ids(copies[20:])
    assert all(map(review.exists, copies))
    assert not review.timed_out()
    assert not review.backend.get_message(review.log.id, review.card.id).ping_user_ids


async def test_nothing_is_watched_until_it_is_on_or_where_nothing_is_indexed(review):
    world = review.world
    await review.raid(where=world.private_channel("unindexed"))
    await world.typed(world.manager, "!s2v 검토 끄기")
    await review.raid()
    assert review.cards == []
    assert "Manage Server" in shown(await world.typed(review.mod, "!s2v review on mod-log"))
    assert "review on <channel>" in shown(await world.typed(world.manager, "!s2v review on nope"))
    await world.typed(world.manager, f"!s2v review on {review.log.mention}")
    assert linked_count(await review.raid(), review) == 3


def linked_count(copies, review):
    assert linked(review.card) == ids(copies)
    return len(copies)


async def test_a_case_goes_on_across_a_restart(review):
    copies = await review.raid()
    await review.world.restart()
    assert linked_count(copies + await review.raid(1), review) == 4


async def test_an_innocent_message_edited_into_spam_is_a_copy(review):
    world, raiders = review.world, [review.raider() for _ in range(3)]
    posts = [await each.send(world.general, f"hello from {each.name}") for each in raiders]
    await world.env.advance_time(3600)
    for raider, post in zip(raiders, posts, strict=True):
        await raider.edit(post, SPAM)
    assert linked_count(posts, review) == 3
    assert "edited ×3" in shown(review.card)


async def test_forwards_and_files_count_and_no_forward_is_stored(review, config):
    world = review.world
    source = await world.alice.send(world.guild.create_text_channel("elsewhere"), "x")
    await world.turn_off(channel=world.guild.channels["elsewhere"])
    await world.alice.edit(source, SPAM)
    forwards = [await review.raider().forward(source, world.general) for _ in range(3)]
    assert linked_count(forwards, review) == 3
    files = [
        await review.raider().send(world.general, attachments=album(n, size))
        for n, size in enumerate([9, 9, 8, 9, 9])
    ]
    assert linked(review.cards[1]) == ids([*files[:2], *files[3:]])
    assert "0.png" in shown(review.cards[1])
    assert "nitro" not in everything(config) + str([*map(shown, review.cards)])


async def test_opting_out_is_no_way_to_raid_and_keeps_no_text(review, config):
    raiders = [review.raider() for _ in range(3)]
    for raider in raiders:
        await review.world.slash(raider, "mydata forget")
    assert linked_count(await review.raid(authors=raiders), review) == 3
    await review.click("Confirm as spam")
    for trace in ("nitro", "zq"):
        assert trace not in everything(config) + shown(review.card)


async def test_a_long_post_reposted_days_later_is_a_case_that_spares_the_original(review, config):
    world = review.world
    original = await world.alice.send(world.general, LONG)
    await world.alice.send(world.general, LONG[:80])
    await world.env.advance_time(3600)
    await world.alice.delete(await world.alice.send(world.general, LONG))
    assert review.cards == []
    await world.skip(3 * 86400)
    await world.alice.send(world.general, LONG[:80])
    repost = await world.bob.send(world.general, " ".join(LONG.replace("two", "three")))
    assert "reposted" in shown(review.card)
    assert linked(review.card) == ids([original, repost])
    await review.click("Time out accounts")
    assert review.timed_out() == {world.bob.id}
    assert query(config, "SELECT evidence FROM copies") == [(None,), (None,)]


async def test_a_post_deleted_while_the_bot_was_away_is_no_original(review):
    world = review.world
    original = await world.alice.send(world.general, LONG)
    world.delete_unseen(review.backend.get_message(world.general.id, original.id))
    await world.skip(3 * 86400)
    await world.bob.send(world.general, LONG)
    assert review.cards == []


async def test_exempt_roles_and_channels_and_each_channels_sensitivity(review):
    world, guild = review.world, review.world.guild
    ads, calm, tense = (guild.create_text_channel(name) for name in ("ads", "calm", "tense"))
    partners = guild.create_role("partners")
    await world.slash(world.manager, "s2v review exempt", channel=ads)
    await world.typed(world.manager, "!s2v review exempt @partners")
    await world.typed(world.manager, f"!s2v 검토 민감도 {calm.mention} 낮음")
    await world.slash(world.manager, "s2v review sensitivity", level="high", channel=tense)
    await world.restart()
    assert f"{ads.mention} · exempt" in shown(await world.slash(world.manager, "s2v status"))
    assert str(review.log.id) not in shown(await world.typed(world.manager, "!s2v status"))
    await review.raid(where=world.thread(ads, "offers", world.alice))
    await review.raid(roles=[partners])
    await review.raid(4, LONG, where=calm)
    assert review.cards == []
    assert linked_count(await review.raid(2, where=tense), review) == 2
    await world.slash(world.manager, "s2v review include", role=partners)
    await review.raid(1, roles=[partners])
    assert len(linked(review.card)) == 3


async def test_content_that_the_logs_readers_may_not_see_is_behind_a_button(review):
    world = review.world
    insiders = world.guild.create_role("insiders")
    secret = world.private_channel("secret", insiders)
    await world.typed(world.manager, f"!s2v index on {secret.id}")
    hidden = await review.raid(text=f"{SPAM} swordfish", where=secret, roles=[insiders])
    text = shown(review.card) + str(review.card.components)
    assert "3 copies" in text
    for trace in ("nitro", secret.id, hidden[0].author_id, hidden[0].id):
        assert str(trace) not in text
    for label in ("Show", "Delete copies", "Time out accounts", "Not spam"):
        assert "can't read" in shown(await review.click(label))
    insider = await review.click("Show", by=world.member("insider", review.mods, insiders))
    assert "swordfish" in shown(insider)
    assert linked(insider) == ids(hidden)

    public = await review.raid(2)
    assert linked(review.card) == ids(public)
    assert "nitro" in shown(review.card)
    assert "swordfish" not in shown(review.card)
    assert "3 copies are where you can't read" in await review.delete(2)
    assert all(map(review.exists, hidden))


async def test_a_deleted_or_edited_copy_takes_its_words_out_of_every_view(review):
    world, raiders = review.world, [review.raider() for _ in range(3)]
    words = ["one", "walrus", "pelican"]
    posts = [
        await r.send(world.general, f"{SPAM} {w}") for r, w in zip(raiders, words, strict=True)
    ]
    panel = await review.click("Delete copies")
    assert "walrus" in shown(panel)
    await raiders[1].delete(posts[1])
    await raiders[2].edit(posts[2], "sorry, my account was stolen")
    for view in (review.card, panel):
        assert not {"walrus", "pelican"} & set(shown(view).split())


@pytest.mark.parametrize("confirmed", [False, True])
async def test_evidence_outlasts_its_copies_for_a_limited_time(review, config, confirmed):
    await review.raid()
    await review.delete(3)
    if confirmed:
        await review.click("Confirm as spam")
    await review.world.skip((SPAM_KEPT if confirmed else CASE_KEPT) - 3600)
    assert "nitro" in shown(review.card)
    await review.world.skip(7200)
    assert "nitro" not in shown(review.card) + everything(config)
    assert not review.card.components
    await review.world.env.advance_time(3700)
    assert query(config, "SELECT * FROM cases") == []


@pytest.mark.parametrize("confirmed", [False, True])
async def test_forgetting_removes_a_members_link_to_a_case(review, config, confirmed):
    world, raiders = review.world, [review.raider() for _ in range(3)]
    first, *_ = await review.raid(authors=raiders)
    await review.delete(3)
    if confirmed:
        await review.click("Confirm as spam")
    assert "1 message" in shown(await world.slash(raiders[0], "mydata export"))
    await world.slash(raiders[0], "mydata forget")
    kept = str(query(config, "SELECT * FROM copies")) + shown(review.card)
    assert str(raiders[0].id) not in kept
    assert str(first.id) not in kept
    assert ("nitro" in kept) == confirmed


async def test_turning_a_channel_off_or_leaving_erases_its_cases(review, config):
    await review.raid()
    await review.click("Confirm as spam")
    await review.world.turn_off(channel=review.world.general)
    assert "nitro" not in shown(review.card) + everything(config)
    review.backend.remove_guild(review.world.guild.id)
    await review.world.env.settle()
    assert str(review.world.guild.id) not in everything(config)


async def test_a_case_that_could_not_be_posted_is_posted_later(review):
    review.world.env.inject_error("POST", f"/channels/{review.log.id}/messages", status=403)
    copies = await review.raid()
    assert review.cards == []
    await review.world.env.advance_time(301)
    assert linked_count(copies, review) == 3


async def test_a_flood_loses_no_message_and_writes_to_the_log_seldom(review, config, monkeypatch):
    world, raiders = review.world, [review.raider() for _ in range(50)]
    log, writes = world.log_posts, []
    log.seconds_apart, clock, revise = SECONDS_APART, world.env.bot.loop.time, log.revise
    monkeypatch.setattr(log, "revise", lambda *a: writes.append(clock()) or revise(*a))
    await review.raid(authors=raiders * 20)
    assert len(world.stored()) == 1000
    assert "1,000 copies" in shown(review.card)
    assert all(later - earlier >= 1 for earlier, later in pairwise(writes))
    assert len(review.card.embeds[0]) <= 6000
    assert "Deleted 1,000" in await review.delete("1,000")
    assert world.requests("POST", r".*/bulk-delete") == 10


async def test_turning_review_on_says_what_the_bot_lacks(review):
    world = review.world
    world.overwrite(review.log, review.backend.bot_user, view_channel=True, embed_links=False)
    assert "Embed Links" in shown(await review.start())
    voice = world.guild.create_voice_channel("voice")
    assert "text channel" in shown(await world.slash(world.manager, "s2v review on", channel=voice))
    role = world.env.bot.get_guild(world.guild.id).me.top_role
    lesser = role.permissions & ~discord.Permissions(moderate_members=True)
    review.backend.edit_role(world.guild.id, role.id, {"permissions": lesser.value})
    answer = await world.slash(world.manager, "s2v review on", channel=world.general)
    assert "Timeout Members" in shown(answer)
    assert "Everyone can read" in shown(answer)


@pytest.mark.sqlite_only
async def test_a_message_that_the_check_fails_on_costs_no_other(review, monkeypatch, caplog):
    world, skeleton = review.world, observations.skeleton

    def failing(text):
        if "poison" in text:
            raise IndexError(text)
        return skeleton(text)

    for module in (observations, groups):
        monkeypatch.setattr(module, "skeleton", failing)
    raiders = [review.raider() for _ in range(3)]
    await world.env.settle()
    review.backend.create_message(world.general.id, world.bob.id, f"poison {LONG}")
    copies = [review.backend.create_message(world.general.id, each.id, SPAM) for each in raiders]
    await world.alice.send(world.general, LONG)
    assert linked(review.card) == ids(copies)
    for command in ("groups", "replay"):
        assert "nitro" in shown(await world.slash(world.manager, f"s2v review {command}"))
    assert "A message was skipped: IndexError" in caplog.text
    assert "poison" not in caplog.text
