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
from world import QUESTION, SAME, World, linked, shown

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


async def test_a_host_with_no_room_for_a_message_menu_can_load_it():
    async def callback(interaction: discord.Interaction, message: discord.Message):
        pass

    bot = commands.Bot("?", intents=discord.Intents.all())
    own = [discord.app_commands.ContextMenu(name=name, callback=callback) for name in "abcde"]
    for menu in own:
        bot.tree.add_command(menu)
    async with simcord.run(bot):
        await bot.load_extension("s2v_cogs")
        assert bot.tree.get_command("similar")
        await bot.unload_extension("s2v_cogs")
        assert bot.tree.get_commands() == own


async def test_a_host_keeps_its_own_compare_command():
    bot = commands.Bot("?", intents=discord.Intents.all())

    @bot.command()
    async def compare(ctx):
        await ctx.send("the host's")

    async with simcord.run(bot):
        await bot.load_extension("s2v_cogs")
        assert bot.tree.get_command("compare").module == "s2v_cogs.search.compare"
        await bot.unload_extension("s2v_cogs")
        assert bot.get_command("compare") is compare


async def test_a_clash_with_a_hosts_command_leaves_nothing_open():
    bot = commands.Bot("?", intents=discord.Intents.all())

    @bot.command()
    async def mydata(ctx):
        pass

    async with simcord.run(bot):
        with pytest.raises(commands.ExtensionFailed, match="mydata"):
            await bot.load_extension("s2v_cogs")
        assert not (bot.cogs or bot.tree.get_commands() or database_threads())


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
