"""The `s2v` command."""

import argparse
import asyncio
import json
import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import discord

from s2v import S2VError, Sentence2Vec
from s2v.config import load_config
from s2v.encoders.conversion import converted_model
from s2v.files import read_texts, read_training_texts
from s2v.ranking import MIN_SCORE, search_texts
from s2v.training.whiten import whiten
from s2v_bot import standalone

_SHOWN_CHARACTERS = 200
_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except S2VError as error:
        sys.exit(f"s2v: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="s2v", description="Find messages that say the same thing."
    )
    parser.add_argument("--version", action="version", version=version("s2v"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run the Discord bot, with its token in DISCORD_TOKEN")
    run.add_argument(
        "--config", type=Path, help="default: S2V_CONFIG, else config.toml in this folder, if any"
    )
    run.set_defaults(command=_run)

    search = commands.add_parser("search", help="search files, without Discord")
    search.add_argument("text", type=_typed, help="what to look for")
    search.add_argument(
        "--from",
        dest="files",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        help="text, CSV, TSV, JSON Lines or DiscordChatExporter JSON",
    )
    search.add_argument("--top", metavar="N", type=_positive, default=10, help="default: 10")
    search.add_argument("--column", metavar="NAME", help="the column or key that holds the text")
    search.add_argument(
        "--model", default="default", help="default, light (no download), a folder or OWNER/NAME"
    )
    search.add_argument(
        "--min-score", metavar="S", type=float, default=MIN_SCORE, help=f"default: {MIN_SCORE}"
    )
    search.add_argument("--json", action="store_true", help="print the matches as a JSON array")
    search.set_defaults(command=_search)

    whiten = commands.add_parser("whiten", help="fit a sentence-transformers model to your text")
    whiten.add_argument("files", metavar="FILE", type=Path, nargs="+", help="ordinary sentences")
    whiten.add_argument("--model", required=True, help="its folder, or OWNER/NAME on the hub")
    whiten.add_argument("--out", metavar="DIR", type=Path, required=True, help="a new folder")
    whiten.add_argument("--column", metavar="NAME", help="the column or key that holds the text")
    whiten.set_defaults(command=_whiten)
    return parser


def _typed(value: str) -> str:
    """In an ASCII locale, Korean arrives as escaped bytes."""
    return value.encode(errors="surrogateescape").decode(errors="replace")


def _positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number of at least 1")
    return int(value)


def _run(options: argparse.Namespace) -> None:
    local = Path("config.toml")
    path = options.config or os.environ.get("S2V_CONFIG") or (local if local.exists() else None)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # s2v has no voice
    config = load_config(path)
    token = standalone.token_from_environment()
    _log_to_terminal("%(asctime)s %(levelname)s %(name)s: %(message)s")
    if config.model == "default":
        converted_model()  # before the event loop, where Ctrl+C can still stop the download
    asyncio.run(standalone.serve(standalone.StandaloneBot(config), token))


def _search(options: argparse.Namespace) -> None:
    _log_to_terminal("%(message)s")
    # Files first: a mistake in one shouldn't wait for the model's download.
    rows = [(file, row) for file in options.files for row in read_texts(file, options.column)]
    model = Sentence2Vec(options.model)
    texts = (row.text for _, row in rows)
    matches = search_texts(model, options.text, texts, options.min_score)[: options.top]
    if options.json:
        found = [
            {"text": row.text, "score": round(match.score, 4), "count": match.copies}
            | {"file": str(file), **(row.details or {})}
            for match in matches
            for file, row in [rows[match.position]]
        ]
        _print(json.dumps(found, ensure_ascii=False, indent=2))
        return
    for match in matches:
        line = _CONTROL.sub(" ", match.text).strip()  # a file must not steer the terminal
        shown = line if len(line) <= _SHOWN_CHARACTERS else line[: _SHOWN_CHARACTERS - 1] + "…"
        _print(f"{match.score:.2f}  {shown}" + (f"  (×{match.copies})" if match.copies > 1 else ""))
    if not matches:
        _print("Nothing similar found.")


def _whiten(options: argparse.Namespace) -> None:
    texts = (text for file in options.files for text in read_training_texts(file, options.column))
    used = whiten(options.model, texts, options.out)
    setting = json.dumps(str(options.out.resolve()), ensure_ascii=False)
    _print(f"Fitted on {used:,} texts. To use it, put this in the config: model = {setting}")


def _print(text: str) -> None:
    """Write UTF-8, whatever the system's code page: Korean must survive a pipe on Windows."""
    sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")


def _log_to_terminal(format: str) -> None:
    logging.basicConfig(format=format)
    for name in ("s2v", "s2v_bot", "s2v_cogs", "discord"):
        logging.getLogger(name).setLevel(logging.INFO)
