"""Lay out the buttons under a case's card."""

from typing import Any

import discord
from discord import ButtonStyle

from s2v_cogs.review.buttons import CaseAction, CaseControl, CasePage, page_of
from s2v_cogs.review.visible_case import VisibleCase
from s2v_cogs.ui.language import say

_NAVIGATION = (CaseAction.BACK, CaseAction.MORE, CaseAction.CANCEL)


def for_case(
    visible: VisibleCase, language: str, case_page: CasePage, *, private: bool
) -> discord.ui.View:
    """Return the buttons for acting on a case and for judging it."""
    view = discord.ui.View(timeout=None)
    if visible.expired:
        return view
    verdict = visible.case.verdict
    can_act = verdict != "not_spam" and bool(visible.copies or visible.hidden)
    if can_act:
        view.add_item(button(language, CaseAction.CLEAN_UP, case_page, ButtonStyle.danger))
        view.add_item(button(language, CaseAction.DELETE, case_page))
        view.add_item(button(language, CaseAction.TIME_OUT, case_page))
    if verdict:
        view.add_item(button(language, CaseAction.UNDO, case_page))
    else:
        view.add_item(button(language, CaseAction.NOT_SPAM, case_page))
        view.add_item(button(language, CaseAction.SPAM, case_page))
    if can_act:
        for action in (CaseAction.TIME_OUT_FOR, CaseAction.KICK, CaseAction.BAN):
            view.add_item(button(language, action, case_page))
    if visible.hidden and not private:
        view.add_item(button(language, CaseAction.SHOW, case_page, ButtonStyle.primary))
    add_page_buttons(view, visible, language, case_page)
    return view


def add_page_buttons(
    view: discord.ui.View, visible: VisibleCase, language: str, case_page: CasePage
) -> None:
    if case_page.page:
        view.add_item(button(language, CaseAction.BACK, case_page.turned(-1)))
    if page_of(visible.copies, case_page.page + 1):
        view.add_item(button(language, CaseAction.MORE, case_page.turned(1)))


def button(
    language: str,
    action: CaseAction,
    case_page: CasePage,
    style: ButtonStyle = ButtonStyle.secondary,
) -> CaseControl:
    key = action.value if action in _NAVIGATION else f"button_{action}"
    item = discord.ui.Button[Any](label=say(language, key), style=style)
    return CaseControl(item, action, case_page)
