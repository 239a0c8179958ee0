"""Pictures in raids: how they are hashed, fetched and shown. The pictures are drawn here."""

import io
import random
import re
import sys

import discord
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from PIL import Image, ImageDraw
from reviewing import SPAM
from world import everything, linked, shown

from s2v.review import pictures
from s2v_cogs.review import pictures as fetching

SIZE = (600, 800)


def screenshot(seed):
    """Draw one app's window, with other contents for each seed."""
    rng = random.Random(seed)
    picture = Image.new("RGB", SIZE, "#202225")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 600, 60), fill="#5865f2")
    draw.rectangle((0, 60, 110, 800), fill="#36393f")
    photo = Image.frombytes("RGB", (6, 4), rng.randbytes(72))
    picture.paste(photo.resize((440, 260), Image.Resampling.BICUBIC), (135, 90))
    for top in range(380, 780, 36):
        draw.rectangle((135, top, 135 + rng.randint(40, 440), top + 12), fill="#dcddde")
    return picture


def saved(picture, format="JPEG", crop=(0, 0, 0, 0), scale=1, **options):
    left, top, right, bottom = crop
    width, height = picture.size
    picture = picture.crop((width * left, height * top, width * (1 - right), height * (1 - bottom)))
    picture = picture.resize([round(side * scale) for side in picture.size])
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def altered(seed, number):
    return saved(screenshot(seed), crop=[0.01 * number] * 4, scale=1 - number / 10, quality=70)


def are_same(first, second):
    hashes = [pictures.packed([pictures.hashes_of(data)]) for data in (first, second)]
    return pictures.are_same(*hashes).item()


@pytest.mark.parametrize("seed", range(8))
def test_a_picture_is_known_after_editing_and_another_screenshot_is_not(seed):
    rng = random.Random(seed)
    original = saved(screenshot(seed), "PNG")
    crop = [rng.uniform(0, 0.04) for _ in range(4)]
    edited = saved(screenshot(seed), rng.choice(["JPEG", "WEBP"]), crop, scale=0.6, quality=50)
    assert are_same(original, edited)
    assert are_same(edited, original)
    assert not are_same(original, saved(screenshot(seed + 100), "PNG"))


def test_hashes_come_back_from_the_store_as_they_went_in():
    hashes = [list(pictures.hashes_of(altered(seed, 0))) for seed in range(2)]
    assert pictures.unpacked(pictures.packed(hashes)) == hashes


def test_what_is_no_picture_or_too_large_has_no_hashes():
    whole = saved(screenshot(0), "PNG")
    huge = saved(Image.new("1", (5000, 5000)), "PNG")
    for data in (b"", b"<svg/>", whole[:500], saved(screenshot(0), "TIFF"), huge):
        assert pictures.hashes_of(data) == ()


@pytest.mark.parametrize(
    "link",
    [
        "https://cdn.discordapp.com.evil.example/attachments/1/2/a.png",
        "https://cdn.discordapp.com@evil.example/attachments/1/2/a.png",
        "https://evil.example/cdn.discordapp.com/attachments/1/2/a.png",
        "https://media.discordapp.net/external/abc/https/evil.example/a.png",
        "http://cdn.discordapp.com/attachments/1/2/a.png",
        "https://cdn.discordapp.com/attachments/1/2/setup.exe",
    ],
)
def test_only_a_picture_on_discords_own_cdn_is_fetched(link):
    good = "https://cdn.discordapp.com/attachments/1/2/a.png?ex=1&hm=2"
    assert [file.source for file in fetching.files_of([], f"{link} <{good}>")] == [good]


async def post(review, data, name="prize.jpg", text=""):
    return await review.raider().send(review.world.general, text, attachments=[(name, data)])


async def sprayed(review, seed, name="prize.jpg"):
    """One account posts a picture in four channels, altered each time."""
    author = review.raider()
    rooms = [review.world.guild.create_text_channel(f"room{seed}-{n}") for n in range(4)]
    return [
        await author.send(room, attachments=[(name, altered(seed, number))])
        for number, room in enumerate(rooms)
    ]


async def test_a_case_names_and_shows_the_picture_until_its_copies_are_gone(review, config):
    copies = await sprayed(review, seed=1)
    assert linked(review.card) == [copy.id for copy in copies]
    assert "prize.jpg" in shown(review.card)
    assert review.card.embeds[0].thumbnail.url == copies[0].attachments[0].url
    await review.delete(4)
    assert not review.card.embeds[0].thumbnail.url
    assert "prize" not in everything(config)


async def test_a_spoiler_is_not_shown(review):
    await sprayed(review, seed=1, name="SPOILER_prize.jpg")
    assert not review.card.embeds[0].thumbnail.url


@pytest.mark.both_stores
async def test_a_confirmed_picture_is_a_case_under_a_new_text_after_a_restart(review):
    await sprayed(review, seed=1)
    await review.click("Confirm as spam")
    await review.world.restart()
    await post(review, altered(2, 0))
    assert len(review.cards) == 1
    late = await post(review, altered(1, 2.5), text="what do you make of this")
    assert linked(review.cards[1]) == [late.id]


async def test_past_the_limits_nothing_is_fetched_and_the_text_is_still_checked(
    review, monkeypatch
):
    monkeypatch.setattr(sys.modules[fetching.__name__], "MAX_BYTES", 1000)  # the bot loads it anew
    monkeypatch.setattr(pictures, "hashes_of", pytest.fail)
    copies = [await post(review, altered(n, 0), text=SPAM) for n in range(3)]
    assert linked(review.card) == [copy.id for copy in copies]


async def test_a_server_has_only_so_many_pictures_fetched_in_a_minute(review):
    hasher = fetching.PictureHasher(review.world.env.bot)
    album = fetching.files_of([], "https://cdn.discordapp.com/attachments/1/2/a.png " * 10)
    admitted = sum(hasher.admit(1, album) for _ in range(1000))
    assert admitted == fetching.PICTURES_A_MINUTE // fetching.PICTURES_A_POST
    assert hasher.admit(2, album)


async def test_a_linked_picture_is_read_within_the_limit_and_no_redirect_is_followed(monkeypatch):
    data = altered(1, 0)
    requested = []

    async def serve(request):
        requested.append(request.match_info["name"])
        if requested[-1] == "moved.png":
            raise web.HTTPFound("/elsewhere.png")
        if requested[-1] == "gone.png":
            raise web.HTTPNotFound
        padding = fetching.MAX_BYTES if requested[-1] == "huge.png" else 0
        return web.Response(body=data + bytes(padding))

    app = web.Application()
    app.router.add_get("/{name}", serve)
    names = ["fine.png", "huge.png", "moved.png", "gone.png"]
    async with TestServer(app) as cdn, discord.Client(intents=discord.Intents.none()) as client:
        monkeypatch.setattr(fetching, "CDN_LINK", re.compile(r"http://[\d.:]+(?P<path>/\S+)"))
        text = " ".join(str(cdn.make_url(f"/{name}")) for name in names)
        files = await fetching.PictureHasher(client).hashed(fetching.files_of([], text))
    assert [file.picture_hashes for file in files] == [pictures.hashes_of(data), (), (), ()]
    assert sorted(requested) == sorted(names)
