"""Tell the host's listeners about new cases and suggestions."""

from discord.ext import commands

from s2v.records.answer import Suggestion
from s2v.records.case import Case
from s2v.records.message import Place
from s2v_cogs.access.channels import link_to
from s2v_cogs.api.events import CaseOpened, SuggestionPosted


class Announcer:
    """Dispatches the events. discord.py runs each listener as a task, so none holds s2v up."""

    def __init__(self, bot: commands.Bot) -> None:
        self._bot = bot

    def case_opened(self, case: Case, log_id: int, card_id: int) -> None:
        log = Place(guild_id=case.guild_id, id=log_id, parent_id=log_id)
        event = CaseOpened(
            guild_id=case.guild_id,
            case_id=case.id,
            kind=case.kind,
            channel_id=log_id,
            message_id=card_id,
            jump_url=link_to(log, card_id),
        )
        self._bot.dispatch("s2v_case_opened", event)

    def suggestion_posted(self, suggestion: Suggestion, post_id: int) -> None:
        assert suggestion.asked_id  # without its question, a suggestion offers nothing
        event = SuggestionPosted(
            guild_id=suggestion.place.guild_id,
            channel_id=suggestion.place.id,
            message_id=post_id,
            question_id=suggestion.asked_id,
            jump_url=link_to(suggestion.place, post_id),
        )
        self._bot.dispatch("s2v_suggestion_posted", event)
