"""The argument types and options that several commands share, and the loading of what they name."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from s2v import Sentence2Vec
from s2v.errors import ModelError
from s2v.models.classic.encoders import FILE_TOKENS
from s2v.records.model_names import BUILT_IN
from s2v_bot.commands.terminal import log_to_terminal

if TYPE_CHECKING:
    from s2v.config import Config

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
"""The list of subcommands, to which each module adds its own."""


def typed(value: str) -> str:
    """Read an argument as the text that was typed. In an ASCII locale, Korean arrives escaped."""
    return value.encode(errors="surrogateescape").decode(errors="replace")


def positive(value: str) -> int:
    """Read an argument as a whole number of at least 1."""
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of at least 1")
    return int(value)


def number(value: str) -> float:
    """Read an argument as a finite number."""
    if not math.isfinite(float(value)):
        raise ValueError(value)
    return float(value)


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, help="default: S2V_CONFIG, else config.toml in this folder, if any"
    )


def config_of(options: argparse.Namespace) -> "Config":
    """Load the config that --config or S2V_CONFIG names, else config.toml, else the defaults."""
    # Imported here so that the commands that take no config don't wait for pydantic.
    from s2v.config import load_config

    if named := options.config or os.environ.get("S2V_CONFIG"):
        return load_config(named)
    local = Path("config.toml")
    return load_config(local if local.exists() else None)


def add_from(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument(
        "--from",
        dest="files",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        required=required,
        help="text, a table, JSON, a chat export, or a folder or zip archive of them",
    )


def add_column(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column", metavar="NAME", type=typed, help="the column or key that holds the text"
    )


def add_model(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    """Add --model, and the options that adjust a model."""
    model_help = "default, light (no download), a folder, a word2vec file or OWNER/NAME"
    if several:
        model_help += "; repeat it to compare methods"
    parser.add_argument("--model", action="append", help=model_help)
    parser.add_argument(
        "--words", metavar="DIR", type=Path, help="from s2v train, to add to default or light"
    )
    parser.add_argument("--tokens", choices=FILE_TOKENS, help="for a word2vec file; default: nltk")


def one_model(options: argparse.Namespace, default: str = "default") -> Sentence2Vec:
    """Load the model that the last --model names."""
    log_to_terminal("%(message)s")
    name = options.model[-1] if options.model else default
    return Sentence2Vec(name, words=options.words, tokens=options.tokens)


def all_models(options: argparse.Namespace, default: Sequence[str]) -> dict[str, Sentence2Vec]:
    """Load every model that --model names, giving --words and --tokens to those that take them."""
    log_to_terminal("%(message)s")
    names = list(dict.fromkeys(options.model or default))
    built_in = [name for name in names if name in BUILT_IN]
    word2vec_files = [name for name in names if name not in BUILT_IN and Path(name).is_file()]
    if options.words and not built_in:
        raise ModelError("--words needs --model default or --model light.")
    if options.tokens and not word2vec_files:
        raise ModelError("--tokens needs a word2vec file as a --model.")
    models = {}
    for name in names:
        models[name] = Sentence2Vec(
            name,
            words=options.words if name in built_in else None,
            tokens=options.tokens if name in word2vec_files else None,
        )
    return models
