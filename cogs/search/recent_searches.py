"""Remember searches for as long as their page buttons work."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

import discord

from s2v_cogs.refusal import Refusal
from s2v_cogs.search.pages import Search

_KEPT_FOR = timedelta(minutes=15)


@dataclass(frozen=True)
class _KeptSearch:
    search: Search
    started_at: datetime


class RecentSearches:
    """Searches by the id in their buttons. Not for long: a text may be a message erased later."""

    def __init__(self) -> None:
        self._kept: dict[str, _KeptSearch] = {}

    def add(self, search: Search) -> str:
        """Keep a search, and return its id."""
        search_id = secrets.token_hex(8)
        self._kept[search_id] = _KeptSearch(search, discord.utils.utcnow())
        return search_id

    def get(self, search_id: str) -> Search:
        if search_id not in self._kept:
            raise Refusal("search_expired")
        return self._kept[search_id].search

    def drop_expired(self) -> None:
        oldest = discord.utils.utcnow() - _KEPT_FOR
        self._kept = {
            search_id: kept for search_id, kept in self._kept.items() if kept.started_at > oldest
        }
