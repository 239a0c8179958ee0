"""Draw a case's card: for the log, or privately for one reader."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import discord

from s2v.records.case import Case, Change, Copy, Reason
from s2v.records.enforcement import Penalty
from s2v_cogs.access.channels import link_to
from s2v_cogs.review import due_actions
from s2v_cogs.review.buttons import page_of
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.excerpts import (
    DESCRIPTION_LIMIT,
    escape,
    hosts_only,
    length,
    plain,
    suspect_excerpt,
)
from s2v_cogs.ui.language import say

_TEXT_CHARACTERS = 600
_QUOTE_MARKUP_CHARACTERS = 10
_ADDED_WORDS_CHARACTERS = 70
_ADDED_WORDS_SHOWN = 5
_MENTIONS_SHOWN = 20
_FILE_NAME_CHARACTERS = 40
_FILE_NAMES_SHOWN = 4
_REASONS_WITHOUT_CONTENT = Reason.NEWCOMERS | Reason.WEBHOOK | Reason.FAST | Reason.SLOW
_EMBED_LIMIT = 6000
"""The most characters in all of an embed's parts."""


def title(case: Case, language: str) -> str:
    return say(language, "case_title", id=case.id, kind=say(language, f"kind_{case.kind}"))


def embed(
    visible: VisibleCase, guild: discord.Guild, language: str, page: int = 0
) -> discord.Embed:
    """Return the card, with one page of the case's copies."""
    case = visible.case
    card = discord.Embed(
        title=title(case, language),
        colour=discord.Colour.red() if visible.needs_attention else discord.Colour.light_grey(),
    )
    total = len(visible.copies) + visible.hidden
    if visible.expired or not total:
        card.description = say(language, "case_emptied")
        return card
    if visible.copies:
        _add_facts(card, visible, guild, language)
    state = "\n".join([_state(visible, language), *_missing_permissions(visible, guild, language)])
    card.add_field(name=say(language, "case_state"), value=state, inline=False)
    card.set_footer(text=say(language, "case_copies", count=total))
    limit = min(DESCRIPTION_LIMIT, _EMBED_LIMIT - len(card))
    card.description = _description(visible, guild, language, page, limit)
    return card


def _add_facts(
    card: discord.Embed, visible: VisibleCase, guild: discord.Guild, language: str
) -> None:
    """Add all that tells of the copies, for readers who may see at least one."""
    accounts = (_author(copy, language) for copy in visible.copies)
    _add_mentions(card, language, "case_accounts", accounts)
    places = (f"<#{copy.place.id}>" for copy in visible.copies)
    _add_mentions(card, language, "case_channels", places)
    fields = {
        "case_why": _why(visible, language),
        "case_files": _file_names(visible.copies),
        "case_differences": _differences(visible, guild, language) if visible.text else "",
    }
    for key, value in fields.items():
        if value:
            card.add_field(name=say(language, key), value=value, inline=False)
    if visible.picture_url:
        card.set_thumbnail(url=visible.picture_url)


def _description(
    visible: VisibleCase, guild: discord.Guild, language: str, page: int, limit: int
) -> str:
    """Quote the case's text, in the room that the list of copies leaves."""
    lines = [
        _line(visible, copy, position, language)
        for position, copy in page_of(visible.copies, page).items()
    ]
    if visible.hidden:
        lines.append(say(language, "case_hidden", count=visible.hidden))
    if visible.copies:
        room = limit - length("\n".join(lines)) - _QUOTE_MARKUP_CHARACTERS
        quoted = suspect_excerpt(visible.text, guild, min(_TEXT_CHARACTERS, room))
        heading = f"> {quoted}" if quoted else say(language, "case_no_text")
        lines.insert(0, f"{heading}\n")
    return "\n".join(lines)


