"""What goes wrong on a real machine, against the real store."""

import asyncio
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from test_archive import GUILD, THERE, found, message, opened
from world import OTHER, QUESTION, SAME, shown

from s2v import Sentence2Vec
from s2v.app import App
from s2v.config import load_config
from s2v.errors import ModelError, StoreError
from s2v.models.transformer.conversion import converted_model
from s2v.models.transformer.published import ENGLISH
from s2v.store.backends.sqlite import connections, wiping
from s2v_bot.cli import main


async def limit_pages(app, pages):
    """SQLite reports reaching this limit exactly as it does a full disk."""
    async with app.database.write() as session:
        await session.run(f"PRAGMA max_page_count = {pages}")


async def test_a_full_disk_is_named_and_the_bot_catches_up_afterwards(world, caplog):
    await world.index()
    doomed = await world.alice.send(world.general, OTHER)
    await limit_pages(world.app, 1)
    texts = [f"{n}번째 {SAME} " * 60 for n in range(5)]
    for text in texts:
        await world.alice.send(world.general, text.strip())
    await world.alice.edit(doomed, f"{QUESTION} " * 70)
    assert "Free some space" in caplog.text
    assert len(world.stored()) < 6
    await limit_pages(world.app, 10**6)
    await world.env.advance_time(301)
    assert len(world.stored()) == 6
    assert OTHER not in world.stored()


@pytest.fixture
def plain(config):
    return replace(config, encrypt=False)


async def test_a_locked_database_is_named_and_nothing_is_lost(plain, monkeypatch):
    monkeypatch.setattr(connections, "LOCK_TIMEOUT_SECONDS", 0.1)
    async with opened(plain) as app:
        await app.writer.store(GUILD, [message(app, 1, SAME)])
        holder = (
            "import sqlite3,sys; c=sqlite3.connect(sys.argv[1]); c.execute('BEGIN IMMEDIATE'); "
        )
        command = [sys.executable, "-c", holder + "print(flush=True); input()", plain.database]
        pipe = asyncio.subprocess.PIPE
        other = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        await other.stdout.readline()
        with pytest.raises(StoreError, match="Another program"):
            await app.writer.store(GUILD, [message(app, 2, QUESTION)])
        assert await found(app) == [1]
        await other.communicate(b"\n")
        await app.writer.store(GUILD, [message(app, 2, QUESTION)])
        assert await found(app) == [2, 1]


async def test_a_member_is_told_when_the_store_fails(world):
    await world.index()
    await world.alice.send(world.general, SAME)
    async with world.app.database.write() as session:
        await session.run("PRAGMA query_only = ON")
    assert "was not done" in shown(await world.slash(world.alice, "mydata forget"))
    assert world.stored() == [SAME]


