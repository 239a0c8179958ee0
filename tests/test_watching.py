"""What review sees of a real server: who posts, and every way to post. Texts are model-written."""

from datetime import timedelta
from functools import partial

import discord
import pytest
from reviewing import SPAM
from simcord.backend.models import Poll, PollAnswer
from world import linked, shown

from s2v.records.case import WINDOW

DAY = 86_400
SLOGAN = "this place is finished, the staff are useless and you should all walk out tonight"
ADVERT = "cheap rank boosting, fast and safe, add me to order"
REWORDED = [
    "I design logos, banners and emotes at low prices. Commissions are open, so DM me to order.",
    "Need a custom logo for your stream? I am a professional designer, message me for my rates!",
    "Experienced artist for hire: emotes, banner art, logo design. Contact me for my portfolio.",
]


@pytest.fixture
async def aged(review):
    """A server in which four members have been for a year, so that any raider is a newcomer."""
    review.regulars = [review.world.member(f"regular{n}") for n in range(4)]
    await review.world.skip(365 * DAY)
    return review


def ids(messages):
    return [message.id for message in messages]


async def test_the_same_words_are_a_raid_from_newcomers_only_and_the_case_says_why(aged):
    await aged.raid(text=SLOGAN, authors=aged.regulars)
    assert aged.cards == []
    await aged.world.env.advance_time(WINDOW + 1)
    copies = await aged.raid(text=SLOGAN)
    assert linked(aged.card) == ids(copies)
    assert "new" in shown(aged.card).partition("Why")[2].lower()
    replayed = shown(await aged.world.slash(aged.world.manager, "s2v review replay"))
    assert "said 3 times" in replayed


async def test_a_young_account_is_a_newcomer_after_its_first_week(aged):
    young = [aged.raider() for _ in range(3)]
    await aged.world.skip(10 * DAY)
    await aged.raid(text=SLOGAN, authors=young)
    assert len(aged.cards) == 1


@pytest.mark.parametrize("way", ["poll", "embed", "title"])
async def test_an_advert_is_seen_wherever_a_reader_sees_it(aged, way):
    world = aged.world
    forum = world.guild.create_forum_channel("forum")
    expiry = (discord.utils.utcnow() + timedelta(days=1)).isoformat()
    for number in range(3):
        author = aged.raider()
        if way == "title":
            world.forum_post(forum, ADVERT, author, f"read the title {number}")
        elif way == "poll":
            poll = Poll(ADVERT, [PollAnswer(1, "yes"), PollAnswer(2, "no")], expiry)
            aged.backend.create_message(world.general.id, author.id, "", poll=poll)
        else:
            embeds = [{"type": "rich", "description": ADVERT}]
            aged.backend.create_message(world.general.id, author.id, "", embeds=embeds)
        await world.env.settle()
    assert "rank boosting" in shown(aged.card)


async def test_a_leaked_webhook_is_a_case(aged):
    webhook = aged.world.guild.create_webhook(aged.world.general)
    copies = [await webhook.send(SPAM) for _ in range(4)]
    assert linked(aged.card) == ids(copies)


async def test_one_advert_in_different_words_is_one_case(aged):
    general = aged.world.general
    first = await aged.raider().send(general, REWORDED[0])
    await aged.raider().send(general, "I draw a bit in my spare time, nice to meet you all")
    others = [await aged.raider().send(general, text) for text in REWORDED[1:]]
    assert linked(aged.card) == ids([first, *others])


async def test_a_slow_raid_counts_no_copy_that_was_deleted_meanwhile(aged):
    world = aged.world
    copies = []
    for number in range(4):
        assert aged.cards == []
        author = aged.raider()
        copies.append(await author.send(world.general, ADVERT))
        if number == 0:
            await author.delete(copies.pop())
        await world.env.advance_time(2 * WINDOW)
    assert linked(aged.card) == ids(copies)


