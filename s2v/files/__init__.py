"""Read texts as people save them: text, tables, JSON, chat exports, folders and archives."""

from s2v.files.reading import open_listing, read_all_texts, read_texts
from s2v.files.rows import Listing, Row

__all__ = ["Listing", "Row", "open_listing", "read_all_texts", "read_texts"]
