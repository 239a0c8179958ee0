"""s2v inside somebody else's bot."""

import logging
import runpy
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import discord
import pytest
import simcord
from discord.ext import commands
from help_desk import ANSWER
from world import OTHER, QUESTION, SAME, World, linked, shown

HostBot = runpy.run_path(str(Path(__file__).parent.parent / "examples/host_bot.py"))["HostBot"]


@pytest.fixture(autouse=True)
def _config_in_environment(_own_environment, config_file, monkeypatch):
    monkeypatch.setenv("S2V_CONFIG", str(config_file))


@pytest.fixture
def simcord_bot():
    return HostBot()


def database_threads():
    for thread in threading.enumerate():
        if "_connection_worker" in thread.name:
            thread.join(0.5)  # a closed connection's thread takes a moment to end
    return [thread for thread in threading.enumerate() if "_connection_worker" in thread.name]


def footprint(bot):
    return (
        list(logging.root.handlers),
        logging.root.level,
        bot.intents.value,
        bot.tree.translator,
        bot.tree.on_error,
        bot.on_command_error,
        list(bot.extra_events.get("on_command_error", [])),
    )


async def test_it_uses_the_hosts_prefix_and_reloads_cleanly(world):
    await world.typed(world.manager, "?s2v index on")
    await world.env.bot.reload_extension("s2v_cogs")
    await world.env.settle()
    message = await world.alice.send(world.general, SAME)
    before = len(world.general.history())
    assert linked(await world.typed(world.bob, f"?similar {QUESTION}")) == [message.id]
    assert len(world.general.history()) == before + 2
    menu = await world.bob.context_menu(world.general, "Find similar", message)
    assert shown(menu.response) == "Nothing similar found."
    assert world.stored() == [SAME]


async def test_it_leaves_the_host_alone_and_unloads_without_a_trace():
    bot = commands.Bot("?", intents=discord.Intents.all(), help_command=None)
    async with simcord.run(bot) as env:
        before = footprint(bot)
        await bot.load_extension("s2v_cogs")
        assert footprint(bot) == before
        assert not [request for request in env.http_requests if "commands" in request.path]
        assert len(database_threads()) == 2
        await bot.unload_extension("s2v_cogs")
        assert not (bot.cogs or bot.commands or bot.tree.get_commands() or database_threads())
        assert [event for event, found in bot.extra_events.items() if found] == ["on_command_error"]


async def test_a_failure_to_load_leaves_nothing_open():
    class SameName(commands.Cog, name="s2v upkeep"):
        pass

    bot = commands.Bot("?", intents=discord.Intents.all(), help_command=None)
    async with simcord.run(bot):
        await bot.add_cog(SameName())
        with pytest.raises(commands.ExtensionFailed, match="s2v upkeep"):
            await bot.load_extension("s2v_cogs")
        assert list(bot.cogs) == ["s2v upkeep"]
        assert not (bot.commands or bot.tree.get_commands() or database_threads())


async def test_it_leaves_the_hosts_help_alone(world):
    assert isinstance(world.env.bot.help_command, commands.DefaultHelpCommand)
    assert world.env.bot.get_command("도움말") is None
    assert "similar" in shown(await world.typed(world.bob, "?help"))
    assert "`?similar how do I" in shown(await world.typed(world.bob, "?s2v help"))


async def test_the_example_answers_a_question_where_it_was_asked(desk):
    world = desk.world
    await desk.exchange()
    assert ANSWER in shown(await world.typed(world.bob, f"?faq {SAME}"))
    assert "No answer" in shown(await world.typed(world.bob, f"?faq {OTHER}"))


async def test_the_example_finds_for_one_member_what_only_they_may_read(world):
    secret = world.private_channel("secret", world.staff)
    (message,) = world.history(secret, world.manager, SAME)
    await world.index(channel=secret)
    assert str(message.id) in shown(await world.slash(world.manager, "links", text=QUESTION))
    assert shown(await world.slash(world.bob, "links", text=QUESTION)) == "Nothing found."


async def test_the_example_keeps_its_own_compare_and_encodes_with_s2v(world):
    assert shown(await world.typed(world.bob, "?compare printer printer")) == "100% alike"
    assert "유사도" in shown(await world.typed(world.bob, "?비교 프린터 | 프린터"))


async def test_the_example_logs_cases_and_suggestions(desk, review, caplog):
    caplog.set_level(logging.INFO)
    await desk.exchange()
    suggestion = await desk.ask()
    await review.raid()
    assert f"/{review.log.id}/{review.card.id}" in caplog.text
    assert f"/{desk.help.id}/{suggestion.id}" in caplog.text


async def test_it_can_be_loaded_before_the_host_logs_in(config_file):
    bot = commands.Bot("!", intents=discord.Intents.all())
    await bot.load_extension("s2v_cogs")
    async with simcord.run(bot) as env:
        world = World(env, config_file)
        (message,) = world.history(world.general, world.alice, SAME)
        await world.typed(world.manager, "!s2v index on")
        assert await world.search_publicly(world.bob) == [message.id]
        await bot.unload_extension("s2v_cogs")


def test_it_loads_in_a_host_that_has_its_own_bot_and_cogs(tmp_path):
    (tmp_path / "cogs").mkdir()
    (tmp_path / "cogs" / "similar.py").write_text("async def setup(bot): print('own cog')")
    host = """
        import asyncio, discord
        from discord.ext import commands

        async def main():
            async with commands.Bot("!", intents=discord.Intents.default()) as bot:
                await bot.load_extension("cogs.similar")
                await bot.load_extension("s2v_cogs")
                print(sorted(command.name for command in bot.commands))

        asyncio.run(main())
    """
    (tmp_path / "bot.py").write_text(textwrap.dedent(host))
    output = subprocess.check_output([sys.executable, "bot.py"], cwd=tmp_path, text=True)
    assert output.splitlines() == ["own cog", "['compare', 'help', 'mydata', 's2v', 'similar']"]


async def test_under_another_application_it_unloads_itself(app, caplog):
    await app.close()
    bot = commands.Bot("!", intents=discord.Intents.all())
    await bot.load_extension("s2v_cogs")
    async with simcord.run(bot):
        assert not bot.extensions
    assert "belongs to Discord application 1," in caplog.text


async def test_without_the_content_intent_it_says_so_and_erases_nothing(world):
    message = await world.alice.send(world.general, SAME)
    await world.index()

    class WithoutIntent(commands.Bot):
        async def setup_hook(self):
            await self.load_extension("s2v_cogs")
            await self.tree.sync()

    await world.env.restart_bot(WithoutIntent("?", intents=discord.Intents.default()))
    await world.alice.edit(message, f"{SAME}!")
    assert "Message Content intent" in shown(await world.slash(world.manager, "s2v status"))
    assert "Message Content intent" in shown(await world.index())
    assert await world.search(world.bob) == []
    assert world.stored() == [SAME]
