"""Blocking work on a SQLite file that isn't in use yet: inspect, lock, upgrade and seal it."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

import sqlcipher3

from s2v.errors import StoreError, WrongKey
from s2v.store import migrations
from s2v.store.backends import locks
from s2v.store.backends.database import check_usable
from s2v.store.backends.sqlite.connections import connect, explaining_errors

_PLAIN_HEADER = b"SQLite format 3\0"


class PreparedFile(NamedTuple):
    """A file that is ready for connections."""

    version: int
    locks: ExitStack


def prepare(
    path: Path,
    key: str | None,
    *,
    format: int | None,
    locked: bool,
    application_id: int | None,
) -> PreparedFile:
    """Make the file, or check that it is ours to use. Only then lock and upgrade it."""
    with explaining_errors(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(_connect_checking_key(path, key)) as connection, ExitStack() as held:
            version = _checked_version(connection, path, application_id)
            if locked:
                held.enter_context(locks.as_owner(path))
            if format is not None:
                connection.execute("PRAGMA journal_mode = WAL")
                version = _migrate(connection, format)
            return PreparedFile(version, held.pop_all())


def is_encrypted(path: Path) -> bool | None:
    """Return whether a file lacks SQLite's plain header, or None if it is missing or empty."""
    with explaining_errors(path), suppress(FileNotFoundError), path.open("rb") as file:
        if header := file.read(len(_PLAIN_HEADER)):
            return header != _PLAIN_HEADER
    return None


def seal(path: Path, key: str | None) -> None:
    """Take a closed file out of write-ahead mode, so that it can be read on a read-only disk."""
    with explaining_errors(path), closing(connect(path, key)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")


def checkpoint(path: Path, key: str | None) -> None:
    """Move all that is committed from the write-ahead log into the file itself."""
    with explaining_errors(path), closing(connect(path, key)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _connect_checking_key(path: Path, key: str | None) -> sqlcipher3.Connection:
    try:
        return connect(path, key)
    except sqlcipher3.DatabaseError as error:
        if key and "not a database" in str(error):
            raise WrongKey(str(path)) from error
        raise


def _checked_version(
    connection: sqlcipher3.Connection, path: Path, application_id: int | None
) -> int:
    """Return the file's format, after refusing a file that is newer or someone else's."""
    version = _read_number(connection, "PRAGMA user_version")
    owner = None
    if _read_number(connection, "SELECT count(*) FROM sqlite_schema"):
        if _read_number(connection, "PRAGMA application_id") != migrations.APPLICATION_ID:
            raise StoreError(f"{path} is another program's database. Set database to a new file.")
        owner = _read_number(connection, "SELECT value FROM meta WHERE key = 'application'")
    check_usable(str(path), version, owner, application_id)
    return version


def _migrate(connection: sqlcipher3.Connection, format: int) -> int:
    """Apply each missing step in one transaction with its number. Return the format reached."""
    version = _read_number(connection, "PRAGMA user_version")
    for step in range(version + 1, format + 1):
        connection.executescript(
            f"""
            BEGIN IMMEDIATE;
            {migrations.sqlite_script(step)}
            PRAGMA application_id = {migrations.APPLICATION_ID};
            PRAGMA user_version = {step};
            COMMIT;
            """
        )
    return max(version, format)


def _read_number(connection: sqlcipher3.Connection, sql: str) -> int:
    """Return a query's one value, or 0 if it has no row."""
    row = connection.execute(sql).fetchone()
    return int(row[0]) if row else 0
