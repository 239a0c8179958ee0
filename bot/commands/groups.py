"""`s2v groups`: gather the texts in files that say the same thing."""

import argparse
import sys
from pathlib import Path
from typing import Any, NamedTuple

from s2v.errors import InputError
from s2v.files import Row, read_all_texts
from s2v.files.discord_files import DISCORD_MARK
from s2v.files.spreadsheet import as_csv
from s2v.search.groups import MIN_SCORE, find_groups
from s2v_bot.commands.options import Commands, add_column, add_model, number, one_model, positive
from s2v_bot.commands.terminal import one_line, show, show_json

_VARIANTS_SHOWN = 3


class _Post(NamedTuple):
    """A row in a group, and its score there."""

    row: Row
    score: float


_Group = list[_Post]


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
    rows = read_all_texts(options.files, options.column)
    texts = [row.text for row in rows]
    found = find_groups(texts, codes=None, model=one_model(options), min_score=options.min_score)
    groups = [
        [_Post(rows[position], round(score, 3)) for position, score in group.members]
        for group in found[: options.top]
    ]
    if options.csv:
        sys.stdout.buffer.write(_as_sheet(groups))
    elif options.json:
        show_json([_as_json(group) for group in groups])
    elif groups:
        for group in groups:
            _show_group(group)
    else:
        show("No two texts are alike.")


def _show_group(group: _Group) -> None:
    """Show a group's size and first text, and under it a few other wordings."""
    first, *variants = dict.fromkeys(one_line(post.row.text) for post in group)
    show(f"{len(group):5}  {first}")
    for variant in variants[:_VARIANTS_SHOWN]:
        show(f"       {variant}")


def _as_json(group: _Group) -> dict[str, Any]:
    posts = []
    for row, score in group:
        details = row.details or {}
        posts.append({"text": row.text, "score": score, **details})
    return {
        "text": group[0].row.text,
        "score": group[-1].score,
        "count": len(group),
        "posts": posts,
    }


def _as_sheet(groups: list[_Group]) -> bytes:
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
