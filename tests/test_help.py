"""`/s2v help`, `!help` and `!도움말`, and who sees which slash commands."""

import re

import discord
import pytest
from reviewing import MODERATE
from world import shown

from s2v_cogs.ui.language import CATALOGS


@pytest.fixture
def moderator(world):
    return world.member("mod", world.guild.create_role("mods", permissions=MODERATE))


def examples_in(text):
    return re.findall(r"(?m)^`([!/].*?)` · ", text)


async def all_examples(world, member, asked_with):
    """Follow each topic that the overview names."""
    overview = shown(await world.typed(member, asked_with))
    topics = re.findall("`(.*?)`", overview.rpartition(": ")[2])
    examples = set()
    for topic in topics:
        examples.update(examples_in(shown(await world.typed(member, f"{asked_with} {topic}"))))
    await world.env.advance_time(61)  # for the cooldown
    return examples


async def test_each_reader_is_shown_what_they_may_use(world, moderator):
    for_member, for_moderator, for_manager = [
        shown(await world.slash(member, "s2v help"))
        for member in (world.bob, moderator, world.manager)
    ]
    assert "`/similar text:how do I reset my password`" in for_member
    assert "**Report as spam**" in for_member
    assert "review" not in for_member
    assert "/s2v review queue" in for_moderator
    assert "setup" not in for_moderator
    assert "/s2v setup" in for_manager
    assert "`review`" in for_manager  # its last line, so it is one message
    assert "no command" in shown(await world.slash(world.bob, "s2v help", command="review"))


async def test_a_moderator_can_use_their_slash_commands_and_no_others(review):
    world = review.world
    assert world.env.bot.tree.get_command("s2v").default_permissions is None
    assert "No case" in shown(await world.slash(review.mod, "s2v review queue"))
    assert "Manage Server" in shown(await world.slash(review.mod, "s2v review off"))
    assert "You need" in shown(await world.slash(world.bob, "s2v review queue"))


async def test_help_is_in_the_readers_language(world, speak):
    await world.slash(world.manager, "s2v language", language="en")
    assert "`!similar how do I" in shown(await world.typed(world.bob, "!help"))
    for typed in ("!도움말", "!s2v 도움말"):
        assert "`!유사 비번 까먹었는데" in shown(await world.typed(world.bob, typed))
    speak("ko")
    in_korean = shown(await world.slash(world.manager, "s2v help"))
    assert "`/유사 내용:비번 까먹었는데" in in_korean
    assert "**스팸 신고**" in in_korean
    assert set(re.findall(r"[A-Za-z]\w+", in_korean)) == {"s2v"}


async def test_one_command_is_explained_with_its_options(world):
    in_english = shown(await world.typed(world.bob, "!help !similar"))
    assert "[channel:#name]" in in_english
    assert "`author` · Only by this member" in in_english
    in_korean = shown(await world.typed(world.bob, "!도움말 검색"))
    assert "[채널:#이름]" in in_korean
    assert "`작성자` · 이 멤버가 쓴 것만" in in_korean


async def test_help_works_in_a_direct_message(world):
    await world.bob.send_dm("!help")
    sent = [each.json for each in world.env.http_requests if each.path.endswith("/messages")]
    assert "!mydata forget" in sent[-1]["content"]


@pytest.mark.parametrize(("language", "asked_with"), [("en", "!help"), ("ko", "!도움말")])
async def test_every_example_runs_for_exactly_those_who_are_shown_it(
    world, moderator, language, asked_with
):
    for name in ("help", "mod-log", "질문", "운영진"):
        world.guild.create_text_channel(name)
    world.guild.create_role("운영진")
    await world.slash(world.manager, "s2v language", language=language)
    catalog = CATALOGS[language]
    denials = (catalog["managers_only"], catalog["moderators_only"])
    mistyped = catalog["usage"].splitlines()[0]

    examples = await all_examples(world, world.manager, asked_with)
    leaves = [each for each in world.env.bot.walk_commands() if not hasattr(each, "commands")]
    assert len(examples) == len(leaves) - 2  # but for the two forms of help itself
    for member in (world.bob, moderator, world.manager):
        offered = await all_examples(world, member, asked_with)
        for number, example in enumerate(sorted(examples)):
            if number % 25 == 24:
                await world.env.advance_time(61)
            files = [("faq.csv", b"question,answer\nwhen?,now")]
            answer = shown(await world.typed(member, example, attachments=files))
            assert (answer not in denials) == (example in offered), example
            assert mistyped not in answer, example
        await world.env.advance_time(61)


async def test_the_commands_stay_within_discords_size_limit(world):
    def size(node):
        texts = [str(node.get(field, "")) for field in ("name", "description", "value")]
        children = node.get("options", []) + node.get("choices", [])
        return len("".join(texts)) + sum(map(size, children))

    tree = world.env.bot.tree
    for command in tree.get_commands(type=discord.AppCommandType.chat_input):
        assert size(command.to_dict(tree)) < 8000
