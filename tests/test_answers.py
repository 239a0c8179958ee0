"""What staff can do with answers, and the report."""

import io

import pytest
from help_desk import ANSWER
from PIL import Image
from world import QUESTION, SAME, query, shown

pytestmark = pytest.mark.both_stores


async def test_staff_add_edit_list_and_retire(desk):
    world, manager = desk.world, desk.world.manager
    assert "You need" in shown(await world.typed(world.bob, "!s2v answers add why | because"))
    assert "1" in shown(await world.typed(manager, f"!s2v answers add {QUESTION} | {ANSWER} a|b"))
    reply = await desk.ask()
    assert ANSWER in shown(reply)
    assert "manager" in shown(reply)
    await world.slash(manager, "s2v answers edit", id=1, answer="설정 메뉴에 있어요")
    assert "설정 메뉴" in shown(world.now(reply))
    await world.slash(manager, "mydata forget")
    assert "manager" not in shown(world.now(reply))
    await world.slash(manager, "s2v answers retire", id=1)
    assert desk.suggestions() == []
    assert not await desk.ask()
    assert "retired" in shown(await world.slash(manager, "s2v answers list"))
    await world.slash(manager, "s2v answers edit", id=1, question="환불 신청은 어디서 하나요")
    assert not await desk.ask()
    assert await desk.ask("환불 신청 어디서 해요")
    assert "no answer" in shown(await world.slash(manager, "s2v answers retire", id=2))


async def test_a_retired_reply_stays_retired_when_history_is_read_again(desk):
    world, (_, answer) = desk.world, await desk.exchange()
    await world.slash(world.manager, "s2v answers retire", id=1)
    await world.bob.edit(answer, f"{ANSWER}!")
    await world.restart()
    assert not await desk.ask()


async def test_importing_twice_adds_once_and_survives_a_change_of_model(desk, config):
    world = desk.world
    rows = "".join(f"상품 {n}번 가격이 얼마예요,{n}천원\n" for n in range(20))
    table = f"Q,A\n{QUESTION},{ANSWER}\n{rows}빈 줄,\n".encode("cp949")
    first = await world.slash(world.manager, "s2v answers import", file=("qa.csv", table))
    assert "Added: 21. Known already: 0. Incomplete or over-long rows skipped: 1" in shown(first)
    again = await world.typed(world.manager, "!s2v answers import", attachments=[("qa.CSV", table)])
    assert "Added: 0. Known already: 21" in shown(again)
    bad = await world.slash(world.manager, "s2v answers import", file=("qa.csv", b"x,y\n1,2\n"))
    assert shown(bad) == "Nothing was added: it needs a header row with a column named question."
    assert "#15" in shown(await world.slash(world.manager, "s2v answers list"))

    await world.env.bot.unload_extension("s2v_cogs")
    query(config, "UPDATE questions SET model = 'another', code = NULL")
    await world.restart()
    assert "7천원" in shown(await desk.ask("상품 7번 가격 얼마예요"))
    assert not await desk.ask("상품 77번 가격 얼마예요")


async def test_another_servers_answers_are_out_of_reach(desk):
    world = desk.world
    await world.slash(world.manager, "s2v answers add", question=QUESTION, answer=ANSWER)
    other = world.env.create_guild()
    channel = other.create_text_channel("help")
    role = other.create_role("staff", permissions=world.env.bot.guilds[0].me.guild_permissions)
    boss = other.add_member(world.env.create_user("boss"), roles=[role])
    await world.typed(boss, "!s2v suggest on help", channel)
    assert not await desk.ask(by=boss, where=channel)
    assert "no answer" in shown(await world.typed(boss, "!s2v answers retire 1", channel))


async def test_the_report_counts_questions_and_votes_and_follows_deletions(desk):
    world = desk.world
    await desk.exchange()
    await desk.ask()
    await desk.asker.click(desk.suggestions()[0], label="해결됐어요")
    await desk.ask(SAME, where=world.general)
    await desk.ask("when does the shop reopen?")
    report = await world.typed(world.manager, "!s2v report 7")
    text, (file,) = shown(report), report.attachments
    repeated, unanswered = text.split("With no answer")
    assert "2 answered · 🟦 0 replied to · 🟥 2" in text
    assert "1 solved it" in text
    assert "×3" in repeated
    assert "shop reopen" in unanswered
    assert "비밀번호" not in unanswered
    colours = Image.open(io.BytesIO(world.backend.cdn.get(file.url))).getcolors(1 << 20)
    assert {(0x78, 0xB1, 0x59), (0xDD, 0x2E, 0x44)} <= {colour for _, colour in colours}
    await desk.asker.delete(desk.asked)
    assert "shop reopen" not in shown(world.now(report))
