import asyncio
import random
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np
import pytest
from world import OTHER, QUESTION, SAME, query

from s2v.app import Archive
from s2v.models.transformer.pytorch import EVERYDAY
from s2v.records.history import Cursor, Gap, Progress
from s2v.records.message import Message, Place
from s2v.records.search import Scope
from s2v.store.tables.messages import Messages

pytestmark = pytest.mark.both_stores

GUILD = 1
HERE, THERE = Place(GUILD, 10, 10), Place(GUILD, 11, 11)
EVERYWHERE = Scope(frozenset([HERE.id, THERE.id]))
WORDS = ["서버", "접속", "오류", "환불", "결제", "점심", "게임", "업데이트"]
WORDS += ["password", "reset", "refund", "crash", "driver"]


def message(archive, id, text, place=HERE, author=5):
    return Message(id, place, author, "alice", text, archive.freshness.now())


async def search(archive, text=QUESTION, scope=EVERYWHERE, count=50):
    return await archive.search(GUILD, await archive.vector(text), scope, count)


async def found(archive, text=QUESTION, scope=EVERYWHERE):
    return [match.message.id for match in (await search(archive, text, scope)).matches]


@asynccontextmanager
async def opened(config):
    archive = await Archive.open(config)
    try:
        await archive.claim(1)
        yield archive
    finally:
        await archive.close()


async def test_scores_are_the_dot_products_of_the_models_vectors(archive, light):
    rng = random.Random(0)
    texts = sorted({" ".join(sorted(rng.sample(WORDS, 5))) for _ in range(1500)})
    await archive.add(GUILD, [message(archive, id, t) for id, t in enumerate(texts, start=1)])
    exact = light.encode(texts) @ light.get_vector("서버 접속 오류 crash")
    matches = (await search(archive, "서버 접속 오류 crash")).matches[:10]
    assert [m.score for m in matches] == pytest.approx(sorted(exact)[:-11:-1], abs=1e-3)
    assert [m.score for m in matches] == pytest.approx(
        [exact[m.message.id - 1] for m in matches], abs=1e-3
    )


async def test_a_search_reads_few_vectors_yet_finds_the_true_best(archive, light, monkeypatch):
    rng, lines = random.Random(0), EVERYDAY.read_text("utf-8").splitlines()
    texts = sorted({" ".join(rng.sample(lines, 2)) for _ in range(5000)})
    await archive.add(GUILD, [message(archive, id, text) for id, text in enumerate(texts, start=1)])
    vectors, read, vectors_of, hits = light.encode(texts), [], Messages.vectors, 0

    def counting(store, text_ids):
        read.extend(text_ids)
        return vectors_of(store, text_ids)

    monkeypatch.setattr(Messages, "vectors", counting)
    for line in lines[::5]:
        tenth = np.sort(vectors @ light.get_vector(line))[-10]
        matches = (await search(archive, line, count=10)).matches
        hits += sum(match.score >= tenth - 1e-3 for match in matches)
    assert hits >= 0.98 * 10 * len(lines[::5])
    assert len(read) < 150 * len(lines[::5])


async def test_a_thousand_copies_fill_one_result_and_share_one_vector(archive, config):
    copies = [message(archive, id, f"{QUESTION} <@{id}>") for id in range(2, 1002)]
    await archive.add(GUILD, [*copies, message(archive, 1, SAME)])
    matches = (await search(archive)).matches
    assert [(m.message.id, m.copies) for m in matches] == [(2, 1000), (1, 1)]
    assert query(config, "SELECT count(*) FROM vectors") == [(2,)]


@pytest.mark.parametrize("seed", range(3))
async def test_store_and_index_agree_with_a_plain_dictionary_after_any_changes(config, seed):
    rng, truth = random.Random(seed), {}
    async with opened(config) as archive:
        await found(archive)
        for step in range(60):
            roll = rng.random()
            if roll < 0.7:
                ids = rng.sample(range(step + 1, step + 12), 4)
                batch = [
                    message(
                        archive, id, rng.choice([*WORDS[:6], "👍"]), [HERE, THERE][id % 2], id % 3
                    )
                    for id in ids
                ]
                await archive.add(GUILD, batch)
                truth |= {each.id: each.text for each in batch}
            elif roll < 0.9:
                await archive.delete([step])
                truth.pop(step, None)
            elif roll < 0.95:
                await archive.forget(0)
                await archive.eraser.resume(0, 0)
                truth = {id: text for id, text in truth.items() if id % 3}
            else:
                await archive.delete_channel(GUILD, HERE.id)
                truth = {id: text for id, text in truth.items() if id % 2}
            truth = {id: text for id, text in truth.items() if text != "👍"}
            await assert_agrees(archive, truth, rng.choice(WORDS[:6]))
    async with opened(config) as archive:
        for word in WORDS[:6]:
            await assert_agrees(archive, truth, word)
    assert query(config, "SELECT count(*) FROM vectors") == [(len(set(truth.values())),)]


