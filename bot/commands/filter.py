"""`s2v filter`: keep the rows of a file that are on the subject of some examples."""

import argparse
import heapq
import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from s2v.analysis.topics import MIN_SAMPLE_TEXTS, MIN_TOPIC_SCORE, TopicEncoder, sample_of
from s2v.errors import InputError
from s2v.files import Listing, Row, open_listing, read_texts
from s2v.files.documents import json_array
from s2v.files.rows import MissingColumn
from s2v.models.vectors import Floats
from s2v.progress import tracked
from s2v_bot.commands.options import (
    Commands,
    add_column,
    add_model,
    number,
    one_model,
    positive,
    typed,
)
from s2v_bot.commands.terminal import write

log = logging.getLogger(__name__)

MAX_EXAMPLES = 10_000
_BATCH_ROWS = 500
_FILE_NAME = re.compile(r".*\.(?:txt|csv|tsv|json|jsonl|ndjson|xlsx)", re.IGNORECASE)
_PATH_FROM_A_ROOT = re.compile(r"(?:\.{0,2}|~|[A-Za-z]:)[/\\]\S*")
_SLASH_COMMAND = re.compile(r"/[\w-]+(?: .*)?", re.DOTALL)


class _ScoredRow(NamedTuple):
    """A row, and how near it is to the examples' subject."""

    row: Row
    score: float


class _Survey(NamedTuple):
    """What a first reading of the file found."""

    sample: list[str]
    """The texts to learn from."""
    why_none: str
    """The reason, if the sample is empty."""
    row_count: int


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("filter", help="keep the rows on the subject of some examples")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument(
        "--like",
        metavar="EXAMPLES",
        nargs="+",
        action="extend",
        required=True,
        help="files of examples, or the examples themselves",
    )
    parser.add_argument(
        "--unlike",
        metavar="EXAMPLES",
        nargs="+",
        action="extend",
        default=[],
        help="files of counter-examples, or the counter-examples themselves",
    )
    how_many = parser.add_mutually_exclusive_group()
    how_many.add_argument("--top", metavar="N", type=positive, help="the best rows, best first")
    how_many.add_argument(
        "--threshold",
        metavar="T",
        type=number,
        default=MIN_TOPIC_SCORE,
        help=f"the rows that score this much, in the file's order; default: {MIN_TOPIC_SCORE}",
    )
    add_column(parser)
    add_model(parser)
    parser.add_argument("--no-learn", action="store_true", help="use the model alone")
    parser.add_argument("--json", action="store_true", help="print texts and scores as an array")
    parser.set_defaults(command=_filter)


def _filter(options: argparse.Namespace) -> None:
    listing = open_listing(options.file, options.column)
    like = _examples(options.like, options.column)
    unlike = _examples(options.unlike, options.column)
    sample, why_none, row_count = _survey(listing, no_learn=options.no_learn)
    model = one_model(options)
    if sample:
        log.info("Learning from %s texts", f"{len(sample):,}")
    else:
        log.info("Not learning from the file, %s", why_none)
    encoder = TopicEncoder(model, sample)
    topic = encoder.topic(like, unlike)
    scored = _score_rows(tracked(listing.rows(), "Scoring", row_count), encoder, topic)
    kept = _select(scored, options.top, options.threshold)
    if sys.stdout.isatty():
        kept = list(kept)  # or rows would be written across the progress bar
    if options.json:
        pieces = json_array(_as_json(each) for each in kept)
    else:
        pieces = listing.rewrite(each.row for each in kept)
    for piece in pieces:
        write(piece)


def _survey(listing: Listing, *, no_learn: bool) -> _Survey:
    """Read the whole file once, so that a fault is found before a row is written."""
    row_count = 0

    def texts() -> Iterator[str]:
        nonlocal row_count
        for row in tracked(listing.rows(), "Reading"):
            row_count += 1
            yield row.text

    if no_learn or listing.from_discord:
        for _text in texts():
            pass
        return _Survey([], "as asked" if no_learn else "as Discord's policy requires", row_count)
    sample = sample_of(texts())
    return _Survey(sample, f"as it has under {MIN_SAMPLE_TEXTS} different texts", row_count)


def _examples(arguments: list[str], column: str | None) -> list[str]:
    """Return the examples in arguments that are each an example, or a file of them."""
    texts = []
    for argument in arguments:
        if _names_a_file(argument):
            texts += _read_examples(Path(argument), column)
        else:
            texts.append(typed(argument))
    if len(texts) > MAX_EXAMPLES:
        raise InputError(f"Give at most {MAX_EXAMPLES:,} examples. Ten are often enough.")
    return texts


def _names_a_file(argument: str) -> bool:
    """Return whether an argument is meant as a file, even a mistyped one.

    "TCP/IP" and "/help" are not. Nor is a word that happens to be a folder's name.
    """
    # Unlike Path's methods, these take a sentence that is too long to be a name.
    is_file = os.path.isfile(argument)  # noqa: PTH113
    is_in_a_folder = os.path.isdir(os.path.dirname(argument))  # noqa: PTH112, PTH120
    if is_file or _FILE_NAME.fullmatch(argument):
        return True
    if _SLASH_COMMAND.fullmatch(argument):
        return False
    return is_in_a_folder or bool(_PATH_FROM_A_ROOT.fullmatch(argument))


def _read_examples(path: Path, column: str | None) -> list[str]:
    """Read a file of examples: rows cut from the file to filter, or else a plain list."""
    try:
        return [row.text for row in read_texts(path, column)]
    except MissingColumn:
        return [row.text for row in read_texts(path)]


def _score_rows(rows: Iterator[Row], encoder: TopicEncoder, topic: Floats) -> Iterator[_ScoredRow]:
    while batch := list(islice(rows, _BATCH_ROWS)):
        scores = encoder.encode([row.text for row in batch]) @ topic
        for row, score in zip(batch, scores, strict=True):
            yield _ScoredRow(row, round(float(score), 4))


def _select(
    scored: Iterable[_ScoredRow], top: int | None, threshold: float
) -> Iterable[_ScoredRow]:
    """Return the best rows first, or without `top`, those that reach the threshold."""
    if top:
        return heapq.nlargest(top, scored, key=lambda each: each.score)
    return (each for each in scored if each.score >= threshold)


def _as_json(scored: _ScoredRow) -> str:
    details = scored.row.details or {}
    fields = {"text": scored.row.text, "score": scored.score, **details}
    return json.dumps(fields, ensure_ascii=False)
