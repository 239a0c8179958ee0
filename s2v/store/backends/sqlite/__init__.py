"""The store in one SQLite file, encrypted by SQLCipher."""

from s2v.store.backends.sqlite.backend import Sqlite
from s2v.store.backends.sqlite.files import checkpoint, is_encrypted, seal

__all__ = ["Sqlite", "checkpoint", "is_encrypted", "seal"]
