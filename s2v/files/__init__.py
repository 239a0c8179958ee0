"""Read texts from files as people save them: text, CSV, TSV, JSON Lines, Discord exports."""

import re
from pathlib import Path

import charset_normalizer

from s2v.errors import InputError
from s2v.files.documents import read_json, read_json_lines
from s2v.files.rows import Row, lines_of
from s2v.files.tables import read_table

__all__ = ["MAX_BYTES", "Row", "read_texts", "read_training_texts"]

MAX_BYTES = 500_000_000

# In order of trust. Left to its own scores, the library takes short Korean for Latin letters.
_ENCODINGS = ["utf_16", "utf_8", "cp949", "cp1252"]
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".docx", ".hwp", ".hwpx", ".pdf", ".zip", ".gz")
# How DiscordChatExporter starts its CSV and its plain text.
_EXPORT_HEADER = re.compile(r"(?:.*\n){0,5}?(?:\W*authorid\W+author\W+date\W|=+\s+guild: )", re.I)
_READERS = {
    ".csv": read_table,
    ".tsv": read_table,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def read_texts(path: Path, column: str | None = None) -> list[Row]:
    """Return a file's texts. Its extension says how it is read; anything else is a text a line."""
    try:
        suffix = path.suffix.lower()
        if suffix in _NOT_TEXT:
            raise InputError(f"{suffix} files are not plain text. Save it as text or CSV first.")
        content = _decode(path)
        reader = _READERS.get(suffix, read_table if column else None)
        rows = reader(content, column) if reader else map(Row, map(str.strip, lines_of(content)))
        texts = [row for row in rows if row.text.strip()]
        if not texts:
            raise InputError("it holds no text.")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return texts


def read_training_texts(path: Path, column: str | None = None) -> list[str]:
    """Return a file's texts for a model to learn from, unless they were exported from Discord."""
    rows = read_texts(path, column)
    if rows[0].details is not None or _EXPORT_HEADER.match(_decode(path)):
        raise InputError(
            f"{path} is a Discord export. Discord's Developer Policy (rule 21) forbids training "
            "a model on messages without Discord's permission. Use other text."
        )
    return [row.text for row in rows]


def _decode(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB. Split it into parts.")
    readings = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if best is None or str(best).count("\0") > len(str(best)) / 20:
        raise InputError("it is not text in UTF-8, UTF-16 or CP949. Save it as UTF-8 text or CSV.")
    return str(best)
