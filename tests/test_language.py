import re
import string

import discord
from world import QUESTION, SAME, shown

from s2v_cogs.ui.language import CATALOGS


async def test_language_follows_locale_then_setting_then_script(world, speak):
    world.history(world.general, world.alice, SAME, "reset my password")
    await world.index()

    async def titles():
        answers = [
            await world.slash(world.bob, "similar", text=QUESTION),
            await world.typed(world.bob, f"!similar {QUESTION}"),
            await world.typed(world.bob, "!similar reset my password"),
        ]
        return ["ko" if "비슷한" in answer.embeds[0].title else "en" for answer in answers]

    assert await titles() == ["en", "ko", "en"]
    await world.slash(world.manager, "s2v language", language="ko")
    await world.restart()
    assert await titles() == ["en", "ko", "ko"]
    await world.typed(world.manager, "!s2v 언어 영어")
    speak("ko")
    assert await titles() == ["ko", "en", "en"]
    speak("ja")
    assert await titles() == ["en", "en", "en"]
    await world.typed(world.manager, "!s2v language auto")
    assert await titles() == ["ko", "ko", "en"]


async def test_a_reply_takes_the_language_of_the_message_that_it_is_about(world):
    await world.index()
    message = await world.alice.send(world.general, QUESTION)
    assert "찾지 못했어요" in shown(await world.typed(world.bob, "!similar", reply_to=message))


def test_both_catalogs_have_the_same_sentences_and_blanks():
    def blanks(sentence):
        text = sentence["other"] if isinstance(sentence, dict) else sentence
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    english, korean = CATALOGS["en"], CATALOGS["ko"]
    assert korean.keys() == english.keys() | {"commands"}
    assert korean["permissions"].keys() == english["permissions"].keys()
    assert korean["examples"].keys() == english["examples"].keys()
    for key in english.keys() - {"permissions", "examples"}:
        assert blanks(english[key]) == blanks(korean[key]), key


async def test_every_command_has_a_korean_name_in_both_forms(world):
    bot = world.env.bot

    def untranslated(node):
        fields = [f for f in ("name", "description") if node.get(f) not in (None, "", "s2v")]
        missing = [node[f] for f in fields if "ko" not in node.get(f"{f}_localizations", {})]
        return missing + [name for child in node.get("options", []) for name in untranslated(child)]

    commands = bot.tree.get_commands()
    assert {each.name for each in commands} == {
        "similar",
        "compare",
        "s2v",
        "mydata",
        "Find similar",
        "Mark as answer",
        "Suggest a reply",
        "Report as spam",
    }
    for command in commands:
        payload = await command.get_translated_payload(bot.tree, bot.tree.translator)
        assert not untranslated(payload)

    slash = {
        c.qualified_name for c in bot.tree.walk_commands(type=discord.AppCommandType.chat_input)
    }
    prefixed = {c.qualified_name: c for c in bot.walk_commands() if c.qualified_name != "help"}
    assert prefixed.keys() == slash
    for command in prefixed.values():
        assert command.name == "s2v" or CATALOGS["ko"]["commands"][command.name] in command.aliases


def test_the_korean_has_no_jargon_outside_the_names_of_commands():
    korean = CATALOGS["ko"]
    sentences = [each for each in korean.values() if isinstance(each, str)]
    descriptions = [each for name, each in korean["commands"].items() if " " in name]
    for text in sentences + descriptions:
        assert not re.search("사건|재현|색인|트랜스포머|벡터|인텐트", re.sub("`.*?`", "", text))


async def test_every_korean_command_in_a_sentence_exists(world):
    sentences = [each for each in CATALOGS["ko"].values() if isinstance(each, str)]
    named = re.findall(r"`(?:\{prefix\}|/)(s2v(?: [가-힣]+){1,2})", " ".join(sentences))
    assert len(named) > 15
    for name in named:
        assert len(world.env.bot.get_command(name).qualified_name.split()) == len(name.split())
