"""Bursts and items. Every message is model-written."""

import asyncio
import random

import pytest
from test_archive import EVERYWHERE, GUILD, HERE, opened
from world import as_sent, everything, linked, linked_answers, query, shown

from s2v.records.ids import id_at
from s2v.records.message import Message
from s2v.text.items import items

pytestmark = pytest.mark.both_stores

NOTICE = """**이번 학기 안내**
1. 사물함은 개강 첫 주에 과사무실에서 배정합니다
2. 실험실에는 음료를 가지고 들어갈 수 없습니다
3. 주차권은 한 달에 열 장까지 살 수 있습니다
4. 졸업 논문 초안은 오월 말까지 지도교수님께 냅니다
5. 분실물은 일 층 경비실에서 두 주 동안 보관합니다
6. 세미나실은 전날까지 누리집에서 예약해야 합니다"""


async def send_burst(world, *texts):
    return [await world.alice.send(world.general, text) for text in texts]


async def test_a_burst_is_found_as_one_and_follows_its_pieces(world, config):
    await world.index()
    first, second = await send_burst(world, "주차권은", "어디서 사요?")
    posted = await world.typed(world.bob, "!similar 주차권 어디서 사나요")
    assert linked(posted) == [first.id]
    assert "> 주차권은 / 어디서 사요?" in shown(posted)

    await world.alice.edit(second, "얼마예요?")
    assert "사요" not in shown(world.now(posted)) + everything(config)
    assert "> 주차권은 / 얼마예요?" in shown(
        await world.slash(world.bob, "similar", text="주차권 얼마")
    )

    await world.alice.delete(first)
    assert await world.search(world.bob, "주차권") == []
    assert query(config, "SELECT count(*) FROM vectors") == [(1,)]


async def test_a_burst_in_history_has_its_answer_and_passes_the_answered_filter(world):
    world.history(world.general, world.alice, "주차권은")
    asked = await world.alice.send(world.general, "어디서 사요?")
    answer = await world.bob.send(world.general, "정문 옆 매표소에서 팔아요", reply_to=asked)
    await world.alice.send(world.general, "감사합니다", reply_to=answer)
    await world.index()
    for _ in range(2):
        reply = await world.slash(world.bob, "similar", text="주차권", answered=True)
        assert linked_answers(reply) == [answer.id]
        await world.restart()


async def test_a_piece_deleted_offline_is_not_shown_with_its_burst(world):
    await world.index()
    first, second = world.history(world.general, world.alice, "주차권은", "비밀번호가 1234예요")
    await world.restart()
    world.delete_unseen(second)
    await world.restart()
    reply = await world.slash(world.bob, "similar", text="주차권")
    assert linked(reply) == [first.id]
    assert "1234" not in shown(reply)


async def test_whole_sentences_a_pause_and_other_members_make_no_burst(world, config):
    await world.index()
    await send_burst(world, "오늘 세미나는 세 시에 시작합니다", "혹시 우산 남는 사람 있나요?")
    await world.bob.send(world.general, "저요")
    await world.env.advance_time(60)
    await world.bob.send(world.general, "주차권은")
    assert query(config, "SELECT count(*) FROM segments") == [(0,)]


async def test_find_similar_on_a_piece_searches_for_its_whole_burst(world):
    await world.index()
    right = await world.bob.send(world.general, "주차권 어디서 살 수 있나요")
    await world.manager.send(world.general, "어디서 사요?")
    _, piece = await send_burst(world, "주차권은", "어디서 사요?")
    found = linked((await world.bob.context_menu(world.general, "Find similar", piece)).response)
    assert found[0] == right.id


async def test_a_notice_is_found_once_by_one_item_which_is_the_excerpt(world, config):
    await world.index()
    notice = await world.manager.send(world.general, NOTICE)
    reply = await world.slash(world.bob, "similar", text="분실물 보관 기간이 어떻게 되나요")
    assert linked(reply) == [notice.id]
    assert "**분실물**은" in as_sent(reply)
    assert "사물함" not in shown(reply)
    await world.manager.delete(notice)
    assert query(config, "SELECT count(*) FROM texts") == [(0,)]


async def test_an_item_inside_a_spoiler_stays_hidden(world):
    await world.index()
    notice = await world.manager.send(world.general, f"||{NOTICE}||")
    reply = await world.slash(world.bob, "similar", text="분실물 보관")
    assert linked(reply) == [notice.id]
    assert "경비실" not in shown(reply)


