"""Keep s2v's processes out of each other's way on a SQLite file. A lock ends with its process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, ReadWriteLock, Timeout

from s2v.errors import StoreError


@contextmanager
def as_owner(database: Path) -> Iterator[None]:
    """Keep off any other bot, and any command that replaces or moves the store."""
    lock = FileLock(f"{database}.lock", thread_local=False, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise StoreError(
            f"Another s2v process is using {database}. Stop it first. To run several processes, "
            "move the store to PostgreSQL with `s2v copy-store`."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def as_guest(database: Path) -> Iterator[None]:
    """Keep off any command that replaces the store. The bot and other guests may go on."""
    with closing(_guest_lock(database)) as lock:
        try:
            lock.acquire_read(blocking=False)
        except Timeout:
            raise being_replaced(str(database)) from None
        yield


@contextmanager
def without_guests(database: Path) -> Iterator[None]:
    """Keep off the guests, `s2v forget`, `backup` and `doctor`, while the store is replaced."""
    with closing(_guest_lock(database)) as lock:
        try:
            lock.acquire_write(blocking=False)
        except Timeout:
            raise StoreError(
                f"Another s2v process is using {database}. Try again when it is done."
            ) from None
        yield


def being_replaced(name: str) -> StoreError:
    """Return the error for a guest that finds the store taken by a command that replaces it."""
    return StoreError(
        f"{name} is being restored, rekeyed or copied. Nothing was changed: "
        "try again when that is done."
    )


def _guest_lock(database: Path) -> ReadWriteLock:
    return ReadWriteLock(f"{database}.guests", is_singleton=False)
