"""Draw a case: in the log, or privately for one reader."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import discord
from discord import ButtonStyle

from s2v.review.records import Change, Copy
from s2v_cogs.channels import link_to
from s2v_cogs.excerpts import DESCRIPTION_LIMIT, excerpt, length
from s2v_cogs.language import say
from s2v_cogs.review.buttons import PAGE, CaseControl, Spot
from s2v_cogs.review.dossier import Dossier

_TEXT_LIMIT, _ADDED_LIMIT, _ADDED_SHOWN, _MENTIONS = 600, 70, 5, 20
_NO_LINKS = 0
"""Only a link's host is shown, so that no moderator opens a scam by mistake."""


def embed(dossier: Dossier, guild: discord.Guild, language: str, page: int = 0) -> discord.Embed:
    case, copies = dossier.case, dossier.copies
    settled = case.verdict or case.handled or dossier.expired
    card = discord.Embed(
        title=say(language, "case_title", id=case.id, kind=say(language, f"kind_{case.kind}")),
        colour=discord.Colour.light_grey() if settled else discord.Colour.red(),
    )
    if dossier.expired or not (copies or dossier.hidden):
        card.description = say(language, "case_emptied")
        return card
    lines = [
        _line(copy, position, language)
        for position, copy in enumerate(_page_of(copies, page), start=page * PAGE + 1)
    ]
    if dossier.hidden:
        lines.append(say(language, "case_hidden", count=dossier.hidden))
    if copies:
        room = min(_TEXT_LIMIT, DESCRIPTION_LIMIT - length("\n".join(lines)) - 10)
        quoted = excerpt(dossier.text, guild, room, _NO_LINKS)
        lines.insert(0, f"> {quoted}\n" if quoted else say(language, "case_no_text") + "\n")
        accounts = dict.fromkeys(f"<@{copy.author_id}>" for copy in copies)
        places = dict.fromkeys(f"<#{copy.place.id}>" for copy in copies)
        for key, mentions in [("case_accounts", accounts), ("case_channels", places)]:
            card.add_field(name=say(language, key, count=len(mentions)), value=_some(mentions))
        differences = _differences(dossier, guild, language)
        card.add_field(name=say(language, "case_differences"), value=differences, inline=False)
    card.description = "\n".join(lines)
    card.add_field(name=say(language, "case_state"), value=_state(dossier, language), inline=False)
    return card.set_footer(text=say(language, "case_copies", count=len(copies) + dossier.hidden))


def controls(dossier: Dossier, language: str, spot: Spot, *, private: bool) -> discord.ui.View:
    view, case = discord.ui.View(timeout=None), dossier.case
    if dossier.expired:
        return view
    if case.verdict != "not_spam" and (dossier.copies or dossier.hidden):
        view.add_item(_button(language, "delete", spot, ButtonStyle.danger))
        view.add_item(_button(language, "time_out", spot, ButtonStyle.danger))
    for action in ["undo"] if case.verdict else ["not_spam", "spam"]:
        view.add_item(_button(language, action, spot))
    if dossier.hidden and not private:
        view.add_item(_button(language, "show", spot, ButtonStyle.primary))
    return _with_pages(view, dossier, language, spot)


def choices(
    dossier: Dossier, language: str, spot: Spot, names: Mapping[int, str]
) -> discord.ui.View:
    """Return the controls for choosing the copies to delete."""
    view = discord.ui.View(timeout=None)
    options = [
        discord.SelectOption(
            label=f"{position}. {names.get(copy.author_id, copy.author_id)}"[:50],
            value=str(copy.number),
            default=not copy.spared,
        )
        for position, copy in enumerate(_page_of(dossier.copies, spot.page), spot.page * PAGE + 1)
        if not copy.deleted
    ]
    if options:
        menu = discord.ui.Select[Any](
            options=options,
            min_values=0,
            max_values=len(options),
            required=False,  # Discord refuses a required menu in which nothing need be chosen
        )
        view.add_item(CaseControl(menu, "choose", spot))
    count = sum(not copy.deleted for copy in dossier.chosen)
    label = say(language, "button_delete_now", count=count)
    button = discord.ui.Button[Any](label=label, style=ButtonStyle.danger, disabled=not count)
    view.add_item(CaseControl(button, "delete_now", spot))
    view.add_item(_button(language, "cancel", spot))
    return _with_pages(view, dossier, language, spot)


def _page_of(copies: Sequence[Copy], page: int) -> Sequence[Copy]:
    return copies[page * PAGE : (page + 1) * PAGE]


def _with_pages(
    view: discord.ui.View, dossier: Dossier, language: str, spot: Spot
) -> discord.ui.View:
    if spot.page:
        view.add_item(_button(language, "back", spot.turned(-1)))
    if _page_of(dossier.copies, spot.page + 1):
        view.add_item(_button(language, "more", spot.turned(1)))
    return view


def _button(
    language: str, action: str, spot: Spot, style: ButtonStyle = ButtonStyle.secondary
) -> CaseControl:
    key = action if action in ("back", "more", "cancel") else f"button_{action}"
    return CaseControl(discord.ui.Button(label=say(language, key), style=style), action, spot)


def _line(copy: Copy, position: int, language: str) -> str:
    where = f"[{say(language, 'jump')}]({link_to(copy.place, copy.message_id)})"
    notes = {
        "copy_original": copy.is_original,
        "copy_spared": copy.spared and not copy.is_original and not copy.deleted,
        "copy_timed_out": copy.timed_out,
    }
    facts = [f"<@{copy.author_id}>", say(language, "copy_deleted") if copy.deleted else where]
    facts += [say(language, key) for key, applies in notes.items() if applies]
    return f"`{position}` " + " · ".join(facts)


def _some(mentions: Iterable[str]) -> str:
    listed = list(mentions)
    return " ".join(listed[:_MENTIONS]) + (" …" if len(listed) > _MENTIONS else "")


def _differences(dossier: Dossier, guild: discord.Guild, language: str) -> str:
    counts = Counter[Change]()
    for changes, count in Counter(copy.changes for copy in dossier.copies).items():
        counts.update(dict.fromkeys(changes, count))
    kinds = [
        f"{say(language, f'change_{change.name}'.lower())} ×{count}"
        for change, count in counts.most_common()
    ]
    added = list(dict.fromkeys(copy.added for copy in dossier.copies if copy.added))
    examples = [
        f"> {excerpt(words, guild, _ADDED_LIMIT, _NO_LINKS)}" for words in added[:_ADDED_SHOWN]
    ]
    return "\n".join([", ".join(kinds) or say(language, "change_none"), *examples])


def _state(dossier: Dossier, language: str) -> str:
    case = dossier.case
    key = case.verdict or ("handled" if case.handled else "open")
    facts = [say(language, f"case_{key}") + (f" (<@{case.judged_by}>)" if case.judged_by else "")]
    if deleted := sum(copy.deleted for copy in dossier.copies):
        facts.append(say(language, "case_deleted", count=deleted))
    if timed_out := len({copy.author_id for copy in dossier.copies if copy.timed_out}):
        facts.append(say(language, "case_timed_out", count=timed_out))
    if dossier.is_evidence:
        until = discord.utils.format_dt(datetime.fromtimestamp(case.expires_at, UTC), "d")
        facts.append(say(language, "case_kept", date=until))
    return " · ".join(facts)
