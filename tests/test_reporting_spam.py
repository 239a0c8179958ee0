"""Reporting a message, allowing a domain, and what a case's card and the reports then show."""

import io

import pytest
from PIL import Image
from reviewing import SPAM, labels
from world import linked, shown

pytestmark = pytest.mark.both_stores

PITCH = "my cousin mends old bicycles for very little, ask me about it some time"


async def report(review, message, by):
    response = (await by.context_menu(review.world.general, "Report as spam", message)).response
    assert response.ephemeral
    return response


def picture():
    file = io.BytesIO()
    Image.effect_mandelbrot((300, 200), (-2, -1, 1, 1), 50).save(file, "PNG")
    return file.getvalue()


async def test_a_members_report_opens_a_case_with_the_copies_and_tells_them_nothing_of_it(review):
    world = review.world
    await review.automate("surest", "both")
    copies = [await review.raider().send(world.general, PITCH) for _ in range(2)]
    assert review.cards == []
    answer = await report(review, copies[0], world.alice)
    assert shown(answer) == "Thanks. The moderators have been told."
    assert set(linked(review.card)) == {copy.id for copy in copies}
    assert "Reported as spam" in shown(review.card)
    assert f"Reported by {world.alice.mention}" in shown(review.card)
    assert not review.timed_out()

    await world.slash(world.alice, "mydata forget")
    assert world.alice.mention not in shown(review.card)


async def test_a_moderators_report_gives_them_the_case(review):
    message = await review.raider().send(review.world.general, PITCH)
    panel = await report(review, message, review.mod)
    assert linked(panel) == [message.id]
    assert "Clean up" in labels(panel)
    await review.click("Clean up 1 copy", await review.click("Clean up", panel))
    assert review.timed_out() == {message.author.id}


async def test_only_members_reports_are_limited(review):
    message = await review.raider().send(review.world.general, PITCH)
    answers = [shown(await report(review, message, review.world.alice)) for _ in range(4)]
    assert ["Try again in" in answer for answer in answers] == [False, False, False, True]
    for _ in range(4):
        assert "Case 1" in shown(await report(review, message, review.mod))


async def test_a_report_that_opens_no_case_says_why(review):
    world = review.world
    own_post = await world.typed(world.manager, "!s2v status")
    assert "My own posts" in shown(await report(review, own_post, world.alice))
    message = await world.bob.send(world.general, PITCH)
    await world.slash(world.manager, "s2v review exempt", channel=world.general)
    assert "isn't reviewed" in shown(await report(review, message, world.alice))
    await world.slash(world.manager, "s2v review off")
    assert "Review is off" in shown(await report(review, message, world.alice))


async def test_a_domain_is_allowed_however_it_is_typed_and_can_be_taken_back(review):
    world = review.world
    for typed in ("<https://WWW.Shop.co.kr:8080/a?b=c>", "shop.co.kr", "*.wiki.example.com."):
        await world.typed(world.manager, f"!s2v review allow {typed}")
    for typed in ("shop", "co.kr", "10.0.0.1", "two words.com", "http://[", "a`b.com"):
        answer = await world.slash(world.manager, "s2v review allow", domain=typed)
        assert "not one site's domain" in shown(answer)
    await world.restart()
    assert "Allowed domains: `example.com`, `shop.co.kr`" in await review.status()

    await world.typed(world.manager, "!s2v 검토 허용취소 www.example.com")
    answer = await world.slash(world.manager, "s2v review disallow", domain="example.com")
    assert "is not on the allowed list" in shown(answer)
    assert "Allowed domains: `shop.co.kr`" in await review.status()


async def test_a_card_says_why_and_shows_files_for_as_long_as_they_are_on_discord(review):
    world = review.world
    raiders = [review.raider() for _ in range(3)]
    files = [("[free](nitro)_.png", picture())]
    copies = [await raider.send(world.general, SPAM, attachments=files) for raider in raiders]
    assert "Why\n" in shown(review.card)
    assert "- Links to an unfamiliar site" in shown(review.card)
    assert "Files\n" + r"\[free\]\(nitro\)\_.png" in shown(review.card)
    assert review.card.embeds[0].thumbnail.url == copies[0].attachments[0].url

    await raiders[0].delete(copies[0])
    await world.slash(raiders[1], "mydata forget")
    assert review.card.embeds[0].thumbnail.url == copies[2].attachments[0].url
    await raiders[2].delete(copies[2])
    assert not review.card.embeds[0].thumbnail
    assert "png" not in shown(review.card)


async def test_a_card_shows_no_reason_file_or_picture_of_copies_that_it_hides(review):
    world = review.world
    insiders = world.guild.create_role("insiders")
    hidden = world.private_channel("hidden", insiders, review.mod, world.staff)
    await world.index(channel=hidden)
    for _ in range(3):
        await review.raider(insiders).send(hidden, SPAM, attachments=[("gift.png", picture())])
    assert "Why" not in shown(review.card)
    assert "gift" not in str(review.card.embeds[0].to_dict())
    panel = await review.click("Show")
    assert "Why" in shown(panel)
    assert "gift.png" in panel.embeds[0].thumbnail.url


@pytest.mark.parametrize(
    ("command", "title"),
    [("groups", "Groups of similar posts"), ("replay", "Cases that would have been raised")],
)
async def test_reports_have_their_own_titles_and_cut_links_even_when_redrawn(
    review, command, title
):
    world = review.world
    await review.raid(text=f"{SPAM} or discord.gg/gifts")
    others = await review.raid(4, "Cheap boosting for every rank, join https://boost.example/now")
    post = await world.typed(review.mod, f"!s2v review {command}")
    assert "boost.example/…" in shown(post)
    for copy in others:
        review.backend.delete_message(copy.channel_id, copy.id)
    await world.env.settle()
    redrawn = shown(world.now(post))
    assert redrawn.startswith(title)
    assert "boost" not in redrawn
    assert "gift.example/… or discord.gg/…" in redrawn
