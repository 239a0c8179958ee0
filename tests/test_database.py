import os
import shutil
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from test_archive import GUILD, HERE, found, message, opened, suggested
from test_segments import segment_texts
from world import SAME, query

from s2v.app import App
from s2v.errors import StoreError
from s2v.records.answer import Trust
from s2v.records.history import Cursor, Gap, Rule
from s2v.records.search import Scope
from s2v.search.encode_queue import pack
from s2v.search.readings import TypedQuery
from s2v.store import migrations
from s2v.store.backends.copying import copy
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite


async def fill(config):
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 1, SAME)])


def on_disk(config):
    return {path.name: path.read_bytes() for path in config.data_dir.iterdir()}


async def assert_refused_untouched(config, reason, application_id=None):
    before = on_disk(config)
    with pytest.raises(StoreError, match=reason):
        await App.open(config, application_id)
    assert on_disk(config) == before


async def test_text_and_vectors_are_encrypted_under_a_new_private_key(config, light, caplog):
    (vector,) = pack(light.encode([SAME]), [SAME])
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 1, SAME)])
        files = b"".join(on_disk(config).values())
    assert SAME.encode() not in files
    assert vector[:64] not in files
    assert query(config, "SELECT vector FROM vectors") == [(vector,)]
    assert "Back it up" in caplog.text
    assert not config.key_file.is_relative_to(config.data_dir)
    assert os.name == "nt" or stat.S_IMODE(config.key_file.stat().st_mode) == 0o600


async def test_a_wrong_or_missing_key_changes_nothing(config, monkeypatch):
    await fill(config)
    key = config.key_file.read_text()
    config.key_file.unlink()
    await assert_refused_untouched(config, "key is missing")
    assert not config.key_file.exists()
    config.key_file.write_text("")
    await assert_refused_untouched(config, "is empty")
    config.key_file.write_text("0" * 64)
    await assert_refused_untouched(config, "s2v.key does not open")
    monkeypatch.setenv("S2V_KEY", "it's a guess")
    await assert_refused_untouched(config, "S2V_KEY does not open")
    monkeypatch.setenv("S2V_KEY", key)
    async with opened(config) as app:
        assert await found(app) == [1]


async def test_a_wrong_key_after_a_crash_loses_nothing_from_the_log(config, tmp_path, monkeypatch):
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 1, SAME)])
        crashed = shutil.copytree(config.data_dir, tmp_path / "crashed")
    config = replace(config, database=crashed / "s2v.db")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setenv("S2V_KEY", "0" * 64)
        await App.open(config)
    async with opened(config) as app:
        assert await found(app) == [1]


async def test_a_passphrase_in_the_environment_needs_no_key_file(config, monkeypatch):
    monkeypatch.setenv("S2V_KEY", "열쇠 with a ' in it")
    await fill(config)
    async with opened(config) as app:
        assert await found(app) == [1]
    assert not config.key_file.exists()


async def test_encryption_can_be_off_and_then_erased_text_leaves_the_files(config):
    plain = replace(config, encrypt=False)
    await fill(plain)
    assert not config.key_file.exists()
    assert SAME.encode() in b"".join(on_disk(config).values())
    await assert_refused_untouched(config, "is not encrypted")
    async with opened(plain) as app:
        await app.eraser.forget(5)
        assert SAME.encode() not in b"".join(on_disk(config).values())


async def test_an_encrypted_store_is_not_opened_as_a_plain_one(config):
    await fill(config)
    await assert_refused_untouched(replace(config, encrypt=False), "is encrypted")


async def test_another_application_can_change_nothing(config):
    await fill(config)
    await assert_refused_untouched(config, "belongs to Discord application 1", application_id=2)
    app = await App.open(config)
    for attempt in (lambda: app.database.claim(2), lambda: app.eraser.delete_guild(GUILD)):
        with pytest.raises(StoreError, match="belongs to"):
            await attempt()
    assert await found(app) == [1]
    await app.close()


async def test_a_newer_database_is_refused_untouched(config):
    await fill(config)
    query(config, f"PRAGMA user_version = {len(migrations.MIGRATIONS) + 1}")
    await assert_refused_untouched(config, "newer s2v")


async def test_another_programs_database_is_refused_untouched(config):
    config.data_dir.mkdir()
    with closing(sqlite3.connect(config.database)) as connection:
        connection.execute("CREATE TABLE notes (body)")
    await assert_refused_untouched(replace(config, encrypt=False), "another program")


