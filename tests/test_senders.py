"""Announcements, polls, links and files are stored, and bots' chatter is not."""

from datetime import timedelta

import pytest
from simcord.backend import serializers
from simcord.backend.models import Poll, PollAnswer
from world import everything, linked, on_history, query, shown

from s2v.records.answer import Trust

pytestmark = pytest.mark.both_stores

EMBED = {
    "type": "rich",
    "title": "Pool closed",
    "description": "The filters are being replaced.",
    "fields": [{"name": "Reopens", "value": "the ninth of March"}],
}
CROSSPOSTED = 1 << 1
SOURCE_DELETED = 1 << 3


@pytest.fixture
def robot(world):
    return world.guild.add_member(world.env.create_user("robot", bot=True))


@pytest.fixture
def app_hook(world, monkeypatch):
    """A webhook that an application owns, which simcord doesn't have."""
    hook = world.guild.create_webhook(world.general, "bridge")
    payload_of = serializers.message_payload

    def with_application(backend, message, *arguments, **options):
        payload = payload_of(backend, message, *arguments, **options)
        return payload | {"application_id": "77"} if message.webhook_id == hook.id else payload

    monkeypatch.setattr(serializers, "message_payload", with_application)
    return hook


def post(world, author_id, text="", *, where=None, live=True, fields=(), **extra):
    message = world.backend.prepare_message((where or world.general).id, author_id, text, **extra)
    for name, value in dict(fields).items():
        setattr(message, name, value)
    return world.backend.commit_message(message, broadcast=live)


async def change(world, message, **fields):
    for name, value in fields.items():
        setattr(message, name, value)
    payload = serializers.message_payload(world.backend, message)
    world.backend.emit("MESSAGE_UPDATE", payload | {"guild_id": str(world.guild.id)})
    await world.env.settle()


@pytest.mark.parametrize("live", [True, False])
async def test_a_webhooks_embed_is_found_and_follows_its_edits(world, config, live):
    hook = world.guild.create_webhook(world.general, "News")
    if live:
        await world.index()
    notice = post(world, hook.id, webhook_id=hook.id, embeds=[EMBED], live=live)
    await world.index()
    posted = await world.typed(world.bob, "!similar reopens march")
    assert linked(posted) == [notice.id]
    assert "News" in shown(posted)

    await change(world, notice, embeds=[{"type": "rich", "title": "Pool open as usual"}])
    assert "ninth" not in shown(world.now(posted)) + everything(config)
    assert await world.search(world.bob, "pool") == [notice.id]

    notice.embeds = [{"type": "rich", "title": "Sauna closed"}]
    await world.restart()
    assert await world.search(world.bob, "pool") == []


async def test_a_followed_channels_post_goes_when_its_original_does(world, app_hook):
    await world.index()
    fields = {"flags": CROSSPOSTED}
    notice = post(world, app_hook.id, "Pool closed", webhook_id=app_hook.id, fields=fields)
    assert await world.search(world.bob, "pool") == [notice.id]
    await change(
        world, notice, flags=CROSSPOSTED | SOURCE_DELETED, content="[Original Message Deleted]"
    )
    assert world.stored() == []


async def test_a_bots_message_is_stored_while_pinned_or_in_a_read_only_channel(world, robot):
    rules = world.guild.create_text_channel("rules")
    world.overwrite(rules, world.everyone, send_messages=False)
    world.overwrite(rules, world.staff, send_messages=True)
    members_only = world.private_channel("lounge", world.guild.create_role("regular"), world.staff)
    ticket = world.private_channel("ticket", world.alice)
    world.overwrite(ticket, world.staff, view_channel=True, send_messages=False)
    for channel in (world.general, rules, members_only, ticket):
        await world.index(channel=channel)

    for channel in (rules, members_only, ticket):
        post(world, robot.id, f"posted in {channel.name}", where=channel)
    chatter = post(world, robot.id, "posted in general")
    await world.env.settle()
    assert world.stored() == ["posted in rules"]
    await change(world, chatter, pinned=True)
    assert world.stored() == ["posted in general", "posted in rules"]
    await change(world, chatter, pinned=False)
    assert world.stored() == ["posted in rules"]


