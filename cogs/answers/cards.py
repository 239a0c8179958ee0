"""Draw suggestions and their buttons."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Self

import discord
from discord import ButtonStyle

from s2v.records.answer import Offer, Suggestion, Trust
from s2v.records.message import Message
from s2v_cogs.access.channels import link_to
from s2v_cogs.ui.excerpts import escape, excerpt, passage
from s2v_cogs.ui.language import say

COG_NAME = "s2v suggestion buttons"
_ANSWERS_LIMIT, _QUESTION_LIMIT, _LISTED_LIMIT = 2100, 200, 200


class AnswerButton(
    discord.ui.DynamicItem[discord.ui.Button[Any]],
    template=r"s2v:answer:(?P<action>\w+):(?P<id>\d+):(?P<message>\d+)(?::(?P<text>\w+))?",
):
    """All that a click needs is in its id, so it outlives a restart."""

    def __init__(
        self,
        action: str,
        id: int,
        message_id: int = 0,
        label: str = "",
        style: ButtonStyle = ButtonStyle.secondary,
        text_hash: str = "",
    ) -> None:
        custom_id = f"s2v:answer:{action}:{id}:{message_id}"
        if text_hash:
            custom_id += f":{text_hash}"
        super().__init__(discord.ui.Button(label=label, style=style, custom_id=custom_id))
        self._click = (action, id, message_id, text_hash)

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: Any, match: re.Match[str], /
    ) -> Self:
        return cls(
            match["action"], int(match["id"]), int(match["message"]), text_hash=match["text"] or ""
        )

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        await interaction.client.get_cog(COG_NAME).click(interaction, *self._click)


def hash_texts(offer: Offer) -> str:
    """Name what an offer says, so that a button posts only the words that were shown beside it."""
    texts = f"{offer.question}\0{offer.answer}".encode(errors="replace")
    return hashlib.blake2b(texts, digest_size=12).hexdigest()


def buttons(suggestion: Suggestion, *actions: str) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for action in actions:
        style = ButtonStyle.success if action in ("solved", "approve") else ButtonStyle.secondary
        label = say(suggestion.language, f"button_{action}")
        view.add_item(AnswerButton(action, suggestion.id, label=label, style=style))
    return view


def post(suggestion: Suggestion, offers: Sequence[Offer], guild: discord.Guild) -> discord.Embed:
    language, solved = suggestion.language, suggestion.state == "solved"
    blocks = [_block(offer, guild, language, _ANSWERS_LIMIT // len(offers)) for offer in offers]
    if suggestion.posted_by:
        blocks.append(say(language, "suggested_by", member=f"<@{suggestion.posted_by}>"))
    return discord.Embed(
        title=say(language, "suggestion_solved" if solved else "suggestion"),
        description="\n\n".join(blocks),
        colour=discord.Colour.green() if solved else discord.Colour.blurple(),
    )


def request(suggestion: Suggestion, offers: Sequence[Offer], guild: discord.Guild) -> discord.Embed:
    """Return the request for approval. Without offers, it says only that there is one."""
    language = suggestion.language
    if not offers:
        return discord.Embed(
            title=say(language, "request"), description=say(language, "request_hidden")
        )
    embed = post(suggestion, offers, guild)
    embed.title = say(language, "request")
    link = link_to(suggestion.place, suggestion.asked_id or 0)
    asked = f"[{say(language, 'jump')}]({link})"
    if suggestion.asked_text:
        asked = f"> {excerpt(suggestion.asked_text, guild, 600)}\n{asked}"
    return embed.add_field(name=say(language, "new_question"), value=asked)


def listed(
    offer: Offer, label: str, guild: discord.Guild, language: str
) -> list[tuple[Message | None, str]]:
    """Return a line for the question and one for the answer, each with the message it quotes."""
    asked = offer.asked_in[0] if offer.asked_in else None
    facts = [f"**{label}**", say(language, f"trust_{offer.trust.name}".lower())]
    facts += [f"👍 {offer.helped} 👎 {offer.failed}"] * bool(offer.helped or offer.failed)
    facts += [say(language, "retired")] * offer.retired
    question = excerpt(asked.text if asked else offer.question, guild, _LISTED_LIMIT // 2)
    answer = excerpt(offer.answer, guild, _LISTED_LIMIT) + _jump(offer.answered_in, language)
    return [(asked, f"{' · '.join(facts)}\n{question}"), (offer.answered_in, f"> {answer}")]


def _block(offer: Offer, guild: discord.Guild, language: str, room: int) -> str:
    member = guild.get_member(offer.author_id or 0)
    name = escape((member.display_name if member else offer.author_name)[:32])
    date = discord.utils.format_dt(datetime.fromtimestamp(offer.at, UTC), "d")
    answer = passage(offer.answer, guild, room)
    if offer.trust == Trust.SOLVED and not answer:
        answer = say(language, "post_was_solved")
    question = excerpt(offer.question, guild, _QUESTION_LIMIT)
    return (
        f"{answer}\n— **{name or say(language, 'staff')}** · {date}"
        f"{_jump(offer.answered_in, language)}\n{say(language, 'in_answer_to')}\n> {question}"
    )


def _jump(message: Message | None, language: str) -> str:
    return f" · [{say(language, 'jump')}]({link_to(message.place, message.id)})" if message else ""