async def install_released_store(config, format, monkeypatch):
    """Put a released format's sample where the config says, still in that format."""
    config.data_dir.mkdir()
    shutil.copy(Path(__file__).parent / "data" / f"format-{format}.db", config.database)
    monkeypatch.setenv("S2V_KEY", f"format {format}")
    if not config.postgres:
        return
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS[:format])
        async with (
            await Sqlite.open(config.database, f"format {format}", format=None) as sample,
            await open_database(config, "alone") as target,
            sample.snapshot() as pages,
        ):
            await copy(pages, target)
    assert query(config, "SELECT version FROM s2v_format") == [(format,)]


@pytest.mark.both_stores
async def test_a_database_in_format_1_opens_whole(config, monkeypatch):
    await install_released_store(config, 1, monkeypatch)
    async with opened(config) as app:
        await app.rebuild()
        assert await found(app) == [7]
        assert (await app.tables.messages.get(7)).text == SAME
        assert await app.tables.places.cursor(HERE.id) == Cursor(7, (Gap(0, 8),))  # for reply links
        assert await app.tables.posts.lines(8) == {0: "a quote"}
        assert app.tables.settings.rules == {GUILD: {GUILD: Rule("role", on=True)}}
        assert (app.tables.settings.languages, app.tables.opt_outs.user_ids) == ({GUILD: "ko"}, {6})


@pytest.mark.both_stores
async def test_a_database_in_format_2_opens_whole(config, monkeypatch):
    await install_released_store(config, 2, monkeypatch)
    async with await App.open(config) as app:
        await app.rebuild()
        ((guild_id, levels),) = app.tables.settings.levels.items()
        assert (levels, app.tables.settings.retention) == ({guild_id: "high"}, {guild_id: 36_500})
        assert app.tables.settings.logs
        [help_channels] = app.tables.settings.help_channels.values()
        assert [each.confirmed_only for each in help_channels.values()] == [True]
        access_channel_ids = frozenset(await app.tables.places.access_channel_ids(guild_id))
        (offer,) = await suggested(app, guild_id, SAME, access_channel_ids)
        assert (offer.trust, offer.helped) == (Trust.MARKED, 1)
        (offer,) = await suggested(app, guild_id, "환불 신청 어디서 해요", access_channel_ids)
        assert offer.answer == "상점 메뉴에서요"
        assert (await app.tables.suggestions.get(1)).state == "solved"
        assert (await app.tables.cases.get(1)).verdict == "spam"
        assert "nitro" in (await app.tables.cases.text(1))[0]
        assert len(await app.tables.cases.cleared(guild_id)) == 3


@pytest.mark.both_stores
async def test_a_database_in_format_3_opens_whole(config, monkeypatch):
    await install_released_store(config, 3, monkeypatch)
    async with await App.open(config) as app:
        for table in migrations.tables(3):
            assert await app.database.read(f"SELECT 1 FROM {table}"), table
        await app.rebuild()
        (guild_id,) = app.tables.settings.rules
        access_channel_ids = frozenset(await app.tables.places.access_channel_ids(guild_id))
        (offer,) = await suggested(app, guild_id, SAME, access_channel_ids)
        assert (offer.trust, offer.helped) == (Trust.MARKED, 1)
        (offer,) = await suggested(app, guild_id, "where is the shop", access_channel_ids)
        assert offer.answer == "in town"
        assert (await app.tables.cases.get(1)).verdict == "not_spam"
        assert "boosting" in (await app.tables.cases.text(2))[0]


@pytest.mark.both_stores
async def test_a_database_in_format_4_opens_whole(config, monkeypatch):
    await install_released_store(config, 4, monkeypatch)
    # Its server keeps messages for a year, and what is past that gets no new vector.
    when_written = datetime(2026, 1, 2, tzinfo=UTC).timestamp()
    async with await App.open(config, clock=lambda: when_written) as app:
        for table in migrations.tables(4):
            assert await app.database.read(f"SELECT 1 FROM {table}"), table
        await app.rebuild()
        ((guild_id, slang),) = app.tables.settings.slang.items()
        assert slang == {"gb": "group buy"}
        assert app.tables.settings.bot_channels[guild_id]
        assert "the blue mount where do I get it?" in await segment_texts(app, guild_id)