async def test_bots_and_apps_are_stored_only_where_a_manager_turns_them_on(world, robot, app_hook):
    post(world, robot.id, "you reached level five", live=False)
    post(
        world, app_hook.id, "said through a bridge", webhook_id=app_hook.id, fields={"pinned": True}
    )
    await world.alice.send(world.general, "said by a member")
    await world.index()
    assert world.stored() == ["said by a member"]
    assert "apps' webhooks" in shown(await world.slash(world.manager, "s2v status"))

    await world.slash(world.manager, "s2v bots on", channel=world.general)
    await robot.send(world.general, "you reached level six")
    await world.typed(world.bob, "!similar level")
    await world.restart()
    assert len(world.stored()) == 4
    status = shown(await world.slash(world.manager, "s2v status"))
    assert f"Bots and apps are stored in {world.general.mention}" in status

    question = await world.slash(world.manager, "s2v bots off")
    assert "**3**" in shown(question)
    await world.manager.click(question, label="Erase")
    await robot.send(world.general, "you reached level seven")
    assert world.stored() == ["said by a member"]


async def test_turning_bots_on_while_history_is_being_read_misses_none(world, robot):
    world.history(world.general, robot, *(f"level {n}" for n in range(250)))
    backfill = world.env.bot.get_cog("s2v upkeep").backfill
    guild = world.env.bot.get_guild(world.guild.id)

    def turn_on():
        world.app.tables.settings.bot_channels[guild.id] = {world.general.id}
        backfill.reread(guild, [world.general.id])

    on_history.extend([lambda: None, turn_on])
    await world.index()
    assert len(world.stored()) == 250


async def test_polls_links_and_file_names_are_found_and_exported(world, config):
    await world.index()
    expiry = (world.env.now() + timedelta(days=1)).isoformat()
    poll = Poll("Where shall we eat?", [PollAnswer(1, "Ramen"), PollAnswer(2, "Tacos")], expiry)
    polled = post(world, world.alice.id, poll=poll)
    link = await world.bob.send(world.general, "https://wiki.example.org/parking")
    names = [
        "image.png",
        "Screenshot 2025-03-01 at 9.41.07 AM.png",
        "budget_2025.xlsx",
        "SPOILER_ending.txt",
    ]
    files = world.backend.store_attachments(world.general.id, [(name, b"x") for name in names])
    filed = post(world, world.manager.id, attachments=files)

    assert await world.search(world.bob, "tacos") == [polled.id]
    assert await world.search(world.bob, "example.org") == [link.id]
    reply = await world.slash(world.bob, "similar", text="budget")
    assert linked(reply) == [filed.id]
    assert "ending" not in shown(reply)
    assert await world.search(world.bob, "screenshot") == []

    for member in (world.alice, world.bob, world.manager):
        await world.slash(member, "mydata forget")
    assert query(config, "SELECT count(*) FROM texts") == [(0,)]


async def test_two_messages_that_differ_only_in_their_link_are_two_results(world):
    await world.index()
    await world.alice.send(world.general, "the slides are here https://files.example/monday")
    second = await world.bob.send(world.general, "the slides are here https://files.example/friday")
    assert (await world.search(world.bob, "slides friday"))[0] == second.id
    assert len(await world.search(world.bob, "slides")) == 2


async def test_an_announcement_is_no_question_and_a_gif_is_no_answer(desk, config):
    world = desk.world
    hook = world.guild.create_webhook(desk.help, "News")
    notice = await hook.send("비밀번호를 잊어버리면 어떻게 재설정하나요?")
    await world.bob.send(desk.help, "설정에서 바꾸세요", reply_to=notice)
    await desk.exchange(answer="https://tenor.com/view/shrug-1")
    assert query(config, "SELECT trust FROM questions") == [(Trust.ANNOUNCED,)]
    assert [each.id for each in desk.suggestions()] == [notice.id]


async def test_a_file_named_by_a_number_is_found(world):
    await world.index()
    files = world.backend.store_attachments(world.general.id, [("48213.pdf", b"x")])
    filed = post(world, world.alice.id, attachments=files)
    assert await world.search(world.bob, "48213.pdf") == [filed.id]