async def test_opting_out_takes_a_post_out_of_the_days_memory(aged):
    world = aged.world
    authors = [aged.raider() for _ in range(3)]
    for author in authors[:2]:
        await author.send(world.general, ADVERT)
    await world.slash(authors[0], "mydata forget")
    await world.env.advance_time(2 * WINDOW)
    await authors[2].send(world.general, ADVERT)
    assert aged.cards == []


@pytest.mark.both_stores
async def test_a_confirmed_domain_is_a_case_under_a_new_text_unless_it_warns(aged):
    world = aged.world
    await aged.raid()
    await aged.click("Confirm as spam")
    await world.restart()
    warning = "careful everyone, https://gift.example is a phishing scam, don't click it"
    await aged.regulars[0].send(world.general, warning)
    assert len(aged.cards) == 1
    late = await aged.regulars[1].send(world.general, "lol is that you https://v.gift.example/81")
    assert linked(aged.cards[1]) == [late.id]


async def test_confirming_spam_blocks_no_everyday_site(aged):
    await aged.raid(text="subscribe to my channel for free skins https://youtube.com/@skins")
    await aged.click("Confirm as spam")
    await aged.raider().send(aged.world.general, "good song https://youtube.com/watch?v=1")
    assert len(aged.cards) == 1


async def test_a_raid_while_the_bot_was_away_is_found_once_and_regulars_are_not(aged):
    world = aged.world
    rooms = [world.guild.create_text_channel(f"room{n}") for n in range(3)]
    await world.env.settle()
    await world.env.bot.unload_extension("s2v_cogs")
    copies = [world.history(room, aged.raider(), ADVERT)[0] for room in rooms]
    for regular in aged.regulars:
        world.history(world.general, regular, SLOGAN)
    for _ in range(2):
        await world.restart()
        assert linked(aged.card) == ids(copies)


@pytest.mark.parametrize(
    "remark",
    [
        f"Careful, this is a scam: {SPAM}",
        f"이거 사기니까 누르지 마세요 {SPAM}",
        f"who keeps posting this stuff, {SPAM}",
        f"> {SPAM}\nlol",
        "is this one real? https://gift.example/a",
        "https://gift.example/a 이거 뭐예요?",
    ],
)
async def test_nothing_automatic_touches_a_regular_who_remarks_on_a_raid(aged, remark):
    for cases in ("spam", "surest"):
        await aged.automate(cases, "both")
    await aged.raid()
    during = await aged.regulars[0].send(aged.world.general, remark)
    await aged.click("Confirm as spam")
    after = await aged.regulars[1].send(aged.world.general, remark)
    stolen = await aged.regulars[2].send(aged.world.general, SPAM)
    assert [aged.exists(post) for post in (during, after, stolen)] == [True, True, False]
    assert aged.timed_out() & {regular.id for regular in aged.regulars} == {aged.regulars[2].id}


async def test_a_stock_phrase_from_confirmed_spam_is_still_anyones_to_say(aged):
    phrase = "hey guys check this out"
    await aged.automate("spam", "both")
    await aged.raid(text=f"{phrase} https://loot.example/a")
    await aged.click("Confirm as spam")
    for regular, link in zip(aged.regulars, ["", "https://github.com/a/b"], strict=False):
        await regular.send(aged.world.general, f"{phrase} {link}")
    assert len(aged.cards) == 1
    assert aged.exists(await aged.raider().send(aged.world.general, f"{phrase} https://youtu.be/a"))


async def test_allowing_an_invite_allows_no_other(aged):
    world = aged.world
    allow = partial(world.slash, world.manager, "s2v review allow")
    assert "whole link" in shown(await allow(domain="discord.gg"))
    assert "`discord.gg/ours`" in shown(await allow(domain="https://discord.gg/Ours"))
    await aged.raider().send(world.general, "@everyone come over https://discord.gg/Ours")
    assert aged.cards == []
    await aged.raider().send(world.general, "@everyone a better place https://discord.gg/theirs")
    assert len(aged.cards) == 1
