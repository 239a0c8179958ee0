"""The operator's settings, read from a TOML file in which every key is optional.

To add a key, give `ConfigKeys` a field, and describe it in config.example.toml and
docs/configuration.md.
"""

import difflib
import importlib.util
import os
import tomllib
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    TypeAdapter,
    ValidationError,
    with_config,
)

from s2v.errors import ConfigError
from s2v.records.model_names import locate
from s2v.records.search import MIN_SCORE

POSTGRES_SCHEMES = ("postgresql://", "postgres://")


class Feature(StrEnum):
    """What `features_off` can switch off. Storing, erasing and `/mydata` are always on."""

    SEARCH = "search"
    COMPARE = "compare"
    REVIEW = "review"
    SUGGESTIONS = "suggestions"


_FEATURE_NAMES = ", ".join(f'"{feature}"' for feature in Feature)


def _refuse_empty(value: object) -> object:
    """Keep "" from passing as a path, where it would mean the current folder."""
    if value == "":
        raise ValueError("the path is empty")
    return value


_Path = Annotated[Path, BeforeValidator(_refuse_empty)]
_Text = Annotated[str, Field(strict=True, min_length=1)]
_Megabytes = Annotated[int, Field(strict=True, gt=0, le=10**9)]
_Port = Annotated[int, Field(strict=True, ge=1, le=65_535)]
_Score = Annotated[float, Field(strict=True, gt=0, le=1)]


@with_config(ConfigDict(extra="forbid", hide_input_in_errors=True))
@dataclass(frozen=True, kw_only=True)
class ConfigKeys:
    """The keys of the config file: each one's type, its default, and what an error asks for."""

    data_dir: _Path = field(
        default=Path("s2v-data"),
        metadata={"must_be": "a folder in quotes"},
    )
    database: _Path = field(
        default=Path("s2v.db"),  # in data_dir
        metadata={"must_be": "a file or a postgresql:// address, in quotes"},
    )
    encrypt: StrictBool = field(
        default=True,
        metadata={"must_be": "true or false"},
    )
    features_off: frozenset[Feature] = field(
        default=frozenset(),
        metadata={"must_be": f"a list in square brackets, with any of {_FEATURE_NAMES}"},
    )
    index_memory: _Megabytes = field(
        default=1000,
        metadata={"must_be": "a number of megabytes above 0"},
    )
    metrics_port: _Port | None = field(
        default=None,
        metadata={"must_be": "a port from 1 to 65535"},
    )
    min_score: _Score = field(
        default=MIN_SCORE,
        metadata={"must_be": "a number above 0 and at most 1"},
    )
    model: _Text = field(
        default="default",
        metadata={"must_be": '"default", "light", a folder or a model on the hub, in quotes'},
    )
    prefix: _Text = field(
        default="!",
        metadata={"must_be": "a text in quotes"},
    )
    privacy_policy: _Text | None = field(
        default=None,
        metadata={"must_be": "a link or a file in quotes"},
    )
    tokens: _Text | None = field(
        default=None,
        metadata={"must_be": '"nltk" or "morphemes"'},
    )
    words: _Path | None = field(
        default=None,
        metadata={"must_be": "a folder in quotes"},
    )


KEYS: dict[str, str] = {key.name: key.metadata["must_be"] for key in fields(ConfigKeys)}
"""Each key's name, and what its value must be."""


@dataclass(frozen=True)
class Shards:
    """The Discord shards, and so the servers, that one process serves."""

    ids: tuple[int, ...] = (0,)
    count: int = 1
    """In all processes together."""

    def own(self, guild_id: int) -> bool:
        """Return whether a server is on one of these shards, by Discord's formula."""
        return (guild_id >> 22) % self.count in self.ids


@dataclass(frozen=True, kw_only=True)
class Config(ConfigKeys):
    """The settings that s2v runs with: the file's keys, and what follows from them.

    Its paths are absolute, and `privacy_policy` is a link or the policy's text.
    """

    key_file: Path
    ledger: Path
    postgres: str | None = field(repr=False)  # it may hold a password
    """The store's address. If it is set, `database` is where a SQLite store would be."""
    shards: Shards = field(default_factory=Shards)

    def has(self, feature: Feature) -> bool:
        """Return whether a feature is on."""
        return feature not in self.features_off


