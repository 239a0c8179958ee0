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

_DISCORD_POLICY = (
    "Discord's Developer Policy (rule 21) forbids training a model on Discord messages."
)
_WIKIPEDIA_DUMP_NAME = re.compile(r"\.xml(?:-\w+)?(?:\.bz2)?$", re.IGNORECASE)
_DATABASE_SUFFIXES = (".db", ".db-wal", ".sqlite", ".sqlite3")
_SENTENCE_END = re.compile(r"\n|(?<=[.?!]) ")
_ARTICLE_NAMESPACE = "0"
_HASH_BYTES = 7
"""Few enough to fit SQLite's signed 64-bit key."""


def training_texts(files: Sequence[Path], column: str | None) -> Iterator[str]:
    """Yield every file's texts, after checking that each may be learned from."""
    sources = [_texts_in(path, column) for path in files]
    return (text for source in sources for text in source)


def _texts_in(path: Path, column: str | None) -> Iterator[str]:
    if path.suffix.lower() in _DATABASE_SUFFIXES:
        raise InputError(
            f"{path} is a database. s2v never learns from the bot's store: {_DISCORD_POLICY}"
        )
    if _WIKIPEDIA_DUMP_NAME.search(path.name):
        return _wikipedia_sentences(path)
    listing = open_listing(path, column)
    if listing.from_discord:
        raise InputError(
            f"{path} is a Discord export, or was made from one. {_DISCORD_POLICY} Use other text."
        )
    return (row.text for row in listing.rows())


def _wikipedia_sentences(path: Path) -> Iterator[str]:
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    try:
        with bz2.open(path) if path.suffix.lower() == ".bz2" else path.open("rb") as file:
            pages = extract_pages(file, filter_namespaces=(_ARTICLE_NAMESPACE,))
            for _title, markup, _page_id in pages:
                if markup and not markup.startswith("#"):  # "#" starts a redirect in any language
                    yield from _SENTENCE_END.split(filter_wiki(markup))
    except (OSError, EOFError, ParseError, ValueError, AttributeError) as error:
        raise InputError(f"{path} can't be read as a Wikipedia XML dump: {error}") from error


def write_corpus(texts: Iterable[str], split: Callable[[str], list[str]], corpus: Path) -> int:
    """Write a line of tokens for each different text, shuffled, and return how many lines."""
    # A table keyed by hash drops duplicates and shuffles, without holding the texts in memory.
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
            rows = _hashed_lines(texts, split)
            count = database.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?)", rows).rowcount
            for (line,) in database.execute("SELECT tokens FROM lines"):
                out.write(f"{line}\n")
    except sqlite3.OperationalError as error:
        raise InputError(f"The corpus can't be put in {corpus.parent}: {error}.") from error
    scratch.unlink()
    return count


def _hashed_lines(
    texts: Iterable[str], split: Callable[[str], list[str]]
) -> Iterator[tuple[int, str]]:
    """Yield a hash of each folded text, and its tokens as one line."""
    for text in tqdm(texts, "Reading", unit=" texts", mininterval=1):
        folded = fold(text)
        if not folded:
            continue
        tokens = split(text)
        if tokens:
            digest = hashlib.blake2b(folded.encode(), digest_size=_HASH_BYTES).digest()
            yield int.from_bytes(digest), " ".join(tokens)
