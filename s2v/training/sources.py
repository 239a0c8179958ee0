"""Stream the files that an operator brings into one corpus on disk, without duplicates."""

import bz2
import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import ParseError

from tqdm import tqdm

from s2v.errors import InputError
from s2v.files import open_listing
from s2v.text.folding import fold

_RULE = "Discord's Developer Policy (rule 21) forbids training a model on Discord messages."
_WIKIPEDIA = re.compile(r"\.xml(?:-\w+)?(?:\.bz2)?$", re.IGNORECASE)
_DATABASES = (".db", ".db-wal", ".sqlite", ".sqlite3")
_SENTENCE_END = re.compile(r"\n|(?<=[.?!]) ")


def training_texts(files: Sequence[Path], column: str | None) -> Iterator[str]:
    """Yield every file's texts, after checking that each may be learned from."""
    sources = [_source(path, column) for path in files]
    return (text for source in sources for text in source)


def _source(path: Path, column: str | None) -> Iterator[str]:
    if path.suffix.lower() in _DATABASES:
        raise InputError(f"{path} is a database. s2v never learns from the bot's store: {_RULE}")
    if _WIKIPEDIA.search(path.name):
        return _wikipedia(path)
    listing = open_listing(path, column)
    if listing.from_discord:
        raise InputError(
            f"{path} is a Discord export, or was made from one. {_RULE} Use other text."
        )
    return (row.text for row in listing.rows())


def _wikipedia(path: Path) -> Iterator[str]:
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    try:
        with bz2.open(path) if path.suffix.lower() == ".bz2" else path.open("rb") as file:
            for _, markup, _ in extract_pages(file, filter_namespaces=("0",)):
                if markup and not markup.startswith("#"):  # a redirect, in any language
                    yield from _SENTENCE_END.split(filter_wiki(markup))
    except (OSError, EOFError, ParseError, ValueError, AttributeError) as error:
        raise InputError(f"{path} can't be read as a Wikipedia XML dump: {error}") from error


def write_corpus(texts: Iterable[str], split: Callable[[str], list[str]], corpus: Path) -> int:
    """Write a line of tokens for each different text, shuffled, and return how many lines."""
    rows = (
        (int.from_bytes(hashlib.blake2b(folded.encode(), digest_size=7).digest()), " ".join(tokens))
        for text in tqdm(texts, "Reading", unit=" texts", mininterval=1)
        if (folded := fold(text)) and (tokens := split(text))
    )
    scratch = corpus.with_suffix(".db")
    try:
        with (
            closing(sqlite3.connect(scratch)) as database,
            corpus.open("w", encoding="utf-8") as out,
        ):
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                "CREATE TABLE lines (hash INTEGER PRIMARY KEY, tokens TEXT)"
            )
            count = database.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?)", rows).rowcount
            out.writelines(f"{line}\n" for (line,) in database.execute("SELECT tokens FROM lines"))
    except sqlite3.OperationalError as error:
        raise InputError(f"The corpus can't be put in {corpus.parent}: {error}.") from error
    scratch.unlink()
    return count
