"""Translate the store's SQL from SQLite's dialect into PostgreSQL's, with sqlglot."""

import itertools
import re
from functools import lru_cache

import sqlglot
from sqlglot import exp

from s2v.store.backends.database import ANY_OF

_WIDER_TYPES = {"INT": "BIGINT", "FLOAT": "DOUBLE"}
"""SQLite's numbers all have 64 bits."""
_PARAMETER = re.compile(r"\?(?P<number>\d*)")


@lru_cache(maxsize=2000)
def for_postgres(sql: str) -> str:
    """Translate one statement. Its parameters must be all `?`, or all numbered as `?1`."""
    positions = itertools.count(1)

    def name_parameter(match: re.Match[str]) -> str:
        return f":p{match['number'] or next(positions)}"

    with_arrays = sql.replace(ANY_OF, "= ANY(?)")
    with_names = _PARAMETER.sub(name_parameter, with_arrays)
    return _translate(sqlglot.parse_one(with_names, read="sqlite"))


@lru_cache
def script_for_postgres(script: str) -> str:
    """Translate a migration: several statements, without parameters."""
    return ";\n".join(
        _translate(statement)
        for statement in sqlglot.parse(script, read="sqlite")
        if statement and not isinstance(statement, exp.Semicolon)
    )


def _translate(statement: exp.Expr) -> str:
    return statement.transform(_adapt).sql("postgres", comments=False)


def _adapt(node: exp.Expression) -> exp.Expression:
    """Make the changes to one node that sqlglot doesn't make by itself."""
    if isinstance(node, exp.Placeholder):
        number = node.name.removeprefix("p")
        return exp.var(f"${number}")
    if isinstance(node, exp.DataType) and node.this.name in _WIDER_TYPES:
        return exp.DataType.build(_WIDER_TYPES[node.this.name])
    if isinstance(node, exp.Ordered):
        # No query sorts nulls, and SQLite's order for them would rule out PostgreSQL's indexes.
        node.set("nulls_first", bool(node.args.get("desc")))
    return node
