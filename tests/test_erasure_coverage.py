"""No table holds a member's or a message's id that nothing erases.

The tables are read from the schema. A new one fails the first test until `busy_server` fills it,
and then the others until every kind of erasure reaches it.
"""

import time

import pytest
from world import query

from s2v.store.migrations import MIGRATIONS, tables

ABOUT_NO_SERVER = {"meta", "opt_outs", "resumptions"}
HOW_FAR_HISTORY_IS_READ = {"places.newest_id"}
A_CASES_COPIES = {"copies.message_id"}
DAY = 86_400


@pytest.fixture
async def busy_server(review, desk, config):
    """Use every feature, and return the members who took part."""
    world = desk.world
    manager = world.manager
    await world.slash(world.bob, "mydata forget")
    await world.slash(world.bob, "mydata resume")
    await world.slash(world.member("absentee"), "mydata forget")
    await world.slash(manager, "s2v review sensitivity", level="high", channel=desk.help)
    await world.slash(manager, "s2v answers add", question="where is the shop", answer="in town")

    await review.raid()
    await review.click("Not spam")
    await review.raid(text="Cheap boosting for every rank, write to me today https://boost.example")
    await review.click("Confirm as spam", review.cards[-1])
    advert = await review.raider().send(world.general, "selling my old keyboard, like new")
    await world.alice.context_menu(world.general, "Report as spam", advert)
    await world.slash(manager, "s2v review allow", domain="example.com")
    await world.slash(manager, "s2v review ping", role=review.mods)

    _, answer = await desk.exchange(thanks=None)
    await world.bob.send(world.general, "메일이 안 오면 스팸함도 보세요")
    await manager.react(answer, "✅")
    await manager.context_menu(world.general, "Mark as answer", answer)
    suggestion = await desk.ask()
    await desk.asker.click(suggestion, label="해결됐어요")
    await desk.ask(by=manager)
    menu = (await manager.context_menu(desk.help, "Suggest a reply", desk.asked)).response
    await manager.click(menu, label="Post 1")
    await world.search_publicly(world.alice)
    await world.alice.send(world.general, "the blue mount")
    await world.alice.send(world.general, "where do I get it?")
    await world.slash(manager, "s2v slang add", word="gb", meaning="group buy")
    await world.slash(manager, "s2v bots on", channel=desk.help)

    await world.slash(manager, "s2v language", language="en")
    await world.slash(manager, "s2v retention", days=365)
    add_unfinished_work(config, world)
    return world.members


def add_unfinished_work(config, world):
    """Write the rows that last only until some background work is done."""
    guild_id = world.guild.id
    place_id = world.general.id
    for table, values in {
        "absences": (guild_id, place_id, time.time()),
        "gaps": (place_id, 0, 1),
        "rereadings": (guild_id, 1),
        "strays": (1, guild_id, place_id),
        "sweeps": (guild_id, place_id, 1),
        "unsegmented": (10**6, guild_id, 1),
    }.items():
        query(config, f"INSERT INTO {table} VALUES {values} ON CONFLICT DO NOTHING")


def bot_id(world):
    return world.backend.bot_user.id


def filled_tables(config):
    return {table for table in tables(len(MIGRATIONS)) if query(config, f"SELECT 1 FROM {table}")}


def columns_holding(config, ids):
    """Return each `table.column` with one of these ids in it, as a number or within a text."""
    found = set()
    for table in tables(len(MIGRATIONS)):
        for (column,) in query(config, f"SELECT name FROM pragma_table_info('{table}')"):
            values = str(query(config, f"SELECT {column} FROM {table}"))
            if any(str(id) in values for id in ids):
                found.add(f"{table}.{column}")
    return found


async def test_the_busy_server_fills_every_table(busy_server, config):
    assert filled_tables(config) == set(tables(len(MIGRATIONS)))


async def test_members_who_opt_out_are_left_only_in_the_list_of_opt_outs(
    busy_server, world, config
):
    member_ids = [member.id for member in busy_server]
    assert "messages.author_id" in columns_holding(config, member_ids)
    for member in busy_server:
        await world.slash(member, "mydata forget")
    assert columns_holding(config, member_ids) == {"opt_outs.user_id"}


async def test_deleted_messages_are_left_only_in_cases_until_those_expire(
    busy_server, world, config
):
    messages = [
        message
        for channel in world.backend.messages.values()
        for message in channel.values()
        if message.author_id != bot_id(world)
    ]
    message_ids = [message.id for message in messages]
    assert "messages.id" in columns_holding(config, message_ids)
    for message in messages:
        world.backend.delete_message(message.channel_id, message.id)
    await world.env.settle()
    assert columns_holding(config, message_ids) == HOW_FAR_HISTORY_IS_READ | A_CASES_COPIES

    await world.skip(31 * DAY)
    assert columns_holding(config, message_ids) == HOW_FAR_HISTORY_IS_READ


async def test_a_server_that_the_bot_leaves_is_left_in_no_table(busy_server, world, config):
    world.backend.remove_guild(world.guild.id)
    await world.env.settle()
    assert filled_tables(config) == ABOUT_NO_SERVER
