"""The config's `features_off`."""

import pytest
from help_desk import ANSWER
from reviewing import SPAM
from world import QUESTION, SAME, everything, shown

BROUGHT_BY = {
    "search": {"similar", "Find similar", "s2v slang"},
    "compare": {"compare"},
    "review": {"s2v review", "Report as spam"},
    "suggestions": {
        "s2v suggest",
        "s2v answers",
        "s2v report",
        "Mark as answer",
        "Suggest a reply",
    },
}


async def switch_off(world, *features):
    world.config_file.write_text(f'model = "light"\nfeatures_off = {list(features)}\n')
    await world.restart()


def names_in(bot):
    """Return the commands and menus, and what is directly under `s2v`, in either form."""
    slash = [*bot.tree.get_commands(), *bot.tree.get_command("s2v").commands]
    prefixed = [*bot.commands, *bot.get_command("s2v").commands]
    return {command.qualified_name for command in slash + prefixed}


@pytest.mark.parametrize("feature", BROUGHT_BY)
async def test_a_feature_takes_its_own_commands_and_menus_with_it(world, feature):
    before = names_in(world.env.bot)
    await switch_off(world, feature)
    assert before - names_in(world.env.bot) == BROUGHT_BY[feature]
    offered = shown(await world.slash(world.manager, "s2v help"))
    for name in BROUGHT_BY[feature]:
        assert f"/{name}" not in offered
        assert f"**{name}**" not in offered


async def test_a_servers_settings_rest_while_a_feature_is_off(desk, review):
    world = desk.world
    await desk.exchange()
    await switch_off(world, "review", "suggestions")
    await review.raid()
    assert review.cards == []
    assert await desk.ask() is None
    assert "cases go" not in await review.status()
    guide = shown(await world.slash(world.manager, "s2v setup"))
    assert "2. The language" in guide
    assert "spam" not in guide

    await switch_off(world)
    assert ANSWER in shown(await desk.ask())
    assert "cases go" in await review.status()


async def test_with_everything_off_what_was_stored_is_still_erased(desk, review, config):
    world = desk.world
    _, answered = await desk.exchange()
    suggestion = await desk.ask()
    results = await world.typed(world.bob, f"!similar {SAME}")
    raiders = [review.raider() for _ in range(3)]
    await review.raid(authors=raiders)
    assert "Free nitro" in shown(review.card)
    await switch_off(world, *BROUGHT_BY)

    assert "switched that feature off" in shown(await review.click("Not spam"))
    clicked = await desk.asker.click(suggestion, label="해결됐어요")
    assert "switched that feature off" in shown(clicked.response)

    await world.bob.delete(answered)
    for member in [world.alice, *raiders]:
        await world.slash(member, "mydata forget")
    assert desk.suggestions() == []
    assert QUESTION not in shown(world.now(results))
    assert "Free nitro" not in shown(review.card)
    for text in (ANSWER, QUESTION, SPAM):
        assert text not in everything(config)


async def test_an_old_more_button_says_that_search_is_off(world):
    await world.index()
    for text in (QUESTION, SAME):
        await world.alice.send(world.general, text)
    results = await world.typed(world.bob, f"!similar {SAME} count:1")
    await switch_off(world, "search")
    clicked = await world.bob.click(results, label="더 보기")
    assert "switched that feature off" in shown(clicked.response)


async def test_a_host_can_still_search_without_the_search_commands(world):
    await switch_off(world, *BROUGHT_BY)
    await world.index()
    message = await world.alice.send(world.general, SAME)
    bot = world.env.bot
    (match,) = await bot.get_cog("S2V").search(QUESTION, shown_in=bot.get_channel(world.general.id))
    assert match.message_id == message.id