async def assert_agrees(archive, truth, word):
    matches = (await search(archive, word)).matches
    ids = [id for id, text in truth.items() if text == word]
    exact = [(m.message.id, m.copies) for m in matches if m.score > 0.99]
    assert exact == ([(min(ids), len(ids))] if ids else [])


async def test_a_message_its_vector_and_the_cursor_are_written_together(
    archive, config, monkeypatch
):
    write = Messages.write

    async def failing(*arguments):
        await write(*arguments)
        raise OSError("disk full")

    step = Progress(HERE, archive.freshness.now(), 7, Gap(0, 7))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
        patch.setattr(Messages, "write", failing)
        await archive.add(GUILD, [message(archive, 7, SAME)], [step])
    assert query(config, "SELECT 1 FROM messages UNION SELECT 1 FROM vectors") == []
    assert await archive.places.cursor(HERE.id) == Cursor()

    await archive.add(GUILD, [message(archive, 7, SAME)], [step])
    assert await archive.places.cursor(HERE.id) == Cursor(7, (Gap(0, 7),))
    assert await found(archive) == [7]


async def test_a_reading_from_before_an_erasure_brings_nothing_back(archive):
    page = [message(archive, 1, SAME), message(archive, 2, SAME, THERE, author=6)]
    step = Progress(HERE, archive.freshness.now(), 1)
    await archive.change_rules(GUILD, lambda rules: rules, lambda place: place == HERE)
    await archive.forget(6)
    await archive.add(GUILD, page, [step])
    assert await archive.places.of_guild(GUILD) == await found(archive) == []


async def test_a_rebuild_is_partial_until_done_and_resumes(config, default, monkeypatch):
    monkeypatch.setattr("s2v.app._BATCH", 2)
    async with opened(config) as archive:
        await archive.add(GUILD, [message(archive, n, f"{SAME} {n}") for n in range(1, 6)])
    changed = replace(config, model="default")

    async with opened(changed) as archive:
        before = await search(archive)
        assert (before.matches, before.partial) == ([], True)
        add = archive.add

        async def add_once(*arguments):
            await add(*arguments)
            raise asyncio.CancelledError

        archive.add = add_once
        with pytest.raises(asyncio.CancelledError):
            await archive.rebuild()

    async with opened(changed) as archive:
        halfway = await search(archive)
        assert (len(halfway.matches), halfway.partial) == (2, True)
        assert await archive.messages.has_stale(GUILD)
        assert not await archive.messages.has_stale(GUILD + 1)
        await archive.rebuild()
        after = await search(archive)
        assert (len(after.matches), after.partial) == (5, False)
        assert not await archive.messages.has_stale(GUILD)
    assert query(config, "SELECT model, count(*) FROM texts GROUP BY 1") == [
        (default.fingerprint, 5)
    ]


async def test_a_query_goes_ahead_of_bulk_work(archive, monkeypatch):
    await found(archive)
    model, turns = archive._encoder.model, []
    encode = model.encode
    loop, began = asyncio.get_running_loop(), asyncio.Event()

    def recording(texts):
        turns.append(texts)
        if len(turns) == 10:  # by now every page is waiting for a turn
            loop.call_soon_threadsafe(began.set)
        return encode(texts)

    monkeypatch.setattr(model, "encode", recording)
    pages = [
        [message(archive, 1000 * p + n, f"{OTHER} {p} {n} " * 36) for n in range(100)]
        for p in range(4)
    ]
    bulk = asyncio.gather(*(archive.add(GUILD, page) for page in pages))
    await began.wait()
    ahead = len(turns)
    await found(archive)
    await bulk
    assert len(turns) > 30
    assert turns.index([QUESTION]) <= ahead + 1


async def test_odd_characters_are_stored(archive):
    await archive.add(GUILD, [message(archive, 1, f"{SAME}\x00\ud800'; DROP TABLE messages")])
    assert (await archive.get(1)).text == f"{SAME}\ufffd?'; DROP TABLE messages"