def load_config(path: str | os.PathLike[str] | None = None) -> Config:
    """Read the file, or give the defaults for None. Its paths are relative to its folder."""
    if path is None:
        keys = ConfigKeys(data_dir=platformdirs.user_data_path("s2v") / "data")
        return _build(keys, platformdirs.user_config_path("s2v"))
    file = Path(path).expanduser().absolute()
    values = _read_toml(file)
    postgres = _pop_postgres_address(values)
    keys = _validate(values, file)
    return _build(keys, file.parent, postgres=postgres, names_database="database" in values)


def require_metrics_extra() -> None:
    """Say how to install what `metrics_port` needs, if that is missing."""
    if not importlib.util.find_spec("prometheus_client"):
        raise ConfigError('metrics_port needs an extra: pip install "s2v[metrics]"')


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_read_text(file, "config"))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}") from error


def _pop_postgres_address(values: dict[str, Any]) -> str | None:
    """Take `database` out of the values if it is an address, whose password nothing may quote."""
    database = values.get("database")
    if not isinstance(database, str) or "://" not in database:
        return None
    if not database.startswith(POSTGRES_SCHEMES):
        raise ConfigError(
            "database must be the path of a SQLite file, or start with postgresql://."
        )
    del values["database"]
    return database


def _validate(values: dict[str, Any], file: Path) -> ConfigKeys:
    """Return the checked keys, or explain the first mistake in the file."""
    try:
        return TypeAdapter(ConfigKeys).validate_python(values)
    except ValidationError as error:
        wrong_keys = {mistake["loc"][0] for mistake in error.errors()}
    first = next(key for key in values if key in wrong_keys)
    raise ConfigError(f"{file}: {_explain(first)}")


def _explain(wrong_key: str) -> str:
    """Say what is wrong with a key, without repeating its value, which may be a secret."""
    if wrong_key in KEYS:
        return f"{wrong_key} must be {KEYS[wrong_key]}."
    (nearest,) = difflib.get_close_matches(wrong_key.lower(), KEYS, n=1, cutoff=0)
    explanation = f'unknown key "{wrong_key}". Did you mean "{nearest}"?'
    if "token" in wrong_key.lower():
        explanation += " The bot's token goes in DISCORD_TOKEN."
    return explanation


def _build(
    keys: ConfigKeys,
    folder: Path,
    *,
    postgres: str | None = None,
    names_database: bool = False,
) -> Config:
    """Find what the keys name, starting from the config file's folder."""
    data_dir = _resolve(keys.data_dir, folder)
    resolved = replace(
        keys,
        data_dir=data_dir,
        database=_resolve(keys.database, folder if names_database else data_dir),
        model=locate(keys.model, folder),
        privacy_policy=_read_policy(keys.privacy_policy, folder),
        words=_resolve(keys.words, folder) if keys.words else None,
    )
    return Config(
        **vars(resolved),
        key_file=_key_folder(folder, data_dir) / "s2v.key",
        ledger=data_dir / "erasures.jsonl",
        postgres=postgres,
    )


def _resolve(path: Path, folder: Path) -> Path:
    return (folder / path.expanduser()).resolve()


def _key_folder(config_folder: Path, data_dir: Path) -> Path:
    """Choose a folder outside the data: a key that is copied along with it protects nothing."""
    beside_config = config_folder.resolve()
    if beside_config.is_relative_to(data_dir):
        return platformdirs.user_config_path("s2v").resolve()
    return beside_config


def _read_policy(link_or_file: str | None, folder: Path) -> str | None:
    """Return a link as it is, and a file's text."""
    if link_or_file is None or link_or_file.startswith(("https://", "http://")):
        return link_or_file
    return _read_text(_resolve(Path(link_or_file), folder), "privacy_policy")


def _read_text(file: Path, role: str) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"The {role} file {file} can't be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"The {role} file {file} must be saved as UTF-8.") from error
