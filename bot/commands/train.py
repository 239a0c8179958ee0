"""`s2v train`, `s2v convert` and `s2v whiten`: the commands that make a model's folder."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from s2v.errors import InputError
from s2v.files.joining import chain_skipping_empty
from s2v.models.classic.encoders import FILE_TOKENS
from s2v.training.pickles import convert
from s2v.training.sources import training_texts
from s2v.training.train_word2vec import train, words_new_to_built_in_models
from s2v.training.whiten import whiten
from s2v_bot.commands.options import Commands, add_column, number
from s2v_bot.commands.terminal import one_line, show

_NEW_WORDS_SHOWN = 8


class _Setting(NamedTuple):
    """One of gensim's settings. It is a whole number if its minimum is."""

    minimum: float
    maximum: float
    meaning: str


_SETTINGS = {
    "vector_size": _Setting(2, 1024, "dimensions"),
    "window": _Setting(1, 1000, "words of context on each side"),
    "min_count": _Setting(1, 10**6, "leave out words that are used less often"),
    "epochs": _Setting(1, 10_000, "passes over the text"),
    "sg": _Setting(0, 1, "1 for skip-gram (in Doc2Vec, DBOW), 0 for CBOW (DM)"),
    "negative": _Setting(1, 100, "noise words for each example"),
    "sample": _Setting(0.0, 0.999, "thin out words that are more frequent than this"),
    "alpha": _Setting(0.0001, 1.0, "the first learning rate"),
    "seed": _Setting(0, 2**31, "with --workers 1, the same seed gives the same model"),
    "workers": _Setting(1, 256, "threads"),
}


def add_to(commands: Commands) -> None:
    _add_train(commands)
    _add_convert(commands)
    _add_whiten(commands)


def _add_train(commands: Commands) -> None:
    parser = commands.add_parser("train", help="train word vectors on your own files")
    parser.add_argument(
        "files", metavar="FILE", type=Path, nargs="+", help="what search reads, or a Wikipedia dump"
    )
    add_column(parser)
    parser.add_argument("--kind", choices=["word2vec", "doc2vec"], default="word2vec")
    parser.add_argument(
        "--recipe",
        choices=["default", "plain"],
        default="default",
        help="morphemes, SIF weights and whitening; or the textbook method",
    )
    group = parser.add_argument_group("gensim's settings, in place of the recipe's")
    for name, setting in _SETTINGS.items():
        value_type = int if isinstance(setting.minimum, int) else number
        group.add_argument(_flag(name), metavar="N", type=value_type, help=setting.meaning)
    _add_out(parser)
    parser.set_defaults(command=_train)


def _add_convert(commands: Commands) -> None:
    parser = commands.add_parser(
        "convert",
        help="bring in a pickled gensim model",
        description="Loading a pickle runs code. Convert only a file that you trust.",
    )
    parser.add_argument("file", metavar="FILE", type=Path, help="Word2Vec, Doc2Vec or KeyedVectors")
    parser.add_argument(
        "--tokens",
        choices=FILE_TOKENS,
        default="nltk",
        help="how its text was split; default: nltk",
    )
    _add_out(parser)
    parser.set_defaults(command=_convert)


def _add_whiten(commands: Commands) -> None:
    parser = commands.add_parser("whiten", help="fit a sentence-transformers model to your text")
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="ordinary sentences")
    parser.add_argument("--model", required=True, help="its folder, or OWNER/NAME on the hub")
    add_column(parser)
    _add_out(parser)
    parser.set_defaults(command=_whiten)


def _add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a new folder")


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _train(options: argparse.Namespace) -> None:
    settings = _chosen_settings(options)
    texts = _texts_to_learn_from(options)
    lines, words = train(texts, options.out, options.kind, options.recipe, settings)
    summary = f"Learned {words:,} words from {lines:,} texts"
    # Only such vectors can be added to a built-in model. Any other result is a model of its own.
    if options.kind != "word2vec" or options.recipe != "default":
        _show_result(summary, "model", options.out)
    elif new := words_new_to_built_in_models(options.out):
        examples = one_line(", ".join(new[:_NEW_WORDS_SHOWN]))
        summary += f". New to the built-in models: {len(new):,} ({examples})"
        _show_result(summary, "words", options.out)
    else:
        show(f"{summary}. The built-in models know them all, so --words would change nothing.")


def _texts_to_learn_from(options: argparse.Namespace) -> Iterator[str]:
    """Check at once that every file may be learned from, and then stream their texts."""
    return chain_skipping_empty([training_texts([file], options.column) for file in options.files])


def _chosen_settings(options: argparse.Namespace) -> dict[str, float]:
    """Return the gensim settings that were given, after checking their ranges."""
    chosen = {}
    for name, setting in _SETTINGS.items():
        value = getattr(options, name)
        if value is None:
            continue
        if not setting.minimum <= value <= setting.maximum:
            raise InputError(f"{_flag(name)} goes from {setting.minimum} to {setting.maximum}.")
        chosen[name] = value
    return chosen


def _convert(options: argparse.Namespace) -> None:
    print(f"Loading a pickle runs any code in it. Trust {options.file}'s source.", file=sys.stderr)
    can_ask = sys.stdin and sys.stdin.isatty()
    if can_ask and input("Go on? [y/N] ").lower() not in ("y", "yes"):
        sys.exit("Nothing was loaded.")
    words = convert(options.file, options.out, options.tokens)
    _show_result(f"Converted {words:,} words", "model", options.out)


def _whiten(options: argparse.Namespace) -> None:
    texts = _texts_to_learn_from(options)
    used = whiten(options.model, texts, options.out)
    _show_result(f"Fitted on {used:,} texts", "model", options.out)


def _show_result(summary: str, config_key: str, folder: Path) -> None:
    """Say what was made, and give the line of config that uses it."""
    quoted = json.dumps(str(folder.resolve()), ensure_ascii=False)  # JSON quotes as TOML does
    show(f"{summary}. To use the result, put this in the config: {config_key} = {quoted}")
