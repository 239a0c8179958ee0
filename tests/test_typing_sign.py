"""A prefix command that keeps its member waiting shows that the bot is at work."""

import asyncio
import sys

from world import QUESTION, SAME, linked

MODULE = "s2v_cogs.ui.typing_sign"
"""Looked up in each test, since every bot loads it anew."""
TYPING = r"/channels/\d+/typing"


async def test_the_bot_types_until_a_slow_prefix_command_is_answered(world, monkeypatch):
    await world.index()
    said = await world.alice.send(world.general, SAME)
    prepare = world.app.search.prepare

    async def prepare_once_typing(*arguments, **options):
        while not world.requests("POST", TYPING):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return await prepare(*arguments, **options)

    monkeypatch.setattr(sys.modules[MODULE], "DELAY_SECONDS", 0)
    monkeypatch.setattr(world.app.search, "prepare", prepare_once_typing)
    assert linked(await world.typed(world.bob, f"!similar {QUESTION}")) == [said.id]
    await world.env.advance_time(60)
    assert world.requests("POST", TYPING) == 1


async def test_a_quick_command_costs_no_request_to_type(world, monkeypatch):
    monkeypatch.setattr(sys.modules[MODULE], "DELAY_SECONDS", 30)
    await world.typed(world.bob, "!mydata policy")
    await world.env.advance_time(60)
    assert world.requests("POST", TYPING) == 0
