"""Recognise a file of Discord messages, which no model may learn from.

Only the content counts, never the name, so a renamed or piped file is recognised too.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from s2v.files.cells import HEAD_ROWS, SEPARATORS, BrokenQuotes, parse_records

DISCORD_MARK = "from_discord"
"""The column or key that s2v adds to what it writes from such a file, to recognise that too."""

_SNOWFLAKE = r"\d{17,20}|\d[.,]\d+E\+1[6-9]"
"""A Discord id, also as a spreadsheet rounds it."""
_MESSAGE_LINK = r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(?:\d+|@me)/\d+/\d+"

_JSON_START = re.compile(r'[\s\[]*\{\s*"')
_JSON_MEMBER = re.compile(r'"(\w+)"\s*:\s*(?:"([^"\\]*)|(\w*))')
_MYDATA_JSON = re.compile(r'"server_id":\s*"\d+",\s*"channel_id"')
_EXPORTER_TEXT = re.compile(r"\s*=+\s+guild:\s", re.IGNORECASE)
_FAQ_PAGE = re.compile(rf"^\[Discord\]\({_MESSAGE_LINK}\)", re.MULTILINE)
_EXPORTER_HTML = re.compile(r"<\w+\s[^<>]{0,200}class=[\"']?chatlog__")

_Columns = Mapping[str, list[str]]
"""Some of the values under each column's or key's name."""


@dataclass(frozen=True)
class _Signature:
    """The column names that identify one kind of file."""

    names: tuple[str, ...]
    first_column_pattern: str | None = None
    """Where the names alone are too common: what some value in the first column must match."""

    def matches(self, columns: _Columns) -> bool:
        if not all(name in columns for name in self.names):
            return False
        if self.first_column_pattern is None:
            return True
        values = columns[self.names[0]]
        return any(re.fullmatch(self.first_column_pattern, value) for value in values)


_DATA_PACKAGE = _Signature(("ID", "Timestamp", "Contents", "Attachments"))
"""These names are so common that only Discord's own letter case is proof."""
_CASELESS_SIGNATURES = (
    # A data package that has been through another program
    _Signature(("id", "timestamp", "contents"), _SNOWFLAKE),
    # DiscordChatExporter: CSV, its older CSV, and the messages of its JSON
    _Signature(("authorid", "author", "date", "content")),
    _Signature(("author", "date", "content", "attachments"), r".+#\d{4}"),
    _Signature(("timestampedited", "ispinned", "content")),
    # Messages from the API, as Discord and its libraries name their fields
    _Signature(("mention_everyone", "content")),
    _Signature(("channel_id",), _SNOWFLAKE),
    _Signature(("channelid",), _SNOWFLAKE),
    _Signature(("guild_id",), _SNOWFLAKE),
    _Signature(("guildid",), _SNOWFLAKE),
    # s2v's own: `/s2v review groups` and `replay`, and the output of its commands
    _Signature(("group", "posts", "match", "sent_at", "author", "text")),
    _Signature(("link", "author"), _MESSAGE_LINK),
    _Signature((DISCORD_MARK, "score")),
    _Signature((DISCORD_MARK, "file")),
    # `/s2v answers export`
    _Signature(("link", "question", "answer"), _MESSAGE_LINK),
)


def is_from_discord(head: str) -> bool:
    """Say whether the file that starts with this text holds Discord messages."""
    if _EXPORTER_TEXT.match(head) or _FAQ_PAGE.search(head):
        return True
    if head.lstrip().startswith("<") and _EXPORTER_HTML.search(head):
        return True
    if _JSON_START.match(head):
        return bool(_MYDATA_JSON.search(head)) or _has_signature(_json_columns(head))
    return any(map(_has_signature, _table_columns(head)))


def _has_signature(columns: _Columns) -> bool:
    if _DATA_PACKAGE.matches(columns):
        return True
    lowered = {name.lower(): values for name, values in columns.items()}
    return any(signature.matches(lowered) for signature in _CASELESS_SIGNATURES)


def _json_columns(head: str) -> _Columns:
    """Return the keys at every depth. The head may end anywhere, so it can't be parsed."""
    columns = defaultdict(list)
    for key, string, literal in _JSON_MEMBER.findall(head):
        columns[key].append(string or literal)
    return columns


def _table_columns(head: str) -> Iterator[_Columns]:
    """Yield the columns under each separator, and under each row that could be the header."""
    for separator in SEPARATORS:
        rows = _first_rows(head, separator)
        for number, header in enumerate(rows):
            yield _columns_under(header, rows[number + 1 :])


def _first_rows(head: str, separator: str) -> list[list[str]]:
    """Return the cells without quotes or spaces around them, as far as they can be parsed."""
    rows = []
    lines = io.StringIO(head, newline="")
    records = parse_records(lines, separator, quoted=separator != "\t")
    with suppress(BrokenQuotes):
        for record in islice(records, HEAD_ROWS):
            rows.append([cell.strip("\"' ") for cell in record.cells])
    return rows


def _columns_under(header: list[str], rows: list[list[str]]) -> _Columns:
    columns = {}
    for position, name in enumerate(header):
        columns[name] = [row[position] for row in rows if position < len(row)]
    return columns
