"""A host keeps every command that it has, and s2v loads around them."""

import discord
import pytest
import simcord
from discord import app_commands
from discord.ext import commands
from world import QUESTION, SAME, World, linked, shown

from s2v_cogs.translator import KoreanNames


class Host(commands.Bot):
    def __init__(self):
        super().__init__("?", intents=discord.Intents.all(), help_command=None)

    async def setup_hook(self):
        await self.load_extension("s2v_cogs")
        await self.tree.set_translator(KoreanNames())
        await self.tree.sync()

    def own_prefix(self, name, *aliases):
        async def callback(context):
            await context.send("the host's")

        command = commands.Command(callback, name=name, aliases=aliases)
        self.add_command(command)
        return command

    def own_slash(self, name):
        async def callback(interaction: discord.Interaction):
            await interaction.response.send_message("the host's", ephemeral=True)

        command = app_commands.Command(name=name, description="Own", callback=callback)
        self.tree.add_command(command, override=True)
        return command

    def own_menu(self, name):
        async def callback(interaction: discord.Interaction, message: discord.Message):
            pass

        menu = app_commands.ContextMenu(name=name, callback=callback)
        self.tree.add_command(menu, override=True)
        return menu

    def menu_names(self):
        return [menu.name for menu in self.tree.get_commands(type=discord.AppCommandType.message)]


@pytest.fixture
def host(_own_environment, config_file, monkeypatch):
    monkeypatch.setenv("S2V_CONFIG", str(config_file))
    return Host()


async def test_a_host_with_every_name_keeps_them_all_through_unloading(host, caplog):
    names = ["similar", "compare", "s2v", "mydata"]
    prefixed = {host.own_prefix(name) for name in names}
    in_tree = [host.own_slash(name) for name in names] + [host.own_menu(name) for name in "abcde"]
    async with simcord.run(host):
        assert host.commands >= prefixed
        for name in names[:3]:
            assert f'Skipped the slash command "{name}"' in caplog.text
            assert f'Skipped the prefix command "{name}"' in caplog.text
        for name in ["Find similar", "Mark as answer", "Suggest a reply", "Report as spam"]:
            assert f'Skipped the message menu "{name}": the bot has no room' in caplog.text
        await host.reload_extension("s2v_cogs")
        await host.unload_extension("s2v_cogs")
        assert set(host.all_commands.values()) == prefixed
        assert host.tree.get_commands() == in_tree


async def test_a_command_keeps_the_names_and_the_form_that_are_free(host, config_file, caplog):
    host.own_prefix("similar", "검색")
    host.own_slash("compare")
    async with simcord.run(host) as env:
        world = World(env, config_file)
        (message,) = world.history(world.general, world.alice, SAME)
        await world.index()
        for name in ("similar", "검색"):
            assert shown(await world.typed(world.bob, f"?{name}")) == "the host's"
        assert linked(await world.typed(world.bob, f"?유사 {QUESTION}")) == [message.id]
        assert await world.search(world.bob) == [message.id]
        assert "Similarity" in shown(await world.typed(world.bob, "?compare cat | dog"))
        assert 'Skipped the prefix command "검색"' in caplog.text

        assert "/compare" not in shown(await world.slash(world.bob, "s2v help"))
        typed_help = shown(await world.typed(world.bob, "?s2v help"))
        assert "?유사 how" in typed_help
        assert "?similar" not in typed_help


async def test_menus_are_added_in_order_while_there_is_room(host, caplog):
    for name in ("a", "b", "Mark as answer"):
        host.own_menu(name)
    async with simcord.run(host):
        assert host.menu_names()[3:] == ["Find similar", "Suggest a reply"]
        assert '"Mark as answer": the host has its own' in caplog.text
        assert '"Report as spam": the bot has no room' in caplog.text
        await host.unload_extension("s2v_cogs")
        assert host.menu_names() == ["a", "b", "Mark as answer"]


@pytest.mark.parametrize("is_slash", [True, False])
async def test_members_can_erase_their_data_in_a_host_with_its_own_mydata(
    host, config_file, caplog, is_slash
):
    host.own_prefix("mydata")
    host.own_slash("mydata")
    async with simcord.run(host) as env:
        world = World(env, config_file)
        world.history(world.general, world.alice, SAME)
        await world.index()
        if is_slash:
            assert "/s2v-mydata forget" in shown(await world.slash(world.alice, "s2v help"))
            answer = await world.slash(world.alice, "s2v-mydata forget")
        else:
            answer = await world.typed(world.alice, "?s2v-mydata forget")
        assert "s2v-mydata resume" in shown(answer)
        assert world.stored() == []
        assert 'is named "s2v-mydata"' in caplog.text


async def test_a_korean_slash_name_that_the_host_has_is_not_given(host):
    host.own_slash("비교")
    async with simcord.run(host):
        tree = host.tree
        payload = await tree.get_command("compare").get_translated_payload(tree, tree.translator)
        assert not payload["name_localizations"]
        assert payload["description_localizations"]


async def test_unloading_leaves_what_the_host_put_in_place_of_a_command(host):
    async with simcord.run(host):
        host.remove_command("similar")
        prefixed = host.own_prefix("similar")
        in_tree = [host.own_slash("similar"), host.own_menu("Find similar")]
        await host.unload_extension("s2v_cogs")
        assert host.all_commands == {"similar": prefixed}
        assert host.tree.get_commands() == in_tree
