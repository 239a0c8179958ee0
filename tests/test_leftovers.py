"""What a killed backup, restore or rekey leaves behind is deleted, and nothing else is."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import simcord
from test_operating import USER, fill
from world import SAME, query

from s2v.errors import StoreError
from s2v.operations import store_files
from s2v.operations.backup import back_up
from s2v.operations.forget import forget
from s2v.operations.rekey import rekey
from s2v.operations.restore import restore
from s2v.store.backends.opening import open_database
from s2v_bot import create_bot

KILLED_STATUS = 9
DIE_AT_RENAME = f"""
import os, sys
from s2v_bot.cli import main

def die(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(sys.argv[1]):
        os._exit({KILLED_STATUS})

sys.addaudithook(die)
main(sys.argv[2:])
"""


def copies_of_the_store(folder):
    return {file.name for file in folder.rglob("*") if file.stat().st_size > 50_000}


async def kill_at_rename(ending, *arguments):
    line = [sys.executable, "-c", DIE_AT_RENAME, ending, *map(str, arguments)]
    ended = await asyncio.to_thread(subprocess.run, line, cwd=Path(__file__).parent.parent)
    assert ended.returncode == KILLED_STATUS


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("backup", ".unfinished"),
        ("restore", ".unfinished"),
        ("restore", ".restored"),
        ("rekey", ".rekeyed"),
    ],
)
async def test_the_next_erasure_deletes_what_a_killed_command_left(
    config, config_file, tmp_path, command, ending
):
    await fill(config)
    await back_up(config, tmp_path / "first")
    files = {"backup": [tmp_path / "second"], "restore": [tmp_path / "first"], "rekey": []}
    await kill_at_rename(ending, command, *files[command], "--config", config_file)
    assert copies_of_the_store(tmp_path) > {"s2v.db", "first"}

    await forget(config, USER)
    assert copies_of_the_store(tmp_path) == {"s2v.db", "first"}
    assert query(config, "SELECT text FROM messages") == [(SAME,)]


async def test_starting_the_bot_deletes_a_staged_store_but_not_a_replaced_one(config, config_file):
    async with simcord.run(create_bot(config_file)):
        pass
    await back_up(config, config_file.with_name("first"))
    restored = await restore(config, config_file.with_name("first"), [])
    staged = store_files.beside(config.database, store_files.RESTORED)
    staged.touch()
    async with simcord.run(create_bot(config_file)):
        assert not staged.exists()
        assert restored.previous.exists()


async def test_a_backup_that_is_being_written_is_left_alone(config, tmp_path, monkeypatch):
    await fill(config)
    seal = store_files.seal

    def forget_and_seal(*arguments):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, forget(config, USER)).result()
        assert arguments[0].exists()
        seal(*arguments)

    monkeypatch.setattr(store_files, "seal", forget_and_seal)
    assert (await back_up(config, tmp_path / "copy")).messages == 1


async def test_a_rekey_that_is_refused_leaves_the_file_of_the_one_at_work(config):
    await fill(config)
    staged = store_files.beside(config.database, store_files.REKEYED)
    async with await open_database(config, "alone"):
        staged.touch()
        with pytest.raises(StoreError, match="Another s2v process"):
            await rekey(config)
        assert staged.exists()
