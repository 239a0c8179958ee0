"""`s2v groups`"""

import argparse
import sys
from pathlib import Path

from s2v.errors import InputError
from s2v.files import Row, read_texts
from s2v.files.discord_files import DISCORD_MARK
from s2v.files.spreadsheet import as_csv
from s2v.review.groups import MIN_SCORE, codes_of, find_groups
from s2v_bot.commands.options import Commands, add_column, add_model, number, one_model, positive
from s2v_bot.commands.terminal import one_line, show, show_json

_VARIANTS_SHOWN = 3


def add_to(commands: Commands) -> None:
    groups = commands.add_parser("groups", help="group the texts in files by similarity")
    groups.add_argument("files", metavar="FILE", type=Path, nargs="+")
    groups.add_argument("--top", metavar="N", type=positive, help="only the N largest groups")
    groups.add_argument(
        "--min-score", metavar="S", type=number, default=MIN_SCORE, help=f"default: {MIN_SCORE}"
    )
    add_column(groups)
    add_model(groups)
    form = groups.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the groups as a JSON array")
    form.add_argument("--csv", action="store_true", help="print every grouped text as a row")
    groups.set_defaults(command=_groups)


def _groups(options: argparse.Namespace) -> None:
    if not 0 < options.min_score <= 1:
        raise InputError("--min-score must be above 0 and at most 1.")
    rows = [row for file in options.files for row in read_texts(file, options.column)]
    texts, model = [row.text for row in rows], one_model(options)
    found = find_groups(texts, codes_of(model, texts), model.dimensions, options.min_score)
    groups = [
        [(rows[position], round(score, 3)) for position, score in group.members]
        for group in found[: options.top]
    ]
    if options.csv:
        sys.stdout.buffer.write(_sheet(groups))
    elif options.json:
        show_json(
            [
                {
                    "text": group[0][0].text,
                    "score": group[-1][1],
                    "count": len(group),
                    "posts": [{"text": r.text, "score": s, **(r.details or {})} for r, s in group],
                }
                for group in groups
            ]
        )
    else:
        for group in groups:
            first, *others = dict.fromkeys(one_line(row.text) for row, _ in group)
            show(f"{len(group):5}  {first}")
            for other in others[:_VARIANTS_SHOWN]:
                show(f"       {other}")
        if not groups:
            show("No two texts are alike.")


def _sheet(groups: list[list[tuple[Row, float]]]) -> bytes:
    """Return the groups as CSV. Discord messages are marked, so that training refuses the file."""
    header = ["group", "posts", "score", "text"]
    has_mark = any(_is_from_discord(row) for group in groups for row, _ in group)
    if has_mark:
        header.append(DISCORD_MARK)
    lines = []
    for group_number, group in enumerate(groups, start=1):
        for row, score in group:
            line = [group_number, len(group), score, row.text]
            if has_mark:
                line.append(_is_from_discord(row))
            lines.append(line)
    sheet, _ = as_csv(header, lines)
    return sheet


def _is_from_discord(row: Row) -> bool:
    return DISCORD_MARK in (row.details or {})
