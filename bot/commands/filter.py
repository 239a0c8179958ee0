"""`s2v filter`"""

import argparse
import heapq
import json
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from s2v.analysis.topics import LEAST_TEXTS, THRESHOLD, Subjects, sample_of
from s2v.errors import InputError
from s2v.files import Listing, Row, open_listing, read_texts
from s2v.files.documents import json_array
from s2v.files.rows import MissingColumn
from s2v.models.vectors import Floats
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
_BATCH = 500
_FILE_NAME = re.compile(r".*\.(?:txt|csv|tsv|json|jsonl|ndjson)|\S*[/\\]\S*", re.IGNORECASE)


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("filter", help="keep the rows on the subject of some examples")
    parser.add_argument("file", metavar="FILE", type=Path)
    for name, meaning in [("--like", "examples"), ("--unlike", "counter-examples")]:
        parser.add_argument(
            name,
            metavar="EXAMPLES",
            nargs="+",
            action="extend",
            default=[],
            required=name == "--like",
            help=f"files of {meaning}, or the {meaning} themselves",
        )
    how_many = parser.add_mutually_exclusive_group()
    how_many.add_argument("--top", metavar="N", type=positive, help="the best rows, best first")
    how_many.add_argument(
        "--threshold",
        metavar="T",
        type=number,
        default=THRESHOLD,
        help=f"the rows that score this much, in the file's order; default: {THRESHOLD}",
    )
    add_column(parser)
    add_model(parser)
    parser.add_argument("--no-learn", action="store_true", help="use the model alone")
    parser.add_argument("--json", action="store_true", help="print texts and scores as an array")
    parser.set_defaults(command=_filter)


def _filter(options: argparse.Namespace) -> None:
    listing = open_listing(options.file, options.column)
    like, unlike = (_examples(each, options.column) for each in (options.like, options.unlike))
    # This reads the whole file, so a fault in it is found before a row is written.
    if options.no_learn or listing.from_discord:
        sample, why = [], "as asked" if options.no_learn else "as Discord's policy requires"
        sum(1 for _ in listing.rows())
    else:
        sample = sample_of(row.text for row in listing.rows())
        why = f"as it has under {LEAST_TEXTS} different texts"
    model = one_model(options)
    log.info(
        f"Learning from {len(sample):,} texts" if sample else f"Not learning from the file, {why}"
    )
    subjects = Subjects(model, sample)
    scored = _scored(listing, subjects, subjects.topic(like, unlike))
    kept = (
        iter(heapq.nlargest(options.top, scored, key=lambda each: each[0]))
        if options.top
        else (each for each in scored if each[0] >= options.threshold)
    )
    if options.json:
        objects = ({"text": row.text, "score": x, **(row.details or {})} for x, row in kept)
        pieces = json_array(json.dumps(each, ensure_ascii=False) for each in objects)
    else:
        pieces = listing.rewrite(row for _, row in kept)
    for piece in pieces:
        write(piece)


def _examples(given: list[str], column: str | None) -> list[str]:
    texts = []
    for each in given:
        if _FILE_NAME.fullmatch(each) or (len(each) < 60 and Path(each).is_file()):
            texts += _read_examples(Path(each), column)
        else:
            texts.append(typed(each))
    if len(texts) > MAX_EXAMPLES:
        raise InputError(f"Give at most {MAX_EXAMPLES:,} examples. Ten are often enough.")
    return texts


def _read_examples(path: Path, column: str | None) -> list[str]:
    """The examples may be rows cut from the file, or a plain list."""
    try:
        return [row.text for row in read_texts(path, column)]
    except MissingColumn:
        return [row.text for row in read_texts(path)]


def _scored(listing: Listing, subjects: Subjects, topic: Floats) -> Iterator[tuple[float, Row]]:
    rows = listing.rows()
    while batch := list(islice(rows, _BATCH)):
        scores = subjects.encode([row.text for row in batch]) @ topic
        yield from ((round(float(x), 4), row) for x, row in zip(scores, batch, strict=True))
