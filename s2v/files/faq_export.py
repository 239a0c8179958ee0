"""Write questions and their answers as a table or a page, in which members' words stay text."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from s2v.files.spreadsheet import as_csv

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&!]|^[-+=]|(?<=\d)[.)](?= )", re.MULTILINE)
_LINK = re.compile(r"(https?://[^\s<>\[\]()`\\\"]+)")


class FaqEntry(NamedTuple):
    """One question of an answer."""

    number: int
    """The answer's."""
    question: str
    answer: str
    link: str
    """To the answer on Discord, if it is a message."""


def as_table(entries: Sequence[FaqEntry], max_bytes: int) -> tuple[bytes, bool]:
    """Return CSV that `answers import` reads, and whether every entry fitted."""
    rows = [(each.question, each.answer, each.number, each.link) for each in entries]
    return as_csv(("question", "answer", "number", "link"), rows, max_bytes)


def as_markdown(entries: Sequence[FaqEntry], max_bytes: int) -> tuple[bytes, bool]:
    """Return a section for each answer, under its first question, and whether all fitted."""
    page = bytearray(b"# FAQ\n")
    for _, (entry, *_) in groupby(entries, key=lambda entry: entry.number):
        lines = [_escaped(line.strip()) for line in entry.answer.splitlines() if line.strip()]
        if entry.link:
            lines.append(f"[Discord]({entry.link})")
        heading = _escaped(" ".join(entry.question.split()))
        section = "\n## " + heading + "\n\n" + "  \n".join(lines) + "\n"
        if len(page) + len(encoded := section.encode(errors="replace")) > max_bytes:
            return bytes(page), False
        page += encoded
    return bytes(page), True


def _escaped(line: str) -> str:
    """Escape all markup. A link shows its whole address."""
    return "".join(
        f"<{piece}>" if _LINK.fullmatch(piece) else _MARKUP.sub(r"\\\g<0>", piece)
        for piece in _LINK.split(line)
    )
