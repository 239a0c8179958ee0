"""Backups, keys, the doctor, metrics, and starting up."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import aiohttp
import pytest
import simcord
from test_archive import GUILD, HERE, THERE, found, message, opened
from world import OTHER, QUESTION, SAME, World, query

from s2v.errors import StoreError
from s2v.operations import store_files
from s2v.operations.backup import back_up
from s2v.operations.forget import forget
from s2v.operations.rekey import rekey
from s2v.operations.restore import restore
from s2v.records.history import Gap, Rule
from s2v.store.backends import keys
from s2v.store.backends.opening import open_database
from s2v.store.ledger import Ledger
from s2v_bot import create_bot, restart_backoff
from s2v_bot.cli import main

USER = 123456789012345678
ROOT = Path(__file__).parent.parent


@pytest.fixture
def s2v(config_file, capsys):
    async def run(*arguments):
        await asyncio.to_thread(main, [*map(str, arguments), "--config", str(config_file)])
        return capsys.readouterr().out

    return run


async def fill(config):
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 1, SAME)])


@pytest.mark.both_stores
async def test_a_restore_brings_back_nothing_that_was_erased_since(config, s2v, tmp_path):
    on = {HERE.id: Rule("channel", True), THERE.id: Rule("channel", True)}
    async with opened(config) as app:
        await app.eraser.change_rules(GUILD, lambda _: on)
        await app.eraser.forget(7)
        await app.eraser.resume(7, 0)
        await app.eraser.forget(8)
        posts = [(1, HERE, 7), (2, HERE, 5), (3, HERE, USER), (4, THERE, 5), (5, HERE, 5)]
        await app.writer.store(
            GUILD, [message(app, id, f"{SAME} {id}", *rest) for id, *rest in posts]
        )
        said = await s2v("backup", tmp_path / "copy")
        await app.eraser.delete([2])
        await s2v("forget", "--user", USER)
        await app.eraser.resume(8, 0)
        await app.eraser.change_rules(GUILD, lambda _: {HERE.id: on[HERE.id]}, lambda p: p == THERE)
        await app.writer.store(GUILD, [message(app, 5, OTHER), message(app, 6, QUESTION)])
        with pytest.raises(SystemExit, match="Another s2v process"):
            await s2v("restore", tmp_path / "copy")
    assert "useless without the key" in said
    assert SAME.encode() not in (tmp_path / "copy").read_bytes()
    assert SAME not in config.ledger.read_text()
    if not config.postgres:
        config.database.write_bytes(b"damaged")
    assert "Restored 1 messages" in await s2v("restore", tmp_path / "copy")
    async with opened(config) as app:
        assert await found(app) == [1]
        assert app.tables.opt_outs.user_ids == {USER}
        assert app.tables.settings.rules[GUILD].keys() == {HERE.id}
        assert (await app.tables.places.cursor(HERE.id)).gaps == (Gap(4, 6),)
        await app.writer.store(GUILD, [message(app, 9, QUESTION)])
        assert await found(app) == [9, 1]


@pytest.mark.parametrize("whole_server", [True, False])
async def test_a_restore_keeps_indexing_on_where_it_was_turned_off_and_on_again(
    world, s2v, tmp_path, whole_server
):
    target = {} if whole_server else {"channel": world.general}
    await world.index(**target)
    await world.alice.send(world.general, QUESTION)
    deleted_while_off = await world.alice.send(world.general, SAME)
    await s2v("backup", tmp_path / "copy")
    await world.turn_off(**target)
    world.delete_unseen(world.backend.get_message(world.general.id, deleted_while_off.id))
    await world.index(**target)
    await world.env.bot.unload_extension("s2v_cogs")

    assert "Restored 0 messages" in await s2v("restore", tmp_path / "copy")
    await world.restart()
    await world.alice.send(world.general, OTHER)
    assert world.stored() == sorted([QUESTION, OTHER])


async def test_a_ledger_in_the_released_format_is_replayed(config, s2v, tmp_path):
    async with opened(config) as app:
        await app.eraser.forget(USER)
        await app.writer.store(GUILD, [message(app, 1, SAME), message(app, 2, SAME, THERE)])
    await s2v("backup", tmp_path / "copy")
    rules = [[HERE.id, "channel", True, None], [THERE.id, "channel", False, None]]
    ledger = Ledger(config.ledger)
    await ledger.record("places", GUILD, rules, [THERE.id], None)
    await ledger.record("resume", USER)

    await s2v("restore", tmp_path / "copy")
    async with opened(config) as app:
        assert await found(app) == [1]
        assert app.tables.opt_outs.user_ids == set()
        assert app.tables.settings.rules[GUILD] == {
            HERE.id: Rule("channel", True),
            THERE.id: Rule("channel", False),
        }


@pytest.mark.both_stores
async def test_a_backup_is_of_one_moment_while_messages_arrive(config, tmp_path):
    async with opened(config) as app:
        backing_up, id = None, 0
        while not backing_up or not backing_up.done():
            await app.writer.store(
                GUILD, [message(app, id + n, f"{SAME} {id + n}") for n in range(1, 51)]
            )
            id += 50
            if id == 500:
                backing_up = asyncio.create_task(back_up(config, tmp_path / "copy"))
    copied, _ = backing_up.result()
    assert 500 <= copied < id and copied % 50 == 0
    copy = replace(config, postgres=None, database=tmp_path / "copy")
    assert query(copy, "SELECT count(*), max(id) FROM messages") == [(copied, copied)]
    assert query(copy, "SELECT count(*) FROM vectors") == [(copied,)]


async def test_a_restore_without_its_ledger_or_key_changes_nothing(config, s2v, tmp_path):
    await fill(config)
    await s2v("backup", tmp_path / "copy")
    with pytest.raises(SystemExit, match="exists already"):
        await s2v("backup", tmp_path / "copy")
    saved = config.ledger.rename(tmp_path / "saved")
    shutil.rmtree(config.data_dir)
    for file, cause in [("copy", "--no-ledger"), ("saved", "No key"), ("none", "not a backup")]:
        with pytest.raises(SystemExit, match=cause):
            await s2v("restore", tmp_path / file)
    assert not config.database.exists()
    for option in (["--ledger", saved], ["--no-ledger"]):
        assert "Restored 1" in await s2v("restore", tmp_path / "copy", *option)


async def test_a_released_store_is_backed_up_as_it_is_and_restored(
    config, s2v, tmp_path, monkeypatch
):
    config.data_dir.mkdir()
    shutil.copy(ROOT / "tests/data/format-1.db", config.database)
    released = config.database.read_bytes()
    monkeypatch.setenv("S2V_KEY", "format 1")
    assert "will upgrade" in await s2v("doctor")
    await s2v("backup", tmp_path / "copy")
    assert config.database.read_bytes() == released
    await s2v("restore", tmp_path / "copy")
    async with opened(config) as app:
        assert (await app.tables.messages.get(7)).text == SAME


@pytest.mark.both_stores
async def test_forgetting_from_outside_reaches_the_running_bot(world, s2v):
    await world.index()
    await world.alice.send(world.general, SAME)
    reply = await world.typed(world.bob, f"!similar {QUESTION}")
    assert "Erased 1" in await s2v("forget", "--user", world.alice.id)
    await world.alice.send(world.general, QUESTION)
    assert world.stored() == []
    await world.env.advance_time(301)
    assert SAME not in world.now(reply).embeds[0].description


async def test_a_new_key_opens_the_store_and_old_backups_still_restore(
    config, s2v, tmp_path, monkeypatch
):
    await fill(config)
    await s2v("backup", tmp_path / "copy")
    old = config.key_file.read_text()
    await s2v("rekey")
    assert config.key_file.read_text() != old
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="does not open"):
        patch.setenv("S2V_KEY", old)
        await fill(config)
    await s2v("restore", tmp_path / "copy")
    assert query(config, "SELECT text FROM messages") == [(SAME,)]

    monkeypatch.setenv("S2V_KEY", config.key_file.read_text())
    with pytest.raises(SystemExit, match="S2V_NEW_KEY"):
        await s2v("rekey")
    monkeypatch.setenv("S2V_NEW_KEY", "another")
    await s2v("rekey")
    monkeypatch.setenv("S2V_KEY", "another")
    async with opened(config) as app:
        assert await found(app) == [1]


@pytest.mark.parametrize(
    "step",
    [
        "s2v.store.backends.keys.write_pending_key",
        "s2v.store.backends.keys.adopt_pending_key",
        "s2v.operations.store_files.copy",
    ],
)
async def test_a_change_of_key_that_is_cut_short_loses_nothing(config, monkeypatch, step):
    await fill(config)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(step, lambda *_: 1 / 0)
        await rekey(config)
    async with opened(config) as app:
        assert await found(app) == [1]
    assert not keys.pending_key(config)


async def test_the_doctor_makes_nothing_and_says_how_to_fix_each_fault(
    config, config_file, s2v, capsys, monkeypatch
):
    async def faults():
        with pytest.raises(SystemExit):
            await s2v("doctor")
        return [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")]

    assert (await s2v("doctor")).count("ok ") == 5
    assert not config.data_dir.exists() and not config.key_file.exists()
    await fill(config)
    assert "with 1 messages" in await s2v("doctor")
    config.key_file.unlink()
    config_file.write_text('model = "nowhere"')
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(1, 1, 0))
    remedies = ["S2V_KEY", "S2V_KEY", '"light"', "Make more room"]
    assert all(remedy in line for remedy, line in zip(remedies, await faults(), strict=True))
    config_file.write_text("modle = 1")
    assert 'Did you mean "model"' in "".join(await faults())


@pytest.mark.parametrize("store", ["postgres"])
async def test_the_doctor_checks_postgres(config, s2v):
    assert "first start will make it" in await s2v("doctor")
    await fill(config)
    assert "is sound, with 1 messages" in await s2v("doctor")


async def test_health_and_metrics_hold_counts_and_no_text(config_file):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    config_file.write_text(f'model = "light"\nmetrics_port = {port}')
    async with simcord.run(create_bot(config_file)) as env:
        world = World(env, config_file)
        await world.index()
        await world.alice.send(world.general, SAME)
        await world.search(world.bob)
        assert env.bot.get_cog("s2v metrics")._runner.addresses == [("127.0.0.1", port)]
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as client:
            assert (await client.get("/health")).status == 200
            text = await (await client.get("/metrics")).text()
    for line in ("stored_total 1.0", "search_seconds_count 1.0", "ingest_lag_seconds_count 1.0"):
        assert line in text
    assert 's2v_queue_depth{queue="backfill"} 0.0' in text
    assert text.isascii()
    assert str(world.guild.id) not in text


def test_failed_starts_wait_longer_and_longer_until_one_ends_well(config, monkeypatch):
    waits = []
    monkeypatch.setattr(restart_backoff.time, "sleep", waits.append)
    for _ in range(12):
        with pytest.raises(ZeroDivisionError), restart_backoff.backing_off(config):
            _ = 1 / 0
    assert waits == [10, 20, 40, 80, 160, 320, 640, 900, 900]
    for _ in range(2):
        with restart_backoff.backing_off(config):
            pass
    assert len(waits) == 10
    assert all(86_400 / restart_backoff.wait_after(99, n) * n < 1000 for n in (1, 8, 200))


@pytest.mark.skipif(os.name != "posix", reason="a shell script")
def test_the_containers_entry_point_insists_on_a_key(tmp_path):
    (tmp_path / "s2v").write_text('#!/bin/sh\necho "ran $1"')
    (tmp_path / "s2v").chmod(0o755)

    def start(**variables):
        command = ["/bin/sh", ROOT / "examples/entrypoint.sh", "run"]
        return subprocess.run(command, env={"PATH": tmp_path, **variables}, capture_output=True)

    assert b"S2V_KEY" in start().stderr
    assert (start().stdout, start(S2V_KEY="k").stdout) == (b"", b"ran run\n")


@pytest.mark.both_stores
@pytest.mark.parametrize("command", ["restore", "rekey"])
async def test_a_forget_is_refused_while_the_store_is_replaced(
    config, config_file, tmp_path, monkeypatch, command
):
    if config.postgres and command == "rekey":
        pytest.skip("PostgreSQL has no key")
    await fill(config)
    await back_up(config, tmp_path / "copy")
    copy = store_files.copy
    attempts = []

    async def copy_and_forget(*arguments):
        counts = await copy(*arguments)
        if not attempts:
            line = [sys.executable, "-m", "s2v_bot", "forget", "--user", str(USER)]
            line += ["--config", config_file]
            attempts.append(await asyncio.to_thread(subprocess.run, line, capture_output=True))
        return counts

    monkeypatch.setattr(store_files, "copy", copy_and_forget)
    if command == "restore":
        await restore(config, tmp_path / "copy", [])
    else:
        await rekey(config)
    assert attempts[0].returncode == 1
    assert b"Nothing was changed: try again" in attempts[0].stderr
    await forget(config, USER)
    assert query(config, "SELECT user_id FROM opt_outs") == [(USER,)]


@pytest.mark.both_stores
async def test_the_store_is_not_replaced_under_a_guest(config, tmp_path):
    await fill(config)
    await back_up(config, tmp_path / "copy")
    async with await open_database(config, "guest"), await open_database(config, "guest"):
        with pytest.raises(StoreError, match="Another s2v process"):
            await restore(config, tmp_path / "copy", [])


KILLED_AT_A_RENAME = """
import os, sys
from s2v_bot.cli import main

