"""`s2v backup`, `restore`, `rekey`, `forget` and `copy-store`: work on the whole store."""

import argparse
import asyncio
import itertools
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path

from s2v.config import POSTGRES_SCHEMES
from s2v.errors import ConfigError, StoreError
from s2v.operations.backup import back_up
from s2v.operations.copy_store import copy_store
from s2v.operations.forget import forget
from s2v.operations.rekey import rekey
from s2v.operations.restore import restore
from s2v.progress import tracked
from s2v_bot.commands.options import Commands, add_config, config_of
from s2v_bot.commands.terminal import log_to_terminal, show

_MIN_USER_ID = 2**32 + 1
_MAX_USER_ID = 2**63 - 1


def add_to(commands: Commands) -> None:
    backup_parser = _add_command(
        commands, "backup", _back_up, "write an encrypted copy of the store, even while it runs"
    )
    backup_parser.add_argument(
        "file", metavar="FILE", type=Path, nargs="?", help="default: named by the time"
    )

    restore_parser = _add_command(
        commands, "restore", _restore, "replace the store with a backup, less what was erased"
    )
    restore_parser.add_argument("file", metavar="FILE", type=Path)
    ledgers = restore_parser.add_mutually_exclusive_group()
    ledgers.add_argument(
        "--ledger",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="another ledger to replay",
    )
    ledgers.add_argument("--no-ledger", action="store_true", help="let erased data come back")

    _add_command(commands, "rekey", _rekey, "encrypt the store under a new key")

    forget_parser = _add_command(
        commands, "forget", _forget, "erase a member's data and opt them out, even while it runs"
    )
    forget_parser.add_argument("--user", metavar="ID", type=_user_id, required=True)

    copy_store_parser = _add_command(
        commands,
        "copy-store",
        _copy_store,
        "copy the SQLite store to PostgreSQL, and verify the copy",
    )
    copy_store_parser.add_argument(
        "url", metavar="URL", nargs="?", help="default: the config's database"
    )


def _add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], None], summary: str
) -> argparse.ArgumentParser:
    """Add a command that takes --config, shows its log, and explains a file's errors."""

    def run_explaining_errors(options: argparse.Namespace) -> None:
        log_to_terminal("%(message)s")
        try:
            run(options)
        except OSError as error:
            raise StoreError(f"{error.filename or 'A file'}: {error.strerror}.") from error

    parser = commands.add_parser(name, help=summary, description=summary)
    add_config(parser)
    parser.set_defaults(command=run_explaining_errors)
    return parser


def _user_id(typed: str) -> int:
    """Read an argument as a Discord user's id."""
    if not typed.isdecimal() or not _MIN_USER_ID <= int(typed) <= _MAX_USER_ID:
        raise argparse.ArgumentTypeError(
            f"{typed!r} is not a Discord user's id, a number of about 18 digits"
        )
    return int(typed)


def _back_up(options: argparse.Namespace) -> None:
    config = config_of(options)
    file = options.file or Path()
    if file.is_dir():
        file /= f"s2v-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"
    messages, key_source = asyncio.run(back_up(config, file))
    show(f"Backed up {messages:,} messages to {file}.")
    show(f"It is encrypted, and useless without the key in {key_source}. Keep that apart from it.")
    show(f"A restore also needs the ledger {config.ledger}, as it is at that time.")


def _restore(options: argparse.Namespace) -> None:
    ledgers = None if options.no_ledger else options.ledger
    done = asyncio.run(restore(config_of(options), options.file, ledgers))
    show(f"Restored {done.messages:,} messages. Ledger entries replayed: {done.replayed:,}.")
    if done.previous:
        show(f"The replaced store is now {done.previous}. No erasure reaches it: delete it soon.")


def _rekey(options: argparse.Namespace) -> None:
    config = config_of(options)
    if old := asyncio.run(rekey(config)):
        show(f"The new key is in {config.key_file}. Back it up, apart from the data.")
        show(f"Earlier backups need the old one, which is now {old}. Delete it along with them.")
    else:
        show("The store now opens with the key in S2V_NEW_KEY. Make that S2V_KEY before you start.")
        show("To restore an earlier backup, put the old key in S2V_OLD_KEY.")


def _forget(options: argparse.Namespace) -> None:
    erasing = forget(config_of(options), options.user)
    count = asyncio.run(_counting_seconds(erasing, "Erasing"))
    show(f"Erased {count:,} messages of {options.user}, who is now opted out.")
    show("The bot takes their quotes out of its posts within five minutes, or when it next starts.")


async def _counting_seconds(work: Awaitable[int], step: str) -> int:
    """Show how long work has run, where it can't tell how far it has come."""
    task = asyncio.ensure_future(work)
    for _ in tracked(itertools.count(), step):
        await asyncio.wait([task], timeout=1)
        if task.done():
            break
    return task.result()


def _copy_store(options: argparse.Namespace) -> None:
    config = config_of(options)
    url = options.url or config.postgres or ""
    if not url.startswith(POSTGRES_SCHEMES):
        raise ConfigError("Give the new database's postgresql:// address.")
    counts = asyncio.run(copy_store(config, url))
    rows = sum(counts.values())
    show(f"Copied and verified {rows:,} rows, with {counts['messages']:,} messages.")
    show(f"With database set to that address, start the bot. Then delete {config.database}.")
