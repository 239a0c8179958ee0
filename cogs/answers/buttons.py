"""The buttons on suggestions and answers, and the clicks that they stand for.

All that a click needs is in its id, so a button outlives a restart.
"""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import discord
from discord import ButtonStyle

from s2v.records.answer import Offer, Suggestion
from s2v_cogs.ui.language import say

COG_NAME = "s2v suggestion buttons"


class AnswerAction(StrEnum):
    """What a button does. The values are in the ids of buttons already posted."""

    SOLVED = "solved"
    REJECTED = "rejected"
    SHOW = "show"
    APPROVE = "approve"
    DISMISS = "dismiss"
    POST = "post"
    UNMARK = "unmark"
    REPICK = "repick"
    PICK = "pick"
    LIST = "list"
    QUEUE = "queue"
    KEEP = "keep"
    CORRECT = "correct"
    DROP = "drop"


_GREEN_ACTIONS = (AnswerAction.SOLVED, AnswerAction.APPROVE)


@dataclass(frozen=True)
class AnswerClick:
    """What a button's id says."""

    action: str
    id: int = 0
    """The suggestion, or what else the button is for.

    That is a known question for `POST` and in the queue, a question's message for `PICK`, and the
    number to list from for `LIST`.
    """
    message_id: int = 0
    """The message to reply to or to mark. In the queue, where its page starts."""
    text_hash: str = ""
    """The `hash_texts` of the offer as it was shown."""


class AnswerButton(
    discord.ui.DynamicItem[discord.ui.Button[Any]],
    template=r"s2v:answer:(?P<action>\w+):(?P<id>\d+):(?P<message>\d+)(?::(?P<text>\w+))?",
):
    """A button that passes its clicks to the cog."""

    def __init__(
        self, click: AnswerClick, label: str = "", style: ButtonStyle = ButtonStyle.secondary
    ) -> None:
        custom_id = f"s2v:answer:{click.action}:{click.id}:{click.message_id}"
        if click.text_hash:
            custom_id += f":{click.text_hash}"
        super().__init__(discord.ui.Button(label=label, style=style, custom_id=custom_id))
        self._click = click

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: Any, match: re.Match[str], /
    ) -> Self:
        click = AnswerClick(
            action=match["action"],
            id=int(match["id"]),
            message_id=int(match["message"]),
            text_hash=match["text"] or "",
        )
        return cls(click)

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        await interaction.client.get_cog(COG_NAME).click(interaction, self._click)


def hash_texts(offer: Offer) -> str:
    """Name what an offer says, so that a button posts only the words that were shown beside it."""
    texts = f"{offer.question}\0{offer.answer}".encode(errors="replace")
    return hashlib.blake2b(texts, digest_size=12).hexdigest()


def for_suggestion(suggestion: Suggestion, *actions: AnswerAction) -> discord.ui.View:
    """Return a row with a button for each action."""
    view = discord.ui.View(timeout=None)
    for action in actions:
        style = ButtonStyle.success if action in _GREEN_ACTIONS else ButtonStyle.secondary
        label = say(suggestion.language, f"button_{action}")
        view.add_item(AnswerButton(AnswerClick(action, suggestion.id), label, style))
    return view
