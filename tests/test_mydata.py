import json
import logging
import sys

import pytest
from world import OTHER, QUESTION, SAME, linked, query, shown

pytestmark = pytest.mark.both_stores


@pytest.fixture
async def said(world):
    hers, _ = world.history(world.general, world.alice, SAME, OTHER)
    (his,) = world.history(world.general, world.bob, f"{QUESTION} 급해요")
    await world.index()
    return hers, his


async def test_forget_erases_says_how_much_and_outlasts_backfills(world, said):
    assert "erased 2 messages" in shown(await world.slash(world.alice, "mydata forget"))
    await world.alice.send(world.general, "after opting out")
    await world.turn_off()
    await world.restart()
    await world.index()
    assert world.stored() == [f"{QUESTION} 급해요"]

    await world.typed(world.alice, "!내정보 재개")
    await world.alice.send(world.general, "after resuming")
    assert "after resuming" in world.stored()
    assert "had not opted out" in shown(await world.slash(world.alice, "mydata resume"))


async def test_forget_takes_quotes_out_of_earlier_replies(world, config, said):
    _, his = said
    before_restart = await world.typed(world.manager, f"!similar {QUESTION}")
    await world.restart()
    private = await world.slash(world.manager, "similar", text=QUESTION)
    assert SAME in shown(private)
    await world.slash(world.alice, "mydata forget")
    for reply in (world.now(before_restart), private):
        assert linked(reply) == [his.id]
        assert SAME not in shown(reply)
        assert "alice" not in shown(reply)
    assert SAME not in str(query(config, "SELECT * FROM quotes"))


@pytest.mark.parametrize("change", ["edit", "delete", "off"])
async def test_a_quote_follows_its_message(world, change):
    await world.index()
    message = await world.alice.send(world.general, "reset my password")
    reply = await world.typed(world.bob, "!similar reset the password")
    world.backend.set_pinned(world.general.id, message.id, True, actor_id=world.manager.id)
    await world.env.settle()
    assert linked(world.now(reply)) == [message.id]
    await {
        "edit": lambda: world.alice.edit(message, "never mind"),
        "delete": lambda: world.alice.delete(message),
        "off": world.turn_off,
    }[change]()
    assert world.now(reply).embeds[0].description.endswith("have been edited or removed.")


async def test_a_quote_that_could_not_be_taken_out_is_tried_again(world, said):
    reply = await world.typed(world.bob, f"!similar {QUESTION}")
    world.env.inject_error("PATCH", "/channels/*/messages/*", status=500)
    await world.slash(world.alice, "mydata forget")
    assert SAME in shown(world.now(reply))
    await world.restart()
    assert SAME not in shown(world.now(reply))


async def test_a_reply_in_an_archived_thread_is_deleted_since_it_cannot_be_edited(world, said):
    thread = world.thread(world.general, "t", world.bob)
    reply = await world.typed(world.bob, f"!similar {QUESTION}", thread)
    world.env.inject_error("PATCH", "/channels/*/messages/*", status=400, code=50083)
    await world.slash(world.alice, "mydata forget")
    assert reply.id not in [message.id for message in thread.history()]


async def test_export_sends_only_the_members_own_messages_privately(world, said):
    hers, _ = said
    answer = await world.slash(world.alice, "mydata export")
    rows = json.loads(await answer.attachments[0].read())
    assert {row["text"] for row in rows} == {SAME, OTHER}
    assert str(hers.id) in {row["message_id"] for row in rows}

    public = await world.typed(world.alice, "!mydata export")
    assert not public.attachments
    (sent,) = world.alice.user.dm_channel.last_message.attachments
    assert json.loads(await sent.read()) == rows
    assert "no messages" in shown(await world.slash(world.manager, "mydata export"))


async def test_a_large_export_comes_in_parts(world, said, monkeypatch):
    monkeypatch.setattr(sys.modules["s2v_cogs.mydata"], "FILE_BYTES", 400)
    result = await world.alice.slash(world.general, "mydata export")
    parts = [result.response, *result.followups]
    assert [len(json.loads(await part.attachments[0].read())) for part in parts] == [1, 1]
    assert all(part.ephemeral for part in parts)


async def test_closed_direct_messages_point_to_the_slash_command(world, said):
    world.env.inject_error("POST", "/channels/*/messages", status=403, code=50007)
    assert "`/mydata export`" in shown(await world.typed(world.alice, "!mydata export"))


async def test_policy_shows_the_template_or_the_operators_own(world, tmp_path):
    assert "What it stores" in shown(await world.slash(world.bob, "mydata policy"))
    assert "저장하는 정보" in shown(await world.typed(world.bob, "!내정보 정책"))
    (tmp_path / "policy.md").write_text("우리 방침 " * 1000, encoding="utf-8")
    world.config_file.write_text('model = "light"\nprivacy_policy = "policy.md"')
    await world.restart()
    result = await world.bob.slash(world.general, "mydata policy")
    assert "".join(m.content for m in (result.response, *result.followups)).count("방") == 1000


@pytest.mark.sqlite_only
async def test_logs_hold_no_message_text_and_no_key_even_at_debug_level(world, config, caplog):
    with caplog.at_level(logging.DEBUG):
        await world.restart()
        await world.index()
        await world.alice.send(world.general, "zebra crossing")
        await world.alice.send(world.general, "!zebra")
        assert await world.search(world.bob, "zebra crossing")
        await world.slash(world.alice, "mydata forget")
    # discord.py's own debug log is a dump of its traffic; `s2v run` never turns that on.
    ours = [r for r in caplog.records if not r.name.startswith("discord") or r.levelno > 10]
    assert any(record.name == "aiosqlite" for record in ours)
    text = "\n".join(map(caplog.handler.format, ours))
    assert "zebra" not in text
    assert config.key_file.read_text().strip() not in text
