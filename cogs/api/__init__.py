"""What a host bot may use: the cog `bot.get_cog("S2V")`, its results, and its events."""

from s2v_cogs.api.cog import S2V, Destination
from s2v_cogs.api.events import CaseOpened, SuggestionPosted
from s2v_cogs.api.results import Answer, Match

__all__ = ["S2V", "Answer", "CaseOpened", "Destination", "Match", "SuggestionPosted"]
