"""`s2v search`: find the texts in files that say the same as a given one."""

import argparse
import sys

from s2v.files import Row, read_all_texts
from s2v.records.search import MIN_SCORE
from s2v.search.corpus import Corpus
from s2v_bot.commands.options import (
    Commands,
    add_column,
    add_from,
    add_model,
    one_model,
    positive,
    typed,
)
from s2v_bot.commands.terminal import one_line, show, show_json
from s2v_bot.page.description import describe_matches


def add_to(commands: Commands) -> None:
    search = commands.add_parser("search", help="search files, without Discord")
    search.add_argument("text", type=typed, help="what to look for")
    add_from(search, required=True)
    search.add_argument("--top", metavar="N", type=positive, default=10, help="default: 10")
    add_column(search)
    add_model(search)
    search.add_argument(
        "--min-score", metavar="S", type=float, default=MIN_SCORE, help=f"default: {MIN_SCORE}"
    )
    search.add_argument("--json", action="store_true", help="print the matches as a JSON array")
    search.set_defaults(command=_search)


def _search(options: argparse.Namespace) -> None:
    # Files first: a mistake in one shouldn't wait for the model's download.
    rows = read_all_texts(options.files, options.column)
    corpus = Corpus((row.text for row in rows), one_model(options))
    matches = corpus.search(options.text, options.top, options.min_score)
    if rereadings := dict.fromkeys(match.reread_as for match in matches if match.reread_as):
        print(f"Also searched for: {one_line(', '.join(rereadings))}", file=sys.stderr)
    if options.json:
        show_json(describe_matches(matches, rows))
        return
    for match in matches:
        copies = f"  (×{match.copies})" if match.copies > 1 else ""
        show(f"{match.score:.2f}  {one_line(match.text)}{copies}{_byline(rows[match.position])}")
    if not matches:
        show("Nothing similar found.")


def _byline(row: Row) -> str:
    """Return who wrote a chat message and when, as far as its export says."""
    details = row.details or {}
    known = [str(details[key]) for key in ("author", "date") if key in details]
    return f"  [{one_line(', '.join(known))}]" if known else ""
