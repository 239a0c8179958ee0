"""The SQLite database. All of s2v's SQL is in this package."""
