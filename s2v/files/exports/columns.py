"""Find the author and the date in the rows of an export that is a plain table or array."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from s2v.files.exports import kakaotalk
from s2v.files.rows import Column, Row, message_details
from s2v.text.folding import fold

_AUTHOR = Column(("author", "user"))
_DATE = Column(("date", "timestamp"))


class _Export(NamedTuple):
    """A program's export, known by its columns."""

    columns: tuple[str, ...]
    is_written: Callable[[str], bool] = bool
    """Tells what a member wrote from what the program put in."""


_KAKAOTALK_ON_MAC = _Export(("date", "user", "message"), kakaotalk.is_written)
_DISCORD_DATA_PACKAGE = _Export(("id", "timestamp", "contents", "attachments"))
_CHAT_EXPORTER = _Export(("authorid", "author", "date", "content", "attachments", "reactions"))


def with_message_details(rows: Iterable[Row]) -> Iterator[Row]:
    """Add the author and date to the rows of a known export. Other rows pass unchanged."""
    for row in rows:
        export = _export_with(tuple(row.fields.header)) if row.fields else None
        if not row.fields or not export:
            yield row
        elif export.is_written(row.text):
            author = row.fields.value(_AUTHOR)
            date = row.fields.value(_DATE)
            yield replace(row, details=message_details(author=author, date=date))


@lru_cache(maxsize=16)  # every row of a file asks the same
def _export_with(header: tuple[str, ...]) -> _Export | None:
    """Go by the names in any order and letter case, as a spreadsheet may have saved them."""
    names = sorted(fold(name) for name in header if name.strip())
    for export in (_KAKAOTALK_ON_MAC, _DISCORD_DATA_PACKAGE, _CHAT_EXPORTER):
        if names == sorted(export.columns):
            return export
    return None
