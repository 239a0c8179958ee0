import pytest
from world import OTHER, QUESTION, SAME, shown


async def test_nothing_is_stored_until_a_manager_turns_it_on(world):
    await world.alice.send(world.general, SAME)
    assert world.stored() == []


@pytest.mark.parametrize("command", ["index on", "index off", "status", "language ko", ""])
async def test_prefix_commands_need_manage_server(world, command):
    world.history(world.general, world.alice, SAME)
    assert "Manage Server" in shown(await world.typed(world.bob, f"!s2v {command}"))
    assert world.stored() == []


async def test_on_takes_what_everyone_can_read_and_says_what_it_left_out(world):
    private = world.private_channel("private", world.staff)
    unreadable = world.guild.create_text_channel("unreadable")
    world.overwrite(unreadable, world.backend.bot_user, read_message_history=False)
    voice, forum = world.guild.create_voice_channel("voice"), world.guild.create_forum_channel("qa")
    archived = world.thread(world.general, "old", world.alice)
    places = {
        "general": world.general,
        "voice": voice,
        "thread": world.thread(world.general, "open", world.alice),
        "archived": archived,
        "private": private,
        "unreadable": unreadable,
        "private thread": world.thread(world.general, "closed", world.alice, private=True),
    }
    for text, place in places.items():
        world.history(place, world.alice, text)
    world.archive_thread(archived)
    world.archive_thread(world.forum_post(forum, "title", world.alice, "body"))

    included, *left_out, _, progress = shown(await world.index()).splitlines()
    assert world.stored() == ["archived", "body", "general", "thread", "title", "voice"]
    assert included == f"**Included:** {world.general.mention} {voice.mention} {forum.mention}"
    assert left_out[0].endswith(f"add them): {private.mention}")
    assert left_out[1] == f"**Left out** until I have Read Message History: {unreadable.mention}"
    assert progress == "History is read: 5 messages are searchable."


async def test_future_public_channels_and_threads_come_in_and_private_ones_do_not(world):
    await world.index()
    public, private = (
        world.guild.create_text_channel("new"),
        world.private_channel("x", world.alice),
    )
    await world.alice.send(public, "public")
    await world.alice.send(world.thread(public, "t", world.alice), "thread")
    await world.alice.send(world.thread(public, "t", world.alice, private=True), "closed")
    await world.alice.send(private, "private")
    assert world.stored() == ["public", "thread"]


async def test_a_category_brings_its_channels_present_and_future(world):
    category = world.guild.create_category("Staff")
    world.history(world.private_channel("a", world.staff, category=category), world.alice, "old")
    world.history(world.general, world.alice, "outside")
    await world.typed(world.manager, f"!s2v index on {category.id}")
    await world.alice.send(world.guild.create_text_channel("b", category=category), "new")
    assert world.stored() == ["new", "old"]


@pytest.mark.parametrize(
    ("typed", "sentence"), [("genral", "no channel"), ("staff", "More than one"), ("<#5>", "can't")]
)
async def test_a_target_that_is_not_clear_turns_nothing_on(world, typed, sentence):
    world.guild.create_category("Staff")
    world.history(world.general, world.alice, SAME)
    assert sentence in shown(await world.typed(world.manager, f"!s2v index on {typed}"))
    assert world.stored() == []


async def test_off_erases_only_after_the_asker_confirms(world):
    world.history(world.general, world.alice, SAME, OTHER)
    await world.typed(world.manager, f"!s2v 색인 켜기 {world.general.mention}")
    question = await world.typed(world.manager, "!s2v index off")
    assert "**2**" in shown(question)
    assert (
        "Only the member" in (await world.bob.click(question, label="Erase")).followups[0].content
    )
    await world.manager.click(question, label="Cancel")
    assert len(world.stored()) == 2

    question = await world.typed(world.manager, "!s2v index off")
    await world.env.advance_time(121)
    assert shown(world.now(question)) == "Cancelled. Nothing was erased."

    assert "2 messages were erased" in shown(await world.turn_off())
    await world.alice.send(world.general, QUESTION)
    assert world.stored() == []


async def test_a_manager_who_lost_the_permission_cannot_confirm(world):
    world.history(world.general, world.alice, SAME)
    await world.index()
    question = await world.slash(world.manager, "s2v index off")
    world.backend.edit_member(world.guild.id, world.manager.id, {"role_ids": []})
    await world.manager.click(question, label="Erase")
    assert world.stored() == [SAME]


async def test_a_channel_turned_off_stays_off_until_it_is_named(world):
    other = world.guild.create_text_channel("other")
    closed = world.thread(other, "closed", world.alice, private=True)
    world.history(world.general, world.alice, "kept")
    for place in (other, closed, world.thread(other, "open", world.alice)):
        world.history(place, world.alice, "erased")
    await world.index()
    await world.index(channel=closed)
    assert "3 messages" in shown(await world.turn_off(channel=other))
    await world.alice.send(closed, "new")
    assert f"to turn them on): {other.mention}" in shown(await world.index())
    await world.restart()
    assert world.stored() == ["kept"]
    await world.index(channel=other)
    assert world.stored() == ["erased", "erased", "kept"]


async def test_turning_a_role_off_spares_what_another_rule_covers(world):
    world.history(world.private_channel("private", world.staff), world.alice, "private")
    world.history(world.general, world.alice, "public")
    await world.index()
    await world.index(role=world.staff)
    assert world.stored() == ["private", "public"]
    await world.turn_off(role=world.staff)
    assert world.stored() == ["public"]


async def test_a_channel_that_goes_private_is_paused_and_catches_up_later(world):
    other = world.guild.create_text_channel("other")
    (before,) = world.history(other, world.alice, SAME)
    await world.index()
    for reader in (world.backend.bot_user, world.staff):
        world.overwrite(other, reader, view_channel=True)
    world.overwrite(other, world.everyone, view_channel=False)
    await world.manager.send(other, OTHER)
    assert world.stored() == [SAME]
    assert "paused" in shown(await world.slash(world.manager, "s2v status"))
    assert await world.search(world.bob) == []
    assert await world.search(world.manager) == [before.id]
    world.backend.delete_overwrite(other.id, world.guild.id)
    await world.env.settle()
    assert world.stored() == [SAME, OTHER]


async def test_status_gives_counts_states_and_missing_permissions(world):
    blind, mute = world.guild.create_text_channel("a"), world.guild.create_text_channel("b")
    world.history(world.general, world.alice, SAME)
    world.history(world.thread(world.general, "t", world.alice), world.alice, OTHER)
    world.overwrite(blind, world.backend.bot_user, read_message_history=False)
    world.overwrite(mute, world.backend.bot_user, embed_links=False)
    await world.index()
    assert shown(await world.slash(world.manager, "s2v status")).splitlines()[:-1] == [
        f"{world.general.mention} · 2 messages · up to date",
        f"{blind.mention} · 0 messages · ⚠️ I need Read Message History",
        f"{mute.mention} · 0 messages · up to date · ⚠️ I need Embed Links to answer there",
    ]


async def test_a_server_of_many_channels_fits_discords_limits(world):
    made = [world.guild.create_text_channel(f"c{n}") for n in range(120)]
    assert "and 109 more" in shown(await world.index())
    result = await world.manager.slash(world.general, "s2v status")
    text = "".join(part.content for part in (result.response, *result.followups))
    assert all(channel.mention in text for channel in made)
    assert all(part.ephemeral for part in result.followups)
