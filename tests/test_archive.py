import asyncio
import random
from contextlib import asynccontextmanager
from dataclasses import replace
from unittest.mock import AsyncMock

import numpy as np
import pytest
from world import OTHER, QUESTION, SAME, query

from s2v.app import App
from s2v.models.blend.whitened import EVERYDAY
from s2v.records.history import Cursor, Gap, Progress
from s2v.records.message import Message, Place
from s2v.records.search import Scope
from s2v.search.encode_queue import EncodeQueue
from s2v.search.readings import TypedQuery
from s2v.store.tables.messages import Messages

pytestmark = pytest.mark.both_stores

GUILD = 1
HERE, THERE = Place(GUILD, 10, 10), Place(GUILD, 11, 11)
EVERYWHERE = Scope(frozenset([HERE.id, THERE.id]))
WORDS = ["서버", "접속", "오류", "환불", "결제", "점심", "게임", "업데이트"]
WORDS += ["password", "reset", "refund", "crash", "driver"]


def message(app, id, text, place=HERE, author=5):
    return Message(id, place, author, "alice", text, app.freshness.now())


async def search(app, text=QUESTION, scope=EVERYWHERE, count=50):
    return await app.search.nearest(GUILD, await app.encode_queue.query(text), scope, count)


async def suggested(app, guild_id, text, access_channel_ids=frozenset()):
    source = await app.answer_finder.to_suggest(guild_id, [text])
    return [each.offer for each in await source.rank(await source.retrieve(access_channel_ids))]


async def found(app, text=QUESTION, scope=EVERYWHERE):
    return [match.message.id for match in (await search(app, text, scope)).matches]


@asynccontextmanager
async def opened(config):
    app = await App.open(config)
    try:
        await app.database.claim(1)
        yield app
    finally:
        await app.close()


async def test_scores_are_the_dot_products_of_the_models_vectors(app, light):
    rng = random.Random(0)
    texts = sorted({" ".join(sorted(rng.sample(WORDS, 5))) for _ in range(1500)})
    await app.writer.store(GUILD, [message(app, id, t) for id, t in enumerate(texts, start=1)])
    exact = light.encode(texts) @ light.get_vector("서버 접속 오류 crash")
    matches = (await search(app, "서버 접속 오류 crash")).matches[:10]
    assert [m.score for m in matches] == pytest.approx(sorted(exact)[:-11:-1], abs=1e-3)
    assert [m.score for m in matches] == pytest.approx(
        [exact[m.message.id - 1] for m in matches], abs=1e-3
    )


async def test_a_search_reads_few_vectors_yet_finds_the_true_best(app, light, monkeypatch):
    rng, lines = random.Random(0), EVERYDAY.read_text("utf-8").splitlines()
    texts = sorted({" ".join(rng.sample(lines, 2)) for _ in range(5000)})
    await app.writer.store(
        GUILD, [message(app, id, text) for id, text in enumerate(texts, start=1)]
    )
    vectors, read, vectors_of, hits = light.encode(texts), [], Messages.vectors, 0

    def counting(store, text_ids):
        read.extend(text_ids)
        return vectors_of(store, text_ids)

    monkeypatch.setattr(Messages, "vectors", counting)
    for line in lines[::5]:
        tenth = np.sort(vectors @ light.get_vector(line))[-10]
        matches = (await search(app, line, count=10)).matches
        hits += sum(match.score >= tenth - 1e-3 for match in matches)
    assert hits >= 0.98 * 10 * len(lines[::5])
    assert len(read) < 150 * len(lines[::5])


async def test_a_thousand_copies_fill_one_result_and_share_one_vector(app, config):
    copies = [message(app, id, f"{QUESTION} <@{id}>") for id in range(2, 1002)]
    await app.writer.store(GUILD, [*copies, message(app, 1, SAME)])
    matches = (await search(app)).matches
    assert [(m.message.id, m.copies) for m in matches] == [(2, 1000), (1, 1)]
    assert query(config, "SELECT count(*) FROM vectors") == [(2,)]