def _line(visible: VisibleCase, copy: Copy, position: int, language: str) -> str:
    is_gone = visible.is_gone(copy)
    facts = [_author(copy, language)]
    if is_gone:
        facts.append(say(language, "copy_auto_deleted" if copy.auto_deleted else "copy_deleted"))
    else:
        facts.append(f"[{say(language, 'jump')}]({link_to(copy.place, copy.message_id)})")
    notes = {
        "copy_title_left": copy.deleted and not is_gone,
        "copy_original": copy.is_original,
        "copy_spared": copy.spared and not copy.is_original and not is_gone,
        "copy_timed_out": copy.penalty.is_time_out and not copy.auto_timed_out,
        "copy_auto_timed_out": copy.auto_timed_out,
        "copy_kicked": copy.penalty is Penalty.KICK,
        "copy_banned": copy.penalty is Penalty.BAN,
    }
    facts += [say(language, key) for key, applies in notes.items() if applies]
    return f"`{position}` " + " · ".join(facts)


def _author(copy: Copy, language: str) -> str:
    """Mention a copy's author. A webhook's mention would show as an unknown user."""
    return say(language, "copy_webhook") if copy.is_webhook else f"<@{copy.author_id}>"


def _why(visible: VisibleCase, language: str) -> str:
    """List what told against the posts, and who reported one."""
    case = visible.case
    # The other reasons could tell what a hidden copy says.
    shown = case.reasons & _REASONS_WITHOUT_CONTENT if visible.hidden else case.reasons
    reasons = [say(language, f"reason_{reason.name}".lower()) for reason in shown]
    if case.reported_by:
        reasons.insert(0, say(language, "reason_reported", member=f"<@{case.reported_by}>"))
    return "\n".join(f"- {reason}" for reason in reasons)


def _file_names(copies: Iterable[Copy]) -> str:
    names = list(dict.fromkeys(name for copy in copies for name in copy.file_names))
    shown = [
        escape(plain(hosts_only(name), _FILE_NAME_CHARACTERS)) for name in names[:_FILE_NAMES_SHOWN]
    ]
    if len(names) > _FILE_NAMES_SHOWN:
        shown.append("…")
    return ", ".join(shown)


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
        lines.append(f"> {suspect_excerpt(words, guild, _ADDED_WORDS_CHARACTERS)}")
    return "\n".join(lines)


def _state(visible: VisibleCase, language: str) -> str:
    """Say what moderators have decided, and what they and the bot have done."""
    case = visible.case
    state = case.verdict or ("handled" if case.handled else "open")
    heading = say(language, f"case_{state}")
    if case.judged_by:
        heading += f" (<@{case.judged_by}>)"
    facts = [heading]
    if case.is_cleaned:
        facts.append(say(language, "case_cleaned"))
    copies = visible.copies
    counts = {
        "case_deleted": sum(visible.is_gone(copy) for copy in visible.copies),
        "case_titles_left": len(visible.leftover_post_ids),
        "case_remaining": len(visible.to_delete) if case.is_cleaned else 0,
        "case_timed_out": _count_authors(copy for copy in copies if copy.penalty.is_time_out),
        "case_kicked": _count_authors(copy for copy in copies if copy.penalty is Penalty.KICK),
        "case_banned": _count_authors(copy for copy in copies if copy.penalty is Penalty.BAN),
    }
    facts += [say(language, key, count=count) for key, count in counts.items() if count]
    if visible.is_evidence:
        until = discord.utils.format_dt(datetime.fromtimestamp(case.expires_at, UTC), "d")
        facts.append(say(language, "case_kept", date=until))
    return "\n".join([" · ".join(facts), *_automatic_actions(copies, language)])


def _automatic_actions(copies: Sequence[Copy], language: str) -> list[str]:
    counts = {
        "case_auto_deleted": sum(copy.auto_deleted for copy in copies),
        "case_auto_timed_out": _count_authors(copy for copy in copies if copy.auto_timed_out),
    }
    return [say(language, key, count=count) for key, count in counts.items() if count]


def _missing_permissions(visible: VisibleCase, guild: discord.Guild, language: str) -> list[str]:
    """Say what the standing settings call for, and the bot lacks a permission to do."""
    if visible.case.verdict == "not_spam":
        return []
    due = due_actions.due_in(guild, visible.automation, visible.case, visible.copies)
    lines = []
    if due.cannot_delete:
        lines.append(say(language, "case_auto_cannot_delete", count=len(due.cannot_delete)))
    if due.cannot_time_out:
        lines.append(say(language, "case_auto_cannot_time_out"))
    return lines


def _count_authors(copies: Iterable[Copy]) -> int:
    return len({copy.author_id for copy in copies})
