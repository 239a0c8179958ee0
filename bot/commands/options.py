"""Options that several commands share."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from s2v import Sentence2Vec
from s2v.config import Config, load_config
from s2v.errors import ModelError
from s2v.models.classic.encoders import FILE_TOKENS
from s2v.records.model_names import BUILT_IN
from s2v_bot.commands.terminal import log_to_terminal

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def typed(value: str) -> str:
    """In an ASCII locale, Korean arrives as escaped bytes."""
    return value.encode(errors="surrogateescape").decode(errors="replace")


def positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of at least 1")
    return int(value)


def number(value: str) -> float:
    if not math.isfinite(float(value)):
        raise ValueError(value)
    return float(value)


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, help="default: S2V_CONFIG, else config.toml in this folder, if any"
    )


def config_of(options: argparse.Namespace) -> Config:
    local = Path("config.toml")
    named = options.config or os.environ.get("S2V_CONFIG")
    return load_config(named or (local if local.exists() else None))


def add_column(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column", metavar="NAME", type=typed, help="the column or key that holds the text"
    )


def add_model(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    parser.add_argument(
        "--model",
        action="append",
        help="default, light (no download), a folder, a word2vec file or OWNER/NAME"
        + "; repeat it to compare methods" * several,
    )
    parser.add_argument(
        "--words", metavar="DIR", type=Path, help="trained word vectors, inside default or light"
    )
    parser.add_argument("--tokens", choices=FILE_TOKENS, help="for a word2vec file; default: nltk")


def one_model(options: argparse.Namespace, default: str = "default") -> Sentence2Vec:
    log_to_terminal("%(message)s")
    name = (options.model or [default])[-1]
    return Sentence2Vec(name, words=options.words, tokens=options.tokens)


def models(options: argparse.Namespace, default: Sequence[str]) -> dict[str, Sentence2Vec]:
    """Load every model named, giving --words and --tokens to those that take them."""
    log_to_terminal("%(message)s")
    names = list(dict.fromkeys(options.model or default))
    words = {name: options.words for name in names if name in BUILT_IN}
    tokens = {
        name: options.tokens for name in names if name not in BUILT_IN and Path(name).is_file()
    }
    if options.words and not words:
        raise ModelError("--words needs --model default or --model light.")
    if options.tokens and not tokens:
        raise ModelError("--tokens needs a word2vec file as a --model.")
    return {n: Sentence2Vec(n, words=words.get(n), tokens=tokens.get(n)) for n in names}
