"""The prefix forms that are made from the slash commands."""

import pytest
from world import OTHER, QUESTION, SAME, linked, shown


@pytest.mark.parametrize("typed", ["Help Desk", '"help desk"'])
async def test_a_name_may_have_spaces(world, typed):
    category = world.guild.create_category("Help Desk")
    tickets = world.guild.create_text_channel("tickets", category=category)
    world.history(tickets, world.alice, SAME)
    world.history(world.general, world.alice, OTHER)

    await world.typed(world.manager, f"!s2v index on {typed}")
    assert world.stored() == [SAME]
    exempted = await world.typed(world.manager, f"!s2v review exempt {typed}")
    assert f"<#{category.id}>" in shown(exempted)


@pytest.mark.parametrize(
    ("plain", "labelled"),
    [
        ("index off general", "index off channel:general"),
        ("색인 끄기 general", "색인 끄기 채널: general"),
        ("retention 365", "retention days:365"),
        ("review sensitivity high general", "review sensitivity channel:general level:high"),
        ("review allow example.com", "review allow domain:example.com"),
    ],
)
async def test_a_value_may_follow_its_name_as_in_a_slash_command(world, plain, labelled):
    world.history(world.general, world.alice, SAME)
    await world.index()
    with_name = shown(await world.typed(world.manager, f"!s2v {labelled}"))
    assert with_name == shown(await world.typed(world.manager, f"!s2v {plain}"))
    garbled = labelled.replace(":", ";")
    assert with_name != shown(await world.typed(world.manager, f"!s2v {garbled}"))


async def test_a_name_keeps_a_value_from_another_option(world):
    world.history(world.general, world.alice, SAME)
    assert "I found no" in shown(await world.typed(world.manager, "!s2v index on role:general"))
    assert world.stored() == []


async def test_an_edited_answer_may_begin_like_the_name_of_an_option(world):
    await world.typed(world.manager, f"!s2v answers add {QUESTION} | maybe")
    await world.typed(world.manager, "!s2v answers edit 1 Answer: surely")
    assert "Answer: surely" in shown(await world.typed(world.manager, "!s2v answers list"))


@pytest.mark.parametrize("command", ["index", "index on nope", "index off nope", "language nope"])
async def test_only_a_manager_is_told_what_was_mistyped(world, command):
    assert "Manage Server" in shown(await world.typed(world.bob, f"!s2v {command}"))
    assert "Manage Server" not in shown(await world.typed(world.manager, f"!s2v {command}"))


@pytest.mark.parametrize(
    ("word", "language"),
    [("English", "en"), ("영어", "en"), ("Korean", "ko"), ("한국어", "ko"), ("자동", None)],
)
async def test_a_language_may_be_named_in_either_language(world, word, language):
    await world.typed(world.manager, "!s2v language " + ("en" if language == "ko" else "ko"))
    await world.typed(world.manager, f"!s2v language {word}")
    assert world.app.tables.settings.languages.get(world.guild.id) == language


async def test_words_after_forget_do_not_stop_it(world):
    world.history(world.general, world.alice, SAME)
    await world.index()
    await world.typed(world.alice, "!mydata forget me please")
    assert world.stored() == []


@pytest.mark.parametrize("name", ["author", "작성자"])
async def test_filters_may_stand_on_either_side_of_the_text(world, name):
    await world.index()
    by_alice = await world.alice.send(world.general, SAME)
    await world.manager.send(world.general, QUESTION)
    typed = f"!similar {name}: <@{world.alice.id}> {QUESTION} days:3 개수:2"
    assert linked(await world.typed(world.bob, typed)) == [by_alice.id]


async def test_no_settings_command_tells_a_member_that_a_hidden_channel_exists(world):
    world.private_channel("secret", world.staff)
    names = [
        command.qualified_name
        for command in world.env.bot.tree.get_command("s2v").walk_commands()
        if "channel" in [option.name for option in getattr(command, "parameters", [])]
    ]
    assert len(names) >= 9
    for name in names:
        member = world.member(name)
        for_hidden = await world.typed(member, f"!{name} secret")
        for_missing = await world.typed(member, f"!{name} nothing")
        assert for_hidden.content == for_missing.content, name
