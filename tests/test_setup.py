"""`/s2v setup`, and what happens before it."""

from urllib.parse import parse_qs, urlsplit

import discord
import pytest
from reviewing import components, labels
from world import OTHER, SAME, everything, shown

from s2v_cogs.settings.invite import PERMISSIONS


class Guide:
    """A manager's open guide."""

    def __init__(self, world, message):
        self.world, self.message = world, message

    async def click(self, label):
        return self._after(await self.world.manager.click(self.message, label=label))

    async def choose(self, menu, *values):
        custom_id = f"s2v:setup:{menu}"
        return self._after(
            await self.world.manager.select(self.message, values, custom_id=custom_id)
        )

    def _after(self, result):
        self.followups = result.followups
        return shown(self.message)

    def chosen(self, menu):
        (item,) = [i for i in components(self.message) if i.get("custom_id") == f"s2v:setup:{menu}"]
        return [int(value["id"]) for value in item.get("default_values", [])]


async def open_guide(world):
    return Guide(world, await world.slash(world.manager, "s2v setup"))


@pytest.fixture
async def guide(world):
    return await open_guide(world)


def give_the_bot(world, permissions):
    (role,) = [
        each for each in world.backend.get_guild(world.guild.id).roles.values() if each.managed
    ]
    world.backend.edit_role(world.guild.id, role.id, {"permissions": permissions.value})


async def test_joining_a_server_and_opening_the_guide_store_and_post_nothing(world, config):
    await world.alice.send(world.general, SAME)
    await world.env.advance_time(3700)
    await open_guide(world)
    assert world.requests("POST", r"/channels/\d+/messages") == 0
    assert world.requests("GET", r"/channels/\d+/messages") == 0
    assert str(world.guild.id) not in everything(config)


async def test_one_message_sets_everything_up(world, guide):
    help = world.guild.create_text_channel("help")
    log = world.private_channel("log", world.staff)
    world.history(world.general, world.alice, SAME)
    await world.env.settle()

    indexed = await guide.click("Store every public channel")
    assert "✅ Every public channel" in indexed
    assert "1 message is searchable" in indexed
    await guide.choose("suggest", help)
    await guide.choose("review", log)
    text = await guide.click("Change language")

    assert text.count("✅") == 4
    assert "✅ Korean" in text
    assert guide.followups == []
    assert (guide.chosen("suggest"), guide.chosen("review")) == ([help.id], [log.id])
    assert world.stored() == [SAME]
    status = shown(await world.slash(world.manager, "s2v status"))
    assert f"cases go to {log.mention}" in status
    assert f"earlier answers in {help.mention}" in status
    assert world.app.tables.settings.languages[world.guild.id] == "ko"


async def test_a_channel_or_a_role_can_be_chosen_instead(world, guide):
    role = world.guild.create_role("member")
    gated = world.private_channel("gated", role)
    world.history(gated, world.alice, SAME)
    world.history(world.general, world.alice, OTHER)
    await world.env.settle()
    assert f"✅ {world.general.mention}" in await guide.choose("channel", world.general)
    assert world.stored() == [OTHER]
    assert f"✅ <@&{role.id}>" in await guide.choose("role", role)
    assert world.stored() == sorted([SAME, OTHER])


async def test_deselecting_turns_off_only_what_was_deselected(desk, review):
    world = desk.world
    approved = world.guild.create_text_channel("approved")
    hidden = world.private_channel("hidden")
    await world.slash(world.manager, "s2v suggest on", channel=approved, review=review.log)
    await world.typed(world.manager, f"!s2v suggest on {hidden.mention}")
    guide = await open_guide(world)
    assert str(hidden.id) not in shown(guide.message)
    assert guide.chosen("suggest") == [desk.help.id, approved.id]

    await guide.choose("suggest", approved, world.general)
    await guide.choose("review")
    settings = world.app.tables.settings
    help_channels = settings.help_channels[world.guild.id]
    assert set(help_channels) == {approved.id, hidden.id, world.general.id}
    assert help_channels[approved.id].staff_channel_id == review.log.id
    assert world.guild.id not in settings.logs


async def test_the_commands_refusals_and_warnings_appear_under_their_step(world, guide):
    closed = world.guild.create_text_channel("closed")
    world.overwrite(closed, world.backend.bot_user, send_messages=False)
    await world.env.settle()
    assert "⚠️ I need Send Messages, Embed Links to post cases" in await guide.choose(
        "review", closed
    )
    assert guide.chosen("review") == []
    assert "everyone will see the cases" in await guide.choose("review", world.general)
    assert "⚠️ I need Send Messages, Embed Links in" in await guide.choose(
        "suggest", closed, world.general
    )
    assert guide.chosen("suggest") == [world.general.id]


async def test_the_link_asks_for_what_is_missing_and_keeps_what_the_bot_has(world):
    present = PERMISSIONS | discord.Permissions(manage_roles=True)
    give_the_bot(world, present)
    guide = await open_guide(world)
    assert "Grant permissions" not in labels(guide.message)

    assert "I lack Manage Messages, Timeout Members" in await guide.choose("review", world.general)
    (url,) = [item["url"] for item in components(guide.message) if "url" in item]
    asked = parse_qs(urlsplit(url).query)
    wanted = present | discord.Permissions(manage_messages=True, moderate_members=True)
    assert asked["permissions"] == [str(wanted.value)]
    assert asked["guild_id"] == [str(world.guild.id)]

    give_the_bot(world, wanted)
    await world.env.settle()
    assert "⚠️" not in await guide.click("Refresh")
    assert "Grant permissions" not in labels(guide.message)


async def test_each_click_needs_manage_server_again(world, guide, config):
    assert "Manage Server" in shown(await world.slash(world.bob, "s2v setup"))
    world.backend.remove_member_role(world.guild.id, world.manager.id, world.staff.id)
    await world.env.settle()
    for label in labels(guide.message):
        await guide.click(label)
        assert "Manage Server" in shown(*guide.followups)
    for menu in ("channel", "role", "suggest", "review"):
        await guide.choose(menu, world.staff if menu == "role" else world.general)
        assert "Manage Server" in shown(*guide.followups)
    assert str(world.guild.id) not in everything(config)


async def test_the_prefix_form_opens_it_privately_for_a_manager(world):
    button = await world.typed(world.manager, "!s2v 설정")
    assert "Manage Server" in shown((await world.bob.click(button, label="설정 열기")).response)
    opened = (await world.manager.click(button, label="설정 열기")).response
    assert opened.ephemeral
    assert "✅ Every" in await Guide(world, opened).click("Store every public channel")


async def test_an_idle_guide_closes_and_says_how_to_open_it_again(world, guide):
    await guide.click("Change language")
    await world.env.advance_time(14 * 60 + 5)
    assert "/s2v setup" in shown(guide.message)
    assert not guide.message.components


async def test_many_channels_still_fit_in_the_message(world, guide):
    channels = [world.guild.create_text_channel(f"help{number}") for number in range(25)]
    for number in range(15):
        world.private_channel(f"private{number}", world.staff)
    await world.env.settle()
    await guide.click("Store every public channel")
    await guide.choose("review", world.general)
    assert "and 17 more" in await guide.choose("suggest", *channels)
    assert len(guide.chosen("suggest")) == 25