left = int(sys.argv[1])

def die(event, arguments):
    global left
    if event in ("os.rename", "os.link") and "s2v.db" in str(arguments):
        left -= 1
        if left < 0:
            os._exit(9)

sys.addaudithook(die)
main(sys.argv[2:])
"""


async def test_a_restore_that_is_killed_at_any_rename_leaves_a_whole_store(
    config, config_file, tmp_path
):
    await fill(config)
    await back_up(config, tmp_path / "copy")
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 2, QUESTION)])
    for renames in count():
        command = [sys.executable, "-c", KILLED_AT_A_RENAME, str(renames), "restore"]
        command += [tmp_path / "copy", "--config", config_file]
        status = (await asyncio.to_thread(subprocess.run, command, capture_output=True)).returncode
        if status == 0:
            break
        assert status == 9
        assert query(config, "SELECT id FROM messages ORDER BY id") == [(1,), (2,)]
    assert renames >= 3
    assert query(config, "SELECT id FROM messages") == [(1,)]


async def test_a_lost_store_fails_the_doctor_and_its_opt_outs_pass_to_the_next(
    world, config, s2v, capsys
):
    await world.index()
    await world.slash(world.alice, "mydata forget")
    await world.env.bot.unload_extension("s2v_cogs")
    config.database.unlink()
    with pytest.raises(SystemExit):
        await s2v("doctor")
    assert "FAIL  database: The store is missing" in capsys.readouterr().out
    await world.restart()
    await world.index()
    await world.alice.send(world.general, SAME)
    await world.bob.send(world.general, OTHER)
    assert world.stored() == [OTHER]


async def test_a_wipe_that_fails_is_logged_and_fails_the_doctor_once_overdue(
    config, s2v, monkeypatch, caplog, capsys
):
    await fill(config)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(1, 1, 0))
        async with opened(config) as app:
            await app.eraser.delete([1])
    assert "could not be wiped" in caplog.text
    assert "Make more room" in caplog.text
    query(config, "UPDATE meta SET value = value - 3 * 86400 WHERE key = 'erased_at'")
    with pytest.raises(SystemExit):
        await s2v("doctor")
    assert "erased days ago" in capsys.readouterr().out
    async with opened(config) as app:
        await app.database.wipe()
    assert "FAIL" not in await s2v("doctor")


def open_files():
    found = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found.add(descriptor.readlink())
    return found


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads Linux's list of open files")
async def test_the_working_copy_of_a_wipe_lies_beside_the_database(app, config):
    async with app.database.write() as session:  # more than SQLite would hold in memory
        rows = [(n, "x" * 100_000) for n in range(400)]
        await session.run_many("INSERT INTO languages VALUES (?, ?)", rows)
        await session.run("INSERT INTO meta VALUES ('erased_at', 0)")
    wiping, temporary = asyncio.create_task(app.database.wipe()), set()
    while not wiping.done():
        temporary |= await asyncio.to_thread(open_files)
    assert {path.parent for path in temporary if "etilqs" in path.name} == {config.data_dir}