@pytest.mark.parametrize("seed", range(3))
async def test_store_and_index_agree_with_a_plain_dictionary_after_any_changes(config, seed):
    rng, truth = random.Random(seed), {}
    async with opened(config) as app:
        await found(app)
        for step in range(60):
            roll = rng.random()
            if roll < 0.7:
                ids = rng.sample(range(step + 1, step + 12), 4)
                batch = [
                    message(app, id, rng.choice([*WORDS[:6], "👍"]), [HERE, THERE][id % 2], id % 3)
                    for id in ids
                ]
                await app.writer.store(GUILD, batch)
                truth |= {each.id: each.text for each in batch}
            elif roll < 0.9:
                await app.eraser.delete([step])
                truth.pop(step, None)
            elif roll < 0.95:
                await app.eraser.forget(0)
                await app.eraser.resume(0, 0)
                truth = {id: text for id, text in truth.items() if id % 3}
            else:
                await app.eraser.delete_channel(GUILD, HERE.id)
                truth = {id: text for id, text in truth.items() if id % 2}
            truth = {id: text for id, text in truth.items() if text != "👍"}
            await assert_agrees(app, truth, rng.choice(WORDS[:6]))
    async with opened(config) as app:
        for word in WORDS[:6]:
            await assert_agrees(app, truth, word)
    of_bursts = "SELECT text_id FROM segments"
    others = f"SELECT count(*) FROM vectors WHERE text_id NOT IN ({of_bursts})"
    assert query(config, others) == [(len(set(truth.values())),)]


async def assert_agrees(app, truth, word):
    matches = (await search(app, word)).matches
    ids = [id for id, text in truth.items() if text == word]
    exact = [(m.message.id, m.copies) for m in matches if m.score > 0.99]
    assert exact == ([(min(ids), len(ids))] if ids else [])


async def test_a_message_its_vector_and_the_cursor_are_written_together(app, config, monkeypatch):
    write = Messages.write

    async def failing(*arguments):
        await write(*arguments)
        raise OSError("disk full")

    step = Progress(HERE, app.freshness.now(), 7, Gap(0, 7))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
        patch.setattr(Messages, "write", failing)
        await app.writer.store(GUILD, [message(app, 7, SAME)], [step])
    assert query(config, "SELECT 1 FROM messages UNION SELECT 1 FROM vectors") == []
    assert await app.tables.places.cursor(HERE.id) == Cursor()

    await app.writer.store(GUILD, [message(app, 7, SAME)], [step])
    assert await app.tables.places.cursor(HERE.id) == Cursor(7, (Gap(0, 7),))
    assert await found(app) == [7]


async def test_a_reading_from_before_an_erasure_brings_nothing_back(app):
    page = [message(app, 1, SAME), message(app, 2, SAME, THERE, author=6)]
    step = Progress(HERE, app.freshness.now(), 1)
    await app.eraser.change_rules(GUILD, lambda rules: rules, lambda place: place == HERE)
    await app.eraser.forget(6)
    await app.writer.store(GUILD, page, [step])
    assert await app.tables.places.of_guild(GUILD) == await found(app) == []


async def test_a_rebuild_is_partial_until_done_and_resumes(config, default, monkeypatch):
    monkeypatch.setattr("s2v.archive.writing._REENCODED_AT_ONCE", 2)
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, n, f"{SAME} {n}") for n in range(1, 6)])
    changed = replace(config, model="default")

    async with opened(changed) as app:
        before = await search(app)
        assert (before.matches, before.partial) == ([], True)
        add = app.writer.store

        async def add_once(*arguments):
            await add(*arguments)
            raise asyncio.CancelledError

        app.writer.store = add_once
        with pytest.raises(asyncio.CancelledError):
            await app.rebuild()

    async with opened(changed) as app:
        halfway = await search(app)
        assert (len(halfway.matches), halfway.partial) == (2, True)
        assert await app.tables.messages.has_stale(GUILD)
        assert not await app.tables.messages.has_stale(GUILD + 1)
        await app.rebuild()
        after = await search(app)
        assert (len(after.matches), after.partial) == (5, False)
        assert not await app.tables.messages.has_stale(GUILD)
    assert query(config, "SELECT model, count(*) FROM texts GROUP BY 1") == [
        (EncodeQueue(default).fingerprint, 5)
    ]


