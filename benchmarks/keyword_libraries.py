"""Compare s2v's keyword index with the libraries that could take its place.

    python -m benchmarks.keyword_libraries --data DIR --messages 1000000

Each gets the same terms, in memory, in a process of its own: the store has them, and an index may
not lie on disk unencrypted. A query is for the best ten of one to three words. numba and tantivy
are measured if they are installed.
"""

import argparse
import importlib.util
import pickle
import sqlite3
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.large_server import keyword_queries, read_texts
from benchmarks.measuring import in_new_process, megabytes, milliseconds, show, timed
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.lexicon import SAMPLE_ROWS, Lexicon, telling_words
from s2v.search.keywords.words import parts_of
from s2v.text.terms import TERM, terms_of

_PAGE = 2000


def as_words(stored):
    return " ".join(map(str, np.frombuffer(stored, TERM).tolist()))


def usual_terms(parts):
    return list({term for word in telling_words(parts) for term in word.forms[0]})


class Own:
    def __init__(self, rows):
        self._index = KeywordIndex()
        self._count = len(rows)
        for start in range(0, len(rows), _PAGE):
            page = rows[start : start + _PAGE]
            self._index.put(start + np.arange(len(page)), page)
        self._index.settle()

    def search(self, parts):
        sample = np.arange(max(self._count - SAMPLE_ROWS, 0), self._count)
        lexicon = Lexicon(self._index, lambda rows: rows >= 0, sample, self._count)
        query = lexicon.query(parts)
        rows = lexicon.with_any(query.leading_terms)
        return rows[np.argsort(-query.evidence(self._index, rows).coverage)[:10]]

    def replace(self, row, stored):
        self._index.put(np.array([row]), [stored])
        self._index.settle()


class Fts5:
    def __init__(self, rows):
        self._database = sqlite3.connect(":memory:")
        self._database.execute("CREATE VIRTUAL TABLE t USING fts5(w, content='', detail=none)")
        self._rows = rows
        values = ((row, as_words(stored)) for row, stored in enumerate(rows))
        self._database.executemany("INSERT INTO t (rowid, w) VALUES (?, ?)", values)

    def search(self, parts):
        terms = usual_terms(parts)
        sql = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
        return self._database.execute(sql, [" OR ".join(map(str, terms))]).fetchall()

    def replace(self, row, stored):
        old = [row, as_words(self._rows[row])]
        self._database.execute("INSERT INTO t (t, rowid, w) VALUES ('delete', ?, ?)", old)
        self._database.execute("INSERT INTO t (rowid, w) VALUES (?, ?)", [row, as_words(stored)])
        self._database.commit()


class Tantivy:
    def __init__(self, rows):
        import tantivy

        self._document = tantivy.Document
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("w", tokenizer_name="whitespace", index_option="basic")
        schema.add_integer_field("row", indexed=True, fast=True)
        self._index = tantivy.Index(schema.build())
        self._writer = self._index.writer(heap_size=50_000_000, num_threads=2)
        for row, stored in enumerate(rows):
            self._writer.add_document(self._document(w=as_words(stored), row=row))
        self._commit()

    def search(self, parts):
        terms = usual_terms(parts)
        query = self._index.parse_query(" ".join(map(str, terms)), ["w"])
        return self._index.searcher().search(query, 10, count=False).hits

    def replace(self, row, stored):
        self._writer.delete_documents_by_term("row", row)
        self._writer.add_document(self._document(w=as_words(stored), row=row))
        self._commit()

    def _commit(self):
        self._writer.commit()
        self._index.reload()


class Bm25s:
    """It can't be changed, so an edit or a deletion means building it again."""

    def __init__(self, rows):
        import bm25s

        backend = "numba" if importlib.util.find_spec("numba") else "numpy"
        self._index = bm25s.BM25(backend=backend)
        self._index.index(
            [np.frombuffer(each, TERM).astype(str).tolist() for each in rows], show_progress=False
        )

    def search(self, parts):
        terms = usual_terms(parts)
        return self._index.retrieve([list(map(str, terms))], k=10, show_progress=False)


def measure(library, path):
    rows, queries = pickle.loads(path.read_bytes())
    before = megabytes()
    seconds, index = timed(library, rows)
    index.search(queries[0])
    report = {"load_s": round(seconds, 1), "memory_mb": megabytes() - before}
    report["query_p50_ms"] = milliseconds([timed(index.search, parts)[0] for parts in queries])
    if hasattr(index, "replace"):
        edits = [timed(index.replace, row, rows[-row])[0] for row in range(1, 100)]
        report["edit_p50_ms"] = milliseconds(edits)
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    texts, _, _ = read_texts(options.data, options.messages)
    queries = [parts_of(query) for query in keyword_queries(texts)]
    libraries = {"s2v": Own, "sqlite3": Fts5, "tantivy": Tantivy, "bm25s": Bm25s}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "terms.pickle")
        path.write_bytes(pickle.dumps((list(map(terms_of, texts)), queries)))
        report = {
            name: in_new_process(measure, library, path)
            for name, library in libraries.items()
            if importlib.util.find_spec(name)
        }
    show(report, options.json)


if __name__ == "__main__":
    main()
