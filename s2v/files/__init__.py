"""Read texts from files as people save them: text, CSV, TSV, JSON Lines, Discord exports."""

from s2v.files.reading import open_listing, read_texts
from s2v.files.rows import Listing, Row

__all__ = ["Listing", "Row", "open_listing", "read_texts"]
