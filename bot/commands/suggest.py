"""`s2v suggest`: answer a question from a table."""

import argparse
import asyncio
import logging
from pathlib import Path

from s2v.answers.in_table import SearchableTable, TableAnswer
from s2v.files.faq_table import MAX_CELL_CHARACTERS, read_faq_table
from s2v.search import pipeline
from s2v_bot.commands.options import Commands, add_model, one_model, typed
from s2v_bot.commands.terminal import one_line, printable, show, show_json

log = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    suggest = commands.add_parser("suggest", help="answer from a file of questions and answers")
    suggest.add_argument("text", type=typed, help="the question")
    suggest.add_argument(
        "--from",
        dest="file",
        metavar="FILE",
        type=Path,
        required=True,
        help="CSV, TSV, a workbook or JSON Lines",
    )
    suggest.add_argument("--columns", nargs=2, metavar=("QUESTION", "ANSWER"), type=typed)
    suggest.add_argument(
        "--post", action="store_true", help="take the text as a question whatever its form"
    )
    add_model(suggest)
    suggest.add_argument("--json", action="store_true", help="print an array of one or none")
    suggest.set_defaults(command=_suggest)


def _suggest(options: argparse.Namespace) -> None:
    table = read_faq_table(options.file, options.columns, unpack=True)
    for question in table.over_long_questions:
        message = "Skipped a row with over %s characters in a cell: %s"
        log.warning(message, f"{MAX_CELL_CHARACTERS:,}", one_line(question))
    source = SearchableTable(one_model(options), options.text, table.pairs, is_post=options.post)
    found = asyncio.run(pipeline.search(source)).hits
    if options.json:
        show_json([_as_object(each) for each in found])
        return
    for each in found:
        show(f"{printable(each.answer)}\n\n{each.score:.2f}  {one_line(each.question)}")
    if not found:
        show("No suggestion.")


def _as_object(found: TableAnswer) -> dict[str, object]:
    return {
        "text": found.answer,
        "answer": found.answer,
        "question": found.question,
        "score": round(found.score, 4),
    }
