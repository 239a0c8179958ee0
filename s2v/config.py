"""The operator's settings, read from a TOML file in which every key is optional."""

import difflib
import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from s2v.errors import ConfigError
from s2v.records.model_names import locate
from s2v.records.search import MIN_SCORE

KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "data_dir": ((str,), "a folder in quotes"),
    "database": ((str,), "a file or a postgresql:// address, in quotes"),
    "encrypt": ((bool,), "true or false"),
    "index_memory": ((int,), "a number of megabytes above 0"),
    "metrics_port": ((int,), "a port from 1 to 65535"),
    "min_score": ((float, int), "a number above 0 and at most 1"),
    "model": ((str,), '"default", "light", a folder or a model on the hub, in quotes'),
    "prefix": ((str,), "a text in quotes"),
    "privacy_policy": ((str,), "a link or a file in quotes"),
    "tokens": ((str,), '"nltk" or "morphemes"'),
    "words": ((str,), "a folder in quotes"),
}
_MOST = {"min_score": 1, "metrics_port": 65_535, "index_memory": 10**9}
POSTGRES = ("postgresql://", "postgres://")


@dataclass(frozen=True)
class Shards:
    """The servers that one process serves."""

    ids: tuple[int, ...] = (0,)
    count: int = 1

    def own(self, guild_id: int) -> bool:
        return (guild_id >> 22) % self.count in self.ids


@dataclass(frozen=True)
class Config:
    data_dir: Path
    database: Path
    key_file: Path
    encrypt: bool
    min_score: float
    model: str
    prefix: str
    privacy_policy: str | None
    """The operator's own policy, as its text or a link to it."""
    tokens: str | None
    words: Path | None
    ledger: Path
    index_memory: int
    metrics_port: int | None
    postgres: str | None = field(repr=False)
    """If set, it holds the store, and `database` is where a SQLite store would be."""
    shards: Shards = field(default_factory=Shards)


def load_config(path: str | os.PathLike[str] | None = None) -> Config:
    """Read the file, or give the defaults for None. Its paths are relative to its folder."""
    user_folder = platformdirs.user_config_path("s2v")
    if path is None:
        folder, values = user_folder, {"data_dir": platformdirs.user_data_path("s2v") / "data"}
    else:
        file = Path(path).expanduser().absolute()
        folder, values = file.parent, _read(file)
    return _build(values, folder, user_folder)


def _build(values: dict[str, Any], folder: Path, user_folder: Path) -> Config:
    def resolve(value: str | Path) -> Path:
        return (folder / Path(value).expanduser()).resolve()

    postgres = values.pop("database") if "://" in values.get("database", "") else None
    if postgres and not postgres.startswith(POSTGRES):
        raise ConfigError(
            "database must be the path of a SQLite file, or start with postgresql://."
        )
    data_dir = resolve(values.get("data_dir", "s2v-data"))
    policy = values.get("privacy_policy")
    if policy and not policy.startswith(("https://", "http://")):
        policy = _text_of(resolve(policy), "privacy_policy")
    # A key that is copied along with the data protects nothing.
    key_folder = user_folder if folder.resolve().is_relative_to(data_dir) else folder
    return Config(
        data_dir=data_dir,
        database=resolve(values.get("database", data_dir / "s2v.db")),
        key_file=key_folder.resolve() / "s2v.key",
        encrypt=values.get("encrypt", True),
        min_score=values.get("min_score", MIN_SCORE),
        model=locate(values.get("model", "default"), folder),
        prefix=values.get("prefix", "!"),
        privacy_policy=policy,
        tokens=values.get("tokens"),
        words=resolve(values["words"]) if "words" in values else None,
        ledger=data_dir / "erasures.jsonl",
        index_memory=values.get("index_memory", 1000),
        metrics_port=values.get("metrics_port"),
        postgres=postgres,
    )


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(_text_of(file, "config"))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}") from error
    for key, value in values.items():
        if key not in KEYS:
            nearest = difflib.get_close_matches(key.lower(), KEYS, n=1, cutoff=0)[0]
            hint = " The bot's token goes in DISCORD_TOKEN." if "token" in key.lower() else ""
            raise ConfigError(f'{file}: unknown key "{key}". Did you mean "{nearest}"?{hint}')
        types, expected = KEYS[key]
        if (
            type(value) not in types
            or value == ""
            or (key in _MOST and not 0 < value <= _MOST[key])
        ):
            raise ConfigError(f"{file}: {key} must be {expected}.")
    return values


def _text_of(file: Path, role: str) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"The {role} file {file} can't be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"The {role} file {file} must be saved as UTF-8.") from error
