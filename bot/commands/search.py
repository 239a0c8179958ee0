"""`s2v search`"""

import argparse
import sys
from pathlib import Path

from s2v.files import read_texts
from s2v.records.search import MIN_SCORE
from s2v.search.corpus import Corpus
from s2v_bot.commands.options import Commands, add_column, add_model, one_model, positive, typed
from s2v_bot.commands.terminal import one_line, show, show_json


def add_to(commands: Commands) -> None:
    search = commands.add_parser("search", help="search files, without Discord")
    search.add_argument("text", type=typed, help="what to look for")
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
    rows = [(file, row) for file in options.files for row in read_texts(file, options.column)]
    corpus = Corpus((row.text for _, row in rows), one_model(options))
    matches = corpus.search(options.text, options.top, options.min_score)
    if rereadings := dict.fromkeys(match.reread_as for match in matches if match.reread_as):
        print(f"Also searched for: {one_line(', '.join(rereadings))}", file=sys.stderr)
    if options.json:
        show_json(
            [
                {"text": row.text, "score": round(match.score, 4), "count": match.copies}
                | {"file": str(file), **(row.details or {})}
                for match in matches
                for file, row in [rows[match.position]]
            ]
        )
        return
    for match in matches:
        copies = f"  (×{match.copies})" if match.copies > 1 else ""
        show(f"{match.score:.2f}  {one_line(match.text)}{copies}")
    if not matches:
        show("Nothing similar found.")