@pytest.mark.parametrize("encrypt", [True, False])
def test_a_corrupt_database_is_named_and_left_as_it_is(config_file, encrypt, capsys):
    config_file.write_text(f'model = "light"\nencrypt = {str(encrypt).lower()}')
    config = load_config(config_file)

    async def use(messages):
        async with await App.open(config) as app:
            await app.writer.store(GUILD, [message(app, n, f"{SAME} {n}") for n in messages])
            await found(app)

    asyncio.run(use(range(1, 300)))
    content = bytearray(config.database.read_bytes())
    content[len(content) // 2 :] = random.Random(0).randbytes(len(content) - len(content) // 2)
    config.database.write_bytes(content)
    with pytest.raises(StoreError, match="damaged"):
        asyncio.run(use([]))
    with pytest.raises(SystemExit):
        main(["doctor", "--config", str(config_file)])
    assert "s2v restore" in capsys.readouterr().out
    assert config.database.read_bytes() == content


async def test_a_second_process_is_refused_until_the_first_has_gone(config, config_file):
    code = "import asyncio, sys; from s2v_bot import create_bot; "
    code += "asyncio.run(create_bot(sys.argv[1]).setup_hook())"
    async with opened(config):
        command = [sys.executable, "-c", code, config_file]
        second = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert "Another s2v process is using" in second.stderr
    async with opened(config) as app:
        assert await found(app) == []


@pytest.mark.parametrize("damage", ["flipped", "cut", "missing"])
def test_a_damaged_model_cache_is_named(default, tmp_path, monkeypatch, damage):
    folder = shutil.copytree(converted_model(ENGLISH), tmp_path / ENGLISH.folder_name)
    monkeypatch.setenv("S2V_CACHE", str(tmp_path))
    with (folder / "model.bin").open("rb+") as file:
        file.seek(10_000_000)
        file.write(b"\x7f" * 64) if damage == "flipped" else file.truncate()
    if damage == "missing":
        (folder / "model.bin").unlink()
    with pytest.raises(ModelError, match="Delete that folder"):
        Sentence2Vec()
    shutil.rmtree(folder)


@pytest.mark.parametrize("is_large", [False, True])
async def test_erased_text_is_in_no_file_even_without_encryption(plain, monkeypatch, is_large):
    """With this seed, zeroing deleted rows is not enough."""
    rng, kept, erased = random.Random(0), {}, set()
    if is_large:
        monkeypatch.setattr(wiping, "REWRITE_AT_ONCE_BYTES", 0)

    def text():
        return f"mark{rng.getrandbits(48):012x} " + "말 " * rng.choice([1, 20, 100, 1500])

    async with opened(plain) as app:

        async def put(ids):
            erased.update(kept[id] for id in ids if id in kept)
            texts = {id: text() for id in ids}
            kept.update({id: each[:16] for id, each in texts.items()})
            places = {id: [THERE] if id % 7 == 0 else [] for id in ids}
            await app.writer.store(
                GUILD,
                [message(app, id, t, *places[id], author=id % 5) for id, t in texts.items()],
            )

        await put(range(1, 700))
        for _ in range(40):
            await put(rng.sample(list(kept), 3))
            ids = rng.sample(list(kept), 10)
            await app.eraser.delete(ids)
            erased.update(kept.pop(id) for id in ids)
        await app.eraser.forget(3)
        await app.eraser.delete_channel(GUILD, THERE.id)
        erased.update(kept.pop(id) for id in list(kept) if id % 5 == 3 or id % 7 == 0)
        if is_large:
            assert app.database.has_traces
            monkeypatch.setattr(wiping, "_LONGEST_WAIT_SECONDS", 0)
            await app.database.wipe()
        # By another process: closing a file in this one would drop SQLite's locks on it.
        files = (
            await asyncio.to_thread(
                subprocess.run,
                [sys.executable, "-c", READ_ALL, plain.data_dir],
                capture_output=True,
            )
        ).stdout
    assert all(mark.encode() in files for mark in kept.values())
    assert [mark for mark in erased if mark.encode() in files] == []


READ_ALL = """
import pathlib, sys
sys.stdout.buffer.writelines(p.read_bytes() for p in pathlib.Path(sys.argv[1]).iterdir())
"""
ODD = ["\ud800 lone", "nul \0 here", "e" + "\u0301" * 1990, "ㅋ" * 2000, "a" * 2000, "<" * 2000]
ODD += [
    "> " * 1000,
    "http://" + "a." * 990,
    "||" * 1000,
    "?" * 2000,
    "가: " * 600,
    "\n" * 1999 + "x",
]


@pytest.mark.both_stores
async def test_odd_text_passes_through_every_feature(review, caplog):
    world = review.world
    await world.slash(world.manager, "s2v suggest on", channel=world.general)
    raiders = [review.raider() for _ in range(3)]
    for text in ODD:
        await world.slash(world.manager, "s2v answers add", question=f"why {text}", answer=text)
        for raider in raiders:
            await raider.send(world.general, f"why free nitro {text}"[:2000])
        await world.slash(raiders[0], "similar", text=f"{text}{text}")
    for command in ("s2v review groups", "s2v review replay", "s2v report", "s2v answers list"):
        assert (await world.slash(world.manager, command)).embeds
    assert len(world.stored()) == 3 * len(ODD)
    assert review.cards
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


@pytest.mark.parametrize("name", ["deep.json", "deep.jsonl"])
def test_a_deeply_nested_file_is_refused(tmp_path, name):
    (tmp_path / name).write_text("[" * 200_000 + "]" * 200_000)
    with pytest.raises(SystemExit, match=name):
        main(["groups", str(tmp_path / name), "--model", "light"])


def test_a_huge_file_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**10)
    for command in (["groups"], ["suggest", "why", "--from"]):
        with pytest.raises(SystemExit, match="more than 500 MB"):
            main([*command, str(tmp_path / "huge.csv"), "--model", "light"])


async def test_a_text_that_the_model_fails_on_holds_up_no_other(app, monkeypatch, caplog):
    encode = Sentence2Vec.encode

    def failing_on(word):
        def failing(self, texts):
            if any(word in text for text in texts):
                raise IndexError(texts)
            return encode(self, texts)

        monkeypatch.setattr(Sentence2Vec, "encode", failing)

    failing_on("poison")
    await app.writer.store(
        GUILD, [message(app, n, t) for n, t in enumerate([SAME, "poison", QUESTION], 1)]
    )
    assert await found(app) == [3, 1]
    assert "Message 2" in caplog.text
    assert "poison" not in caplog.text
    failing_on("")
    with pytest.raises(IndexError):
        await app.writer.store(GUILD, [message(app, 1, OTHER)])
    assert (await app.tables.messages.get(1)).text == SAME