@pytest.mark.both_stores
async def test_a_database_in_format_6_opens_whole(config, monkeypatch):
    await install_released_store(config, 6, monkeypatch)
    when_written = datetime(2026, 1, 2, tzinfo=UTC).timestamp()
    async with await App.open(config, clock=lambda: when_written) as app:
        for table in migrations.tables(6):
            assert await app.database.read(f"SELECT 1 FROM {table}"), table
        await app.rebuild()
        ((guild_id, domains),) = app.tables.settings.allowed_domains.items()
        assert domains == {"example.com"}
        latest, *_ = await app.tables.cases.remembered(guild_id, when_written, when_written)
        assert (latest.case.verdict, latest.case.kind) == ("spam", "channels")
        assert len(latest.hashes.pictures) == 1
        assert "the blue mount where do I get it?" in await segment_texts(app, guild_id)


@pytest.mark.both_stores
async def test_an_upgrade_gives_stored_messages_keywords_and_reads_history_again(
    config, monkeypatch
):
    await install_released_store(config, 2, monkeypatch)
    async with await App.open(config) as app:
        await app.rebuild()
        (guild_id,) = app.tables.settings.rules
        channel_ids = frozenset(await app.tables.places.access_channel_ids(guild_id))
        search = await app.search.prepare(
            guild_id, TypedQuery("재설정"), Scope(channel_ids), slice(5)
        )
        (match, *_) = await search.rank(await search.retrieve(channel_ids))
        assert "재설정" in match.message.text
        cursor = await app.tables.places.cursor(match.message.place.id)
        assert cursor.gaps == (Gap(0, cursor.newest_id + 1),)


@pytest.mark.parametrize("store", ["postgres"])
async def test_a_postgres_store_in_format_2_is_upgraded_with_its_rows(config, monkeypatch):
    await install_released_store(config, 2, monkeypatch)
    messages = query(config, "SELECT seq, guild_id, is_title, text FROM messages ORDER BY seq")
    last_seq, guild_id, _, _ = messages[-1]
    query(config, "INSERT INTO opt_outs VALUES (77)")
    query(config, "UPDATE cases SET judged_by = 77")
    await (await open_database(config)).close()
    assert query(config, "SELECT version FROM s2v_format") == [(len(migrations.MIGRATIONS),)]
    assert query(config, "SELECT seq, guild_id, part, text FROM messages ORDER BY seq") == messages
    assert query(config, "SELECT guild_id, last_seq FROM rereadings") == [(guild_id, last_seq)]
    assert query(config, "SELECT DISTINCT judged_by FROM cases") == [(None,)]
    next_seq = "SELECT nextval(pg_get_serial_sequence('messages', 'seq'))"
    assert query(config, next_seq) == [(last_seq + 1,)]


def test_migration_files_are_numbered_without_a_gap_or_a_repeat():
    files = sorted(Path(migrations.__file__).parent.glob("*.sql"))
    numbers = [int(file.name[:4]) for file in files if file.suffixes == [".sql"]]
    assert numbers == list(range(1, len(migrations.MIGRATIONS) + 1))


async def test_a_migration_applies_whole_or_not_at_all(config, monkeypatch):
    await fill(config)
    released, step = migrations.MIGRATIONS, "ALTER TABLE messages ADD COLUMN extra;"
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, f"{step} NONSENSE;"])
    with pytest.raises(StoreError):
        await App.open(config)
    assert query(config, "PRAGMA user_version") == [(len(released),)]
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, step])
    async with opened(config) as app:
        assert await found(app) == [1]
    assert query(config, "SELECT extra FROM messages") == [(None,)]


async def test_an_upgrade_pairs_stored_messages_by_the_present_rules(config):
    lines = [("패드로 할 수 있나요?", 5, None), ("패드는 안돼요", 6, 1), ("감사합니다", 5, 2)]
    async with opened(config) as app:
        await app.writer.store(
            GUILD,
            [
                replace(message(app, id, text, author=author), reply_to=reply_to)
                for id, (text, author, reply_to) in enumerate(lines, start=1)
            ],
        )
    query(config, "UPDATE messages SET act = 1 WHERE id = 2")  # as format 2 read it
    query(config, "DELETE FROM questions")
    query(config, "INSERT INTO rereadings SELECT guild_id, max(seq) FROM messages GROUP BY 1")
    async with opened(config) as app:
        await app.rebuild()
        (offer,) = await app.tables.answers.of_burst(2)
    assert offer.trust == Trust.THANKED
    assert query(config, "SELECT * FROM rereadings") == []
