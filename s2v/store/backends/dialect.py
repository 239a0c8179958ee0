"""Translate the store's SQL for PostgreSQL, with sqlglot."""

import itertools
import re
from functools import lru_cache

import sqlglot
from sqlglot import exp

from s2v.store.backends.database import ANY_OF

_TYPES = {"INT": "BIGINT", "FLOAT": "DOUBLE"}
"""SQLite's numbers all have 64 bits."""


@lru_cache(maxsize=2000)
def for_postgres(sql: str) -> str:
    """A statement numbers all of its parameters, or none."""
    numbers = itertools.count(1)
    marked = sql.replace(ANY_OF, "= ANY(?)")
    named = re.sub(r"\?(\d*)", lambda mark: f":p{mark[1] or next(numbers)}", marked)
    return sqlglot.parse_one(named, read="sqlite").transform(_adapt).sql("postgres", comments=False)


@lru_cache
def script_for_postgres(script: str) -> str:
    """Translate a migration: several statements, without parameters."""
    steps = sqlglot.parse(script, read="sqlite")
    return ";\n".join(
        step.transform(_adapt).sql("postgres", comments=False)
        for step in steps
        if step and not isinstance(step, exp.Semicolon)
    )


def _adapt(node: exp.Expression) -> exp.Expression:
    if isinstance(node, exp.Placeholder):
        return exp.var(f"${node.name[1:]}")
    if isinstance(node, exp.DataType) and node.this.name in _TYPES:
        return exp.DataType.build(_TYPES[node.this.name])
    if isinstance(node, exp.Ordered):
        # No query sorts nulls, and SQLite's order for them would rule out PostgreSQL's indexes.
        node.set("nulls_first", bool(node.args.get("desc")))
    return node