async def test_a_query_goes_ahead_of_bulk_work(app, monkeypatch):
    await found(app)
    model, turns = app.encode_queue.model, []
    encode = model.encode
    loop, began = asyncio.get_running_loop(), asyncio.Event()

    def recording(texts):
        turns.append(texts)
        if len(turns) == 10:  # by now every page is waiting for a turn
            loop.call_soon_threadsafe(began.set)
        return encode(texts)

    monkeypatch.setattr(model, "encode", recording)
    pages = [
        [message(app, 1000 * p + n, f"{OTHER} {p} {n} " * 36) for n in range(100)] for p in range(4)
    ]
    bulk = asyncio.gather(*(app.writer.store(GUILD, page) for page in pages))
    await began.wait()
    ahead = len(turns)
    await found(app)
    await bulk
    assert len(turns) > 30
    assert turns.index([QUESTION]) <= ahead + 1


async def test_odd_characters_are_stored(app):
    await app.writer.store(GUILD, [message(app, 1, f"{SAME}\x00\ud800'; DROP TABLE messages")])
    assert (await app.tables.messages.get(1)).text == f"{SAME}\ufffd?'; DROP TABLE messages"


async def test_a_loading_index_holds_up_nobody_and_misses_no_change(app, monkeypatch):
    await app.writer.store(GUILD, [message(app, 1, SAME), message(app, 2, SAME + " 제발")])
    elsewhere = Place(2, 20, 20)
    has_read = asyncio.Event()
    may_finish = asyncio.Event()
    entries = Messages.entries

    async def stalling(self, guild_id):
        async for page in entries(self, guild_id):
            yield page
        if guild_id == GUILD:
            has_read.set()
            await may_finish.wait()

    monkeypatch.setattr(Messages, "entries", stalling)
    loading = asyncio.create_task(app.indexes.get(GUILD))
    await has_read.wait()
    async with asyncio.timeout(60):
        await app.writer.store(GUILD, [message(app, 3, QUESTION)])
        await app.writer.store(GUILD, [message(app, 2, OTHER)])
        await app.eraser.delete([1])
        await app.writer.store(elsewhere.guild_id, [message(app, 4, SAME, elsewhere)])
        vector = await app.encode_queue.query(QUESTION)
        results = await app.search.nearest(elsewhere.guild_id, vector, Scope(frozenset([20])))
    assert [match.message.id for match in results.matches] == [4]

    may_finish.set()
    await loading
    assert await found(app) == [3]
    assert await found(app, OTHER) == [2]


async def by_keywords(app, text, scope=EVERYWHERE):
    searchable = await app.search.prepare(GUILD, TypedQuery(text), scope, slice(0, 10))
    matches = await searchable.rank(await searchable.retrieve(scope.access_channel_ids))
    return {match.message.id: match.score for match in matches}


async def test_keywords_find_messages_that_wait_for_a_new_vector(config, default):
    async with opened(config) as app:
        texts = ["어제부터 0x80070005 오류가 떠요", "the printer jams again", OTHER]
        await app.writer.store(GUILD, [message(app, n, t) for n, t in enumerate(texts, start=1)])
        await app.writer.store(GUILD, [message(app, 4, "our printer is secret", THERE)])
    async with opened(replace(config, model="default")) as app:
        await app.writer.store(GUILD, [message(app, 5, "which printer should I buy")])
        assert await app.search.is_partial(GUILD)
        assert (await by_keywords(app, "0x80070005")).keys() == {1}
        assert (await by_keywords(app, '"printer jams"')).keys() == {2}
        assert (await by_keywords(app, "printer")).keys() == {2, 4, 5}
        assert (await by_keywords(app, "printer", Scope(frozenset([HERE.id])))).keys() == {2, 5}
        assert (await by_keywords(app, texts[1]))[2] == pytest.approx(1)
        await app.eraser.forget(5)
        assert await by_keywords(app, "printer") == {}
        assert not await app.search.is_partial(GUILD)


async def test_texts_from_before_keywords_get_them_ahead_of_their_vectors(config, monkeypatch):
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 1, "the printer jams https://a.example/tray")])
        async with app.database.write() as session:
            await session.run("UPDATE texts SET terms = NULL, model = 'older'")
    async with opened(config) as app:
        assert await by_keywords(app, "printer") == {}
        with monkeypatch.context() as patch:
            patch.setattr(app.writer, "reencode", AsyncMock())
            await app.rebuild()
        assert await app.search.is_partial(GUILD)
        assert (await by_keywords(app, "printer")).keys() == {1}
        assert await by_keywords(app, "tray") == {}  # the link may be another message's
        await app.rebuild()
        assert (await by_keywords(app, "tray")).keys() == {1}
