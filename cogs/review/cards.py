"""Draw a case: in the log, or privately for one reader."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import discord
from discord import ButtonStyle

from s2v.records.case import Change, Copy
from s2v_cogs.access.channels import link_to
from s2v_cogs.review.buttons import PAGE, CaseControl, CasePage
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.excerpts import DESCRIPTION_LIMIT, excerpt, length
from s2v_cogs.ui.language import say

_TEXT_LIMIT, _ADDED_LIMIT, _ADDED_SHOWN, _MENTIONS = 600, 70, 5, 20
_NO_LINKS = 0
"""Only a link's host is shown, so that no moderator opens a scam by mistake."""


def embed(
    visible: VisibleCase, guild: discord.Guild, language: str, page: int = 0
) -> discord.Embed:
    case, copies = visible.case, visible.copies
    settled = case.verdict or case.handled or visible.expired
    card = discord.Embed(
        title=say(language, "case_title", id=case.id, kind=say(language, f"kind_{case.kind}")),
        colour=discord.Colour.light_grey() if settled else discord.Colour.red(),
    )
    if visible.expired or not (copies or visible.hidden):
        card.description = say(language, "case_emptied")
        return card
    lines = [
        _line(visible, copy, position, language)
        for position, copy in enumerate(_page_of(copies, page), start=page * PAGE + 1)
    ]
    if visible.hidden:
        lines.append(say(language, "case_hidden", count=visible.hidden))
    if copies:
        room = min(_TEXT_LIMIT, DESCRIPTION_LIMIT - length("\n".join(lines)) - 10)
        quoted = excerpt(visible.text, guild, room, _NO_LINKS)
        lines.insert(0, f"> {quoted}\n" if quoted else say(language, "case_no_text") + "\n")
        accounts = dict.fromkeys(f"<@{copy.author_id}>" for copy in copies)
        places = dict.fromkeys(f"<#{copy.place.id}>" for copy in copies)
        for key, mentions in [("case_accounts", accounts), ("case_channels", places)]:
            card.add_field(name=say(language, key, count=len(mentions)), value=_some(mentions))
        differences = _differences(visible, guild, language)
        card.add_field(name=say(language, "case_differences"), value=differences, inline=False)
    card.description = "\n".join(lines)
    card.add_field(name=say(language, "case_state"), value=_state(visible, language), inline=False)
    return card.set_footer(text=say(language, "case_copies", count=len(copies) + visible.hidden))


def controls(
    visible: VisibleCase, language: str, case_page: CasePage, *, private: bool
) -> discord.ui.View:
    view, case = discord.ui.View(timeout=None), visible.case
    if visible.expired:
        return view
    if case.verdict != "not_spam" and (visible.copies or visible.hidden):
        view.add_item(_button(language, "delete", case_page, ButtonStyle.danger))
        view.add_item(_button(language, "time_out", case_page, ButtonStyle.danger))
    for action in ["undo"] if case.verdict else ["not_spam", "spam"]:
        view.add_item(_button(language, action, case_page))
    if visible.hidden and not private:
        view.add_item(_button(language, "show", case_page, ButtonStyle.primary))
    return _with_pages(view, visible, language, case_page)


def choices(
    visible: VisibleCase, language: str, case_page: CasePage, names: Mapping[int, str]
) -> discord.ui.View:
    """Return the controls for choosing the copies to delete."""
    view = discord.ui.View(timeout=None)
    options = [
        discord.SelectOption(
            label=f"{position}. {names.get(copy.author_id, copy.author_id)}"[:50],
            value=str(copy.number),
            default=not copy.spared,
        )
        for position, copy in enumerate(
            _page_of(visible.copies, case_page.page), case_page.page * PAGE + 1
        )
        if not visible.is_gone(copy)
    ]
    if options:
        menu = discord.ui.Select[Any](
            options=options,
            min_values=0,
            max_values=len(options),
            required=False,  # Discord refuses a required menu in which nothing need be chosen
        )
        view.add_item(CaseControl(menu, "choose", case_page))
    count = len(visible.to_delete)
    label = say(language, "button_delete_now", count=count)
    button = discord.ui.Button[Any](label=label, style=ButtonStyle.danger, disabled=not count)
    view.add_item(CaseControl(button, "delete_now", case_page))
    view.add_item(_button(language, "cancel", case_page))
    return _with_pages(view, visible, language, case_page)


def _page_of(copies: Sequence[Copy], page: int) -> Sequence[Copy]:
    return copies[page * PAGE : (page + 1) * PAGE]


def _with_pages(
    view: discord.ui.View, visible: VisibleCase, language: str, case_page: CasePage
) -> discord.ui.View:
    if case_page.page:
        view.add_item(_button(language, "back", case_page.turned(-1)))
    if _page_of(visible.copies, case_page.page + 1):
        view.add_item(_button(language, "more", case_page.turned(1)))
    return view


def _button(
    language: str, action: str, case_page: CasePage, style: ButtonStyle = ButtonStyle.secondary
) -> CaseControl:
    key = action if action in ("back", "more", "cancel") else f"button_{action}"
    return CaseControl(discord.ui.Button(label=say(language, key), style=style), action, case_page)


def _line(visible: VisibleCase, copy: Copy, position: int, language: str) -> str:
    where = f"[{say(language, 'jump')}]({link_to(copy.place, copy.message_id)})"
    notes = {
        "copy_title_left": copy.deleted and not visible.is_gone(copy),
        "copy_original": copy.is_original,
        "copy_spared": copy.spared and not copy.is_original and not visible.is_gone(copy),
        "copy_timed_out": copy.timed_out,
    }
    facts = [
        f"<@{copy.author_id}>",
        say(language, "copy_deleted") if visible.is_gone(copy) else where,
    ]
    facts += [say(language, key) for key, applies in notes.items() if applies]
    return f"`{position}` " + " · ".join(facts)


def _some(mentions: Iterable[str]) -> str:
    listed = list(mentions)
    return " ".join(listed[:_MENTIONS]) + (" …" if len(listed) > _MENTIONS else "")


def _differences(visible: VisibleCase, guild: discord.Guild, language: str) -> str:
    counts = Counter[Change]()
    for changes, count in Counter(copy.changes for copy in visible.copies).items():
        counts.update(dict.fromkeys(changes, count))
    kinds = [
        f"{say(language, f'change_{change.name}'.lower())} ×{count}"
        for change, count in counts.most_common()
    ]
    added = list(dict.fromkeys(copy.added for copy in visible.copies if copy.added))
    examples = [
        f"> {excerpt(words, guild, _ADDED_LIMIT, _NO_LINKS)}" for words in added[:_ADDED_SHOWN]
    ]
    return "\n".join([", ".join(kinds) or say(language, "change_none"), *examples])


def _state(visible: VisibleCase, language: str) -> str:
    case = visible.case
    key = case.verdict or ("handled" if case.handled else "open")
    facts = [say(language, f"case_{key}") + (f" (<@{case.judged_by}>)" if case.judged_by else "")]
    if deleted := sum(visible.is_gone(copy) for copy in visible.copies):
        facts.append(say(language, "case_deleted", count=deleted))
    if visible.leftover_post_ids:
        facts.append(say(language, "case_titles_left", count=len(visible.leftover_post_ids)))
    if timed_out := len({copy.author_id for copy in visible.copies if copy.timed_out}):
        facts.append(say(language, "case_timed_out", count=timed_out))
    if visible.is_evidence:
        until = discord.utils.format_dt(datetime.fromtimestamp(case.expires_at, UTC), "d")
        facts.append(say(language, "case_kept", date=until))
    return " · ".join(facts)
