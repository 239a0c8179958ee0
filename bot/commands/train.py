"""`s2v train`, `s2v convert` and `s2v whiten`: the commands that make a model's folder."""

import argparse
import json
import sys
from pathlib import Path

from s2v.errors import InputError
from s2v.models.classic.encoders import FILE_TOKENS
from s2v.training.pickles import convert
from s2v.training.sources import training_texts
from s2v.training.train_word2vec import train
from s2v.training.whiten import whiten
from s2v_bot.commands.options import Commands, add_column, number
from s2v_bot.commands.terminal import show

_SETTINGS: dict[str, tuple[float, float, str]] = {
    "vector_size": (2, 1024, "dimensions"),
    "window": (1, 1000, "words of context on each side"),
    "min_count": (1, 10**6, "leave out words that are used less often"),
    "epochs": (1, 10_000, "passes over the text"),
    "sg": (0, 1, "1 for skip-gram (in Doc2Vec, DBOW), 0 for CBOW (DM)"),
    "negative": (1, 100, "noise words for each example"),
    "sample": (0.0, 0.999, "thin out words that are more frequent than this"),
    "alpha": (0.0001, 1.0, "the first learning rate"),
    "seed": (0, 2**31, "with --workers 1, the same seed gives the same model"),
    "workers": (1, 256, "threads"),
}
"""gensim's, with the least and the most that each may be."""


def add_to(commands: Commands) -> None:
    own = commands.add_parser("train", help="train word vectors on your own files")
    own.add_argument(
        "files", metavar="FILE", type=Path, nargs="+", help="what search reads, or a Wikipedia dump"
    )
    add_column(own)
    own.add_argument("--kind", choices=["word2vec", "doc2vec"], default="word2vec")
    own.add_argument(
        "--recipe",
        choices=["default", "plain"],
        default="default",
        help="morphemes, SIF weights and whitening; or the textbook method",
    )
    settings = own.add_argument_group("gensim's settings, in place of the recipe's")
    for name, (least, _, meaning) in _SETTINGS.items():
        kind = int if isinstance(least, int) else number
        settings.add_argument(_flag(name), metavar="N", type=kind, help=meaning)
    own.set_defaults(command=_train)

    pickled = commands.add_parser(
        "convert",
        help="bring in a pickled gensim model",
        description="Loading a pickle runs code. Convert only a file that you trust.",
    )
    pickled.add_argument(
        "file", metavar="FILE", type=Path, help="Word2Vec, Doc2Vec or KeyedVectors"
    )
    pickled.add_argument(
        "--tokens",
        choices=FILE_TOKENS,
        default="nltk",
        help="how its text was split; default: nltk",
    )
    pickled.set_defaults(command=_convert)

    fitted = commands.add_parser("whiten", help="fit a sentence-transformers model to your text")
    fitted.add_argument("files", metavar="FILE", type=Path, nargs="+", help="ordinary sentences")
    fitted.add_argument("--model", required=True, help="its folder, or OWNER/NAME on the hub")
    add_column(fitted)
    fitted.set_defaults(command=_whiten)

    for parser in (own, pickled, fitted):
        parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a new folder")


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _train(options: argparse.Namespace) -> None:
    chosen = {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}
    for name, value in chosen.items():
        least, most, _ = _SETTINGS[name]
        if not least <= value <= most:
            raise InputError(f"{_flag(name)} goes from {least} to {most}.")
    texts = training_texts(options.files, options.column)
    lines, words = train(texts, options.out, options.kind, options.recipe, chosen)
    is_part = (options.kind, options.recipe) == ("word2vec", "default")
    _done(f"Learned {words:,} words from {lines:,} texts", "words" if is_part else "model", options)


def _convert(options: argparse.Namespace) -> None:
    print(f"Loading a pickle runs any code in it. Trust {options.file}'s source.", file=sys.stderr)
    if sys.stdin and sys.stdin.isatty() and input("Go on? [y/N] ").lower() not in ("y", "yes"):
        sys.exit("Nothing was loaded.")
    _done(
        f"Converted {convert(options.file, options.out, options.tokens):,} words", "model", options
    )


def _whiten(options: argparse.Namespace) -> None:
    used = whiten(options.model, training_texts(options.files, options.column), options.out)
    _done(f"Fitted on {used:,} texts", "model", options)


def _done(what: str, key: str, options: argparse.Namespace) -> None:
    folder = json.dumps(str(options.out.resolve()), ensure_ascii=False)
    show(f"{what}. To use the result, put this in the config: {key} = {folder}")