def test_items_are_questions_with_their_answers_and_never_code():
    faq = (
        "Q: Where do I park?\nA: Behind the gym, after six.\nQ: Is lunch free?\nA: On Fridays only."
    )
    log = "\n".join(f"12:00:{n:02} worker[{n}] retry 0x{n}" for n in range(20))
    text = f"{faq}\n```sh\nprint the report and then mail it to everyone\n```\n{log}"
    assert [item.of(text) for item in items(text)] == [
        "Q: Where do I park?\nA: Behind the gym, after six.",
        "Q: Is lunch free?\nA: On Fridays only.",
    ]


def said(app, second, author_id, text):
    return Message(id_at(1.6e9 + second), HERE, author_id, "alice", text, app.freshness.now())


async def segment_texts(app, guild_id=GUILD):
    keys = [entry[0] async for page in app.tables.segments.entries(guild_id) for entry in page]
    return sorted(each.text for each in (await app.tables.segments.by_key(keys)).values())


@pytest.mark.parametrize("seed", range(4))
async def test_bursts_are_the_same_in_whatever_order_messages_come_and_go(app, seed):
    rng = random.Random(seed)
    await app.search.has_any(GUILD, EVERYWHERE)
    # Each member's pieces are eight seconds apart, in runs of up to four.
    seconds = [100 * run + 8 * n for run in range(8) for n in range(rng.randint(1, 4))]
    texts = {second: f"word{second}" for second in seconds}
    rng.shuffle(seconds)
    batches = [[said(app, s, s // 100, texts[s]) for s in seconds[n::5]] for n in range(5)]
    await asyncio.gather(*(app.writer.store(GUILD, batch) for batch in batches))
    for second in seconds[:3]:
        del texts[second]
        await app.eraser.delete([id_at(1.6e9 + second)])
    for second in seconds[3:6]:
        texts[second] = f"edited{second}"
        await app.writer.store(GUILD, [said(app, second, second // 100, texts[second])])

    runs = [[texts[s] for s in sorted(texts) if s // 100 == run] for run in range(8)]
    assert await segment_texts(app) == sorted(" ".join(run) for run in runs if len(run) > 1)


async def test_no_burst_is_cut_where_one_read_of_its_neighbours_ends(app, monkeypatch):
    monkeypatch.setattr("s2v.archive.segmenting._NEIGHBOURS", 2)
    authors = [1, 1, 2, 3, 4, 5, 6, 7, 7]
    await app.search.has_any(GUILD, EVERYWHERE)
    page = [said(app, n, author, f"word{n}") for n, author in enumerate(authors)]
    await app.writer.store(GUILD, page)
    assert await segment_texts(app) == ["word0 word1", "word7 word8"]


async def test_a_burst_that_a_stop_left_unmade_is_made_at_the_next_start(config, monkeypatch):
    async def stopped(guild_id):
        pass

    async with opened(config) as app:
        with monkeypatch.context() as patch:
            patch.setattr(app.segmenter, "catch_up", stopped)
            await app.writer.store(
                GUILD, [said(app, 0, 5, "주차권은"), said(app, 3, 5, "어디서 사요?")]
            )
        assert await segment_texts(app) == []
    async with opened(config) as app:
        await app.rebuild()
        assert await segment_texts(app) == ["주차권은 어디서 사요?"]


async def test_another_model_makes_every_segment_anew(config, monkeypatch):
    async with opened(config) as app:
        await app.writer.store(
            GUILD, [said(app, 0, 5, "주차권은"), said(app, 3, 5, "어디서 사요?")]
        )
        await app.writer.store(GUILD, [said(app, 100, 5, NOTICE)])
        before = await segment_texts(app)
    monkeypatch.setattr("s2v.text.terms.RECIPE", -1)
    monkeypatch.setattr("s2v.archive.writing._REENCODED_AT_ONCE", 1)
    async with opened(config) as app:
        await app.rebuild()
        assert not await app.tables.messages.has_stale(GUILD)
        assert await segment_texts(app) == before


async def test_a_forum_post_is_found_by_a_word_of_its_title_and_one_of_its_body(world):
    forum = world.guild.create_forum_channel("forum")
    await world.index()
    body = "It started on Monday after we moved offices and the panel now shows 50217 every time"
    made = world.forum_post(forum, "Printer jams on the second tray", world.alice, body)
    assert await world.search(world.bob, "printer 50217") == [made.id]
