"""The schema, as numbered SQL files. A store in format N has had the first N steps.

`NNNN_name.sql` is a step, in SQLite's dialect, and is translated for PostgreSQL. If there is a
`NNNN_name.sqlite.sql`, only SQLite runs it, after the step and in the same transaction.

A released step never changes: add another.
"""

from contextlib import closing
from graphlib import TopologicalSorter
from pathlib import Path

import sqlcipher3

APPLICATION_ID = 0x73327600
"""Marks a SQLite file as s2v's."""


def _read_scripts(suffixes: list[str]) -> dict[int, str]:
    """Return the text of the files that have exactly these suffixes, by number and in order."""
    scripts = {}
    for file in sorted(Path(__file__).parent.glob("[0-9]*.sql")):
        if file.suffixes == suffixes:
            number, _, _ = file.name.partition("_")
            scripts[int(number)] = file.read_text(encoding="utf-8")
    return scripts


MIGRATIONS = list(_read_scripts([".sql"]).values())
"""The steps that both databases run. Their count is the present format."""

_SQLITE_ONLY = _read_scripts([".sqlite", ".sql"])


def sqlite_script(format: int) -> str:
    """Return all that SQLite runs to reach a format from the one before it."""
    return MIGRATIONS[format - 1] + "\n" + _SQLITE_ONLY.get(format, "")


def tables(format: int) -> list[str]:
    """Return a format's tables, each after those that it refers to."""
    order: TopologicalSorter[str] = TopologicalSorter()
    with closing(sqlcipher3.connect(":memory:")) as empty_store:
        for step in range(1, format + 1):
            empty_store.executescript(sqlite_script(step))
        names = empty_store.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        )
        for (name,) in names.fetchall():
            parents = empty_store.execute(
                'SELECT "table" FROM pragma_foreign_key_list(?1) WHERE "table" != ?1', (name,)
            )
            order.add(name, *(parent for (parent,) in parents))
    return list(order.static_order())
