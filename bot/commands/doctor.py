"""`s2v doctor`: check an installation, and change nothing.

Each check returns what it found, or raises an error that says what to do.
"""

import argparse
import asyncio
import os
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path

from s2v import Sentence2Vec
from s2v.config import Config, require_metrics_extra
from s2v.errors import ConfigError, NoStore, S2VError
from s2v.models.loading import download_for
from s2v.models.transformer.conversion import cached_folder
from s2v.store import migrations
from s2v.store.backends import keys
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite, is_encrypted
from s2v.store.backends.sqlite.wiping import has_room_to_rewrite
from s2v_bot.commands.options import Commands, add_config, config_of
from s2v_bot.commands.terminal import show

_MIN_FREE_BYTES = 200 * 10**6
_MAX_PROBLEM_CHARACTERS = 300


def add_to(commands: Commands) -> None:
    doctor = commands.add_parser("doctor", help="check the config, key, database, model and disk")
    add_config(doctor)
    doctor.set_defaults(command=_doctor)


def _doctor(options: argparse.Namespace) -> None:
    if not _report("config", _check_config, options):
        sys.exit(1)
    passed = [
        _report("key", _check_key, options),
        _report("database", _check_database, options),
        _report("model", _check_model, options),
        _report("disk", _check_disk, options),
    ]
    if not all(passed):
        sys.exit(1)


def _report(name: str, check: Callable[[Config], str], options: argparse.Namespace) -> bool:
    """Run a check, show its line, and return whether it passed."""
    try:
        finding = check(config_of(options))
    except (S2VError, OSError) as error:
        show(f"FAIL  {name}: {error}")
        return False
    show(f"ok    {name}: {finding}")
    return True


def _check_config(config: Config) -> str:
    if config.metrics_port:
        require_metrics_extra()
    token = "set" if os.environ.get("DISCORD_TOKEN") else "not set here, and `s2v run` needs it"
    return f"valid, with data in {config.data_dir}. DISCORD_TOKEN is {token}."


def _check_key(config: Config) -> str:
    if config.postgres or not config.encrypt:
        return "only backups use one. Encrypting the store is its disk's job."
    has_key = keys.from_environment() or config.key_file.exists()
    if not has_key and not is_encrypted(config.database):
        return f"the first start will make {config.key_file}."
    source = keys.find_key(config, create=False).source
    if source != "S2V_KEY" and _others_can_read(config.key_file):
        raise ConfigError(f"Other users can read {source}. Run: chmod 600 {source}")
    return f"found in {source}."


def _others_can_read(file: Path) -> bool:
    return os.name == "posix" and bool(file.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH))


def _check_database(config: Config) -> str:
    try:
        return asyncio.run(_check_existing_database(config))
    except NoStore:
        replaced_stores = config.database.parent.glob(f"{config.database.name}.before-*")
        for leftover in [*replaced_stores, config.ledger]:
            if leftover.exists():
                raise S2VError(
                    f"The store is missing, though {leftover} shows that there was one. Bring it "
                    "back with `s2v restore`, or start the bot to begin with an empty one."
                ) from None
        return "the first start will make it."


async def _check_existing_database(config: Config) -> str:
    async with await open_database(config, "guest") as database:
        if problems := await database.problems():
            summary = "; ".join(problems)[:_MAX_PROBLEM_CHARACTERS]
            raise S2VError(
                f"{database.name} is damaged: {summary}. Bring back a backup with `s2v restore`."
            )
        if isinstance(database, Sqlite) and database.is_wipe_overdue():
            raise S2VError(
                f"{database.name} may hold traces of text that was erased days ago. "
                "Start the bot to wipe them. If it is running, its log says why it can't."
            )
        finding = f"{database.name} is sound, with {await database.count():,} messages."
        if database.version < len(migrations.MIGRATIONS):
            finding += " The next start will upgrade it."
        return finding


def _check_model(config: Config) -> str:
    download = download_for(config.model)
    if download and not cached_folder(download).is_dir():
        folder = cached_folder(download)
        return f"the first start will download {download.megabytes} MB, for {folder}."
    model = Sentence2Vec(config.model, words=config.words, tokens=config.tokens)
    model.get_vector("확인 check")
    return f"{config.model} loads, with {model.dimensions} dimensions."


def _check_disk(config: Config) -> str:
    findings = []
    for folder in dict.fromkeys([config.data_dir, config.database.parent]):
        existing = _nearest_existing(folder)
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise ConfigError(
                f"This user can't write in {existing}. Change its owner, or data_dir."
            )
        free = shutil.disk_usage(existing).free
        if free < _MIN_FREE_BYTES:
            raise ConfigError(f"Only {free / 1e6:,.0f} MB is free for {folder}. Make more room.")
        if existing == config.database.parent:
            _check_room_to_wipe(config)
        findings.append(f"{free / 1e9:,.1f} GB free for {folder}")
    return ", ".join(findings) + "."


def _nearest_existing(folder: Path) -> Path:
    """Return the folder, or the one above it in which it would be made."""
    return next(path for path in [folder, *folder.parents] if path.exists())


def _check_room_to_wipe(config: Config) -> None:
    if config.postgres or not config.database.exists():
        return
    size = config.database.stat().st_size
    if not has_room_to_rewrite(config.database, size):
        raise ConfigError(
            f"Wiping erased text needs {2 * size / 1e6:,.0f} MB in {config.database.parent}. "
            "Make more room."
        )
