"""The store in PostgreSQL, which several processes can share. It needs the `postgres` extra."""

from s2v.store.backends.postgres.backend import Postgres

__all__ = ["Postgres"]
