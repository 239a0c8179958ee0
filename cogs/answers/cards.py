"""Draw a suggestion, its request for approval, and an answer's lines in a list."""

from collections.abc import Sequence
from datetime import UTC, datetime

import discord

from s2v.records.answer import NOTICES, Offer, Suggestion, Trust
from s2v.records.post import QuotingLine
from s2v_cogs.access.channels import link_to
from s2v_cogs.posts.match_lines import jump_link, short_name
from s2v_cogs.ui.excerpts import excerpt, hide_spoilers, hosts_only, passage
from s2v_cogs.ui.language import say

_ALL_ANSWERS_CHARACTERS = 2100
_KNOWN_QUESTION_CHARACTERS = 200
_NEW_QUESTION_CHARACTERS = 600
_LISTED_ANSWER_CHARACTERS = 200
_LISTED_QUESTION_CHARACTERS = 100


def post(suggestion: Suggestion, offers: Sequence[Offer], guild: discord.Guild) -> discord.Embed:
    """Return the suggestion as the asker sees it."""
    language = suggestion.language
    is_solved = suggestion.state == "solved"
    blocks = [
        _block(offer, guild, language, room=_ALL_ANSWERS_CHARACTERS // len(offers))
        for offer in offers
    ]
    if suggestion.posted_by:
        blocks.append(say(language, "suggested_by", member=f"<@{suggestion.posted_by}>"))
    return discord.Embed(
        title=say(language, "suggestion_solved" if is_solved else _title_key(offers[0])),
        description="\n\n".join(blocks),
        colour=discord.Colour.green() if is_solved else discord.Colour.blurple(),
    )


def request(suggestion: Suggestion, offers: Sequence[Offer], guild: discord.Guild) -> discord.Embed:
    """Return the request for approval. Without offers, it says only that there is one."""
    language = suggestion.language
    title = say(language, "request")
    if not offers:
        return discord.Embed(title=title, description=say(language, "request_hidden"))
    embed = post(suggestion, offers, guild)
    embed.title = title
    link = link_to(suggestion.place, suggestion.asked_id or 0)
    asked = f"[{say(language, 'jump')}]({link})"
    if suggestion.asked_text:
        asked = f"> {excerpt(suggestion.asked_text, guild, _NEW_QUESTION_CHARACTERS)}\n{asked}"
    return embed.add_field(name=say(language, "new_question"), value=asked)


def listed(
    offer: Offer,
    label: str,
    guild: discord.Guild,
    language: str,
    room: int = _LISTED_ANSWER_CHARACTERS,
    *,
    to_judge: bool = False,
) -> list[QuotingLine]:
    """Return a line for the question and one for the answer. Who judges it sees its links whole."""
    facts = [f"**{label}**", say(language, f"trust_{offer.trust.name}".lower())]
    if offer.helped or offer.failed:
        facts.append(f"👍 {offer.helped} 👎 {offer.failed}")
    if offer.retired:
        facts.append(say(language, "retired"))
    head = " · ".join(facts)
    if offer.question:
        head += "\n" + excerpt(offer.question, guild, _LISTED_QUESTION_CHARACTERS)
    answer = excerpt(offer.answer if to_judge else vouched_for(offer.answer, offer), guild, room)
    tail = _picture_note(offer, language) + jump_link(offer.answered_in, language)
    return [
        QuotingLine(offer.asked_in or offer.answer_pieces, head),
        QuotingLine(offer.answer_pieces, f"> {answer}{tail}"),
    ]


def _title_key(offer: Offer) -> str:
    if offer.trust in NOTICES:
        return "suggestion_notice"
    return "suggestion" if offer.trust.is_confirmed else "suggestion_unconfirmed"


def _block(offer: Offer, guild: discord.Guild, language: str, room: int) -> str:
    """Return an answer, who gave it and when, and the question that it answered."""
    answer = passage(vouched_for(offer.answer, offer), guild, room)
    if offer.trust == Trust.SOLVED and not answer:
        answer = say(language, "post_was_solved")
    member = guild.get_member(offer.author_id or 0)
    name = member.display_name if member else offer.author_name
    author = short_name(name) or say(language, "staff")
    date = discord.utils.format_dt(datetime.fromtimestamp(offer.at, UTC), "d")
    credit = f"— **{author}** · {date}{_picture_note(offer, language)}"
    if not offer.trust.is_confirmed:
        credit += f" · {say(language, 'unconfirmed')}"
    lines = [answer, credit + jump_link(offer.answered_in, language)]
    if offer.question:
        question = excerpt(vouched_for(offer.question, offer), guild, _KNOWN_QUESTION_CHARACTERS)
        lines += [say(language, "in_answer_to"), f"> {question}"]
    return "\n".join(lines)


def vouched_for(text: str, offer: Offer) -> str:
    """Return one of an offer's texts, with its links only if someone has confirmed the answer."""
    return text if offer.trust.is_confirmed else hosts_only(hide_spoilers(text))


def _picture_note(offer: Offer, language: str) -> str:
    return f" · {say(language, 'with_picture')}" if offer.has_picture else ""
