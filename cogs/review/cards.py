"""Draw a case's card: for the log, or privately for one reader."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

import discord

from s2v.records.case import Case, Change, Copy
from s2v_cogs.access.channels import link_to
from s2v_cogs.review.buttons import page_of
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, excerpt, length
from s2v_cogs.ui.language import say

_TEXT_CHARACTERS = 600
_QUOTE_MARKUP_CHARACTERS = 10
_ADDED_WORDS_CHARACTERS = 70
_ADDED_WORDS_SHOWN = 5
_MENTIONS_SHOWN = 20
_NO_LINKS = 0
"""Only a link's host is shown, so that no moderator opens a scam by mistake."""


def title(case: Case, language: str) -> str:
    return say(language, "case_title", id=case.id, kind=say(language, f"kind_{case.kind}"))


def embed(
    visible: VisibleCase, guild: discord.Guild, language: str, page: int = 0
) -> discord.Embed:
    """Return the card, with one page of the case's copies."""
    case = visible.case
    is_settled = case.verdict or case.handled or visible.expired
    card = discord.Embed(
        title=title(case, language),
        colour=discord.Colour.light_grey() if is_settled else discord.Colour.red(),
    )
    total = len(visible.copies) + visible.hidden
    if visible.expired or not total:
        card.description = say(language, "case_emptied")
        return card
    card.description = _description(visible, guild, language, page)
    if visible.copies:
        accounts = (f"<@{copy.author_id}>" for copy in visible.copies)
        _add_mentions(card, language, "case_accounts", accounts)
        places = (f"<#{copy.place.id}>" for copy in visible.copies)
        _add_mentions(card, language, "case_channels", places)
        differences = _differences(visible, guild, language)
        card.add_field(name=say(language, "case_differences"), value=differences, inline=False)
    card.add_field(name=say(language, "case_state"), value=_state(visible, language), inline=False)
    return card.set_footer(text=say(language, "case_copies", count=total))


def _description(visible: VisibleCase, guild: discord.Guild, language: str, page: int) -> str:
    """Quote the case's text, in the room that the list of copies leaves."""
    lines = [
        _line(visible, copy, position, language)
        for position, copy in page_of(visible.copies, page).items()
    ]
    if visible.hidden:
        lines.append(say(language, "case_hidden", count=visible.hidden))
    if visible.copies:
        room = DESCRIPTION_LIMIT - length("\n".join(lines)) - _QUOTE_MARKUP_CHARACTERS
        quoted = excerpt(visible.text, guild, min(_TEXT_CHARACTERS, room), _NO_LINKS)
        heading = f"> {quoted}" if quoted else say(language, "case_no_text")
        lines.insert(0, f"{heading}\n")
    return "\n".join(lines)


def _line(visible: VisibleCase, copy: Copy, position: int, language: str) -> str:
    is_gone = visible.is_gone(copy)
    facts = [f"<@{copy.author_id}>"]
    if is_gone:
        facts.append(say(language, "copy_deleted"))
    else:
        facts.append(f"[{say(language, 'jump')}]({link_to(copy.place, copy.message_id)})")
    notes = {
        "copy_title_left": copy.deleted and not is_gone,
        "copy_original": copy.is_original,
        "copy_spared": copy.spared and not copy.is_original and not is_gone,
        "copy_timed_out": copy.timed_out,
    }
    facts += [say(language, key) for key, applies in notes.items() if applies]
    return f"`{position}` " + " · ".join(facts)


def _add_mentions(card: discord.Embed, language: str, key: str, mentions: Iterable[str]) -> None:
    distinct = list(dict.fromkeys(mentions))
    listed = " ".join(distinct[:_MENTIONS_SHOWN])
    if len(distinct) > _MENTIONS_SHOWN:
        listed += " …"
    card.add_field(name=say(language, key, count=len(distinct)), value=listed)


def _differences(visible: VisibleCase, guild: discord.Guild, language: str) -> str:
    """Count the ways in which copies differ from the text, and quote a few added words."""
    counts = Counter[Change]()
    for changes, count in Counter(copy.changes for copy in visible.copies).items():
        for change in changes:
            counts[change] += count
    kinds = []
    for change, count in counts.most_common():
        name = say(language, f"change_{change.name}".lower())
        kinds.append(f"{name} ×{count}")
    lines = [", ".join(kinds) or say(language, "change_none")]
    added = list(dict.fromkeys(copy.added for copy in visible.copies if copy.added))
    for words in added[:_ADDED_WORDS_SHOWN]:
        lines.append(f"> {excerpt(words, guild, _ADDED_WORDS_CHARACTERS, _NO_LINKS)}")
    return "\n".join(lines)


def _state(visible: VisibleCase, language: str) -> str:
    """Say what moderators have decided and done."""
    case = visible.case
    state = case.verdict or ("handled" if case.handled else "open")
    heading = say(language, f"case_{state}")
    if case.judged_by:
        heading += f" (<@{case.judged_by}>)"
    facts = [heading]
    counts = {
        "case_deleted": sum(visible.is_gone(copy) for copy in visible.copies),
        "case_titles_left": len(visible.leftover_post_ids),
        "case_timed_out": len({copy.author_id for copy in visible.copies if copy.timed_out}),
    }
    facts += [say(language, key, count=count) for key, count in counts.items() if count]
    if visible.is_evidence:
        until = discord.utils.format_dt(datetime.fromtimestamp(case.expires_at, UTC), "d")
        facts.append(say(language, "case_kept", date=until))
    return " · ".join(facts)
